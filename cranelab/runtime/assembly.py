"""The one place where a scenario, and perhaps a rig's mission, become an autopilot."""

from dataclasses import replace

from cranelab.control.autopilot import Autopilot, build_autopilot
from cranelab.control.safety.interlock import SIMULATED_OPERATOR, ControlAuthority
from cranelab.core.protocols import Controller
from cranelab.core.signals import Phase
from cranelab.scenarios import Scenario
from cranelab.scenarios.controller import law
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.nominal import nominal_config

_NEXT_PHASE = {"align": Phase.DESCEND, "land": Phase.LOCK, "lock": Phase.LIFT}


def autopilot_for(
    scenario: Scenario, mission: Mission | None = None, controller: Controller | None = None
) -> Autopilot:
    """This runs the scenario's own controller's code, unless it is given one."""
    axis_test = mission.first_motion if mission else None
    if controller is None:
        controller = law(Scenario().controller if axis_test else scenario.controller)
    simulated = replace(SIMULATED_OPERATOR, enforces=scenario.supervisor == "enforce")
    authority = _authority(mission) if mission else simulated
    return build_autopilot(
        nominal_config(scenario, mission), controller, authority, axis_test=axis_test
    )


def _authority(mission: Mission) -> ControlAuthority:
    rig = mission.rig
    manual = {name for name, axis in rig.by_axis.items() if axis.profile == "manual"}
    if rig.spreader and rig.spreader.lock is None:
        manual.add("locks")
    return ControlAuthority(
        armed=mission.armed,
        has_enable=rig.operator is not None,
        manual=frozenset(manual if mission.armed else {*rig.by_axis, "locks"}),
        stop_at=_NEXT_PHASE.get(mission.until or ""),
    )
