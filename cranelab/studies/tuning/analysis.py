"""A scenario's controller on the linear crane: what the page shows of it."""

from dataclasses import dataclass, replace
from functools import partial

from cranelab.core.crane_model import HORIZONTAL_AXES, AxisModel
from cranelab.core.units import Floats
from cranelab.scenarios import Scenario
from cranelab.scenarios.controller import law
from cranelab.scenarios.nominal import nominal_config
from cranelab.studies import linear
from cranelab.studies.tuning.margins import Bench, Margins, OpenLoop

STEP_M = 0.1
# At the twistlocks. `antisway` is at its softest on the goal, and at its stiffest beyond 6 mm.
OFFSETS_MM = (0, 8)


@dataclass(frozen=True, slots=True, kw_only=True)
class AxisAnalysis:
    step: Floats
    loops: dict[int, OpenLoop]  # by the offset that it was linearised at
    margins: dict[int, Margins]


Analysis = dict[str, AxisAnalysis]


def delayed_axes(scenario: Scenario) -> list[AxisModel]:
    """With the delay that the controller is not told of, since it uses up margin all the same."""
    more_s = scenario.errors.of("delay_ms", scenario.seed) / 1000
    return [replace(axis, delay_s=axis.delay_s + more_s) for axis in linear.axes(scenario)]


def analyse(scenario: Scenario) -> Analysis:
    nominal, axes, found = nominal_config(scenario), delayed_axes(scenario), {}
    arms_m = (1.0, 1.0, nominal.first_landing.container.hole_spacing_along_m / 2)
    for name, axis in linear.driven(scenario, axes).items():
        index = HORIZONTAL_AXES.index(name)
        arm_m = arms_m[index]
        bench = Bench(
            new_controller=partial(law, scenario.controller),
            spec=nominal.crane,
            axes=axes,
            rope_m=linear.landing_rope_m(scenario),
            index=index,
        )
        loops = {mm: OpenLoop(axis, bench.impulses(mm / 1000 / arm_m)) for mm in OFFSETS_MM}
        found[name] = AxisAnalysis(
            step=bench.step_response(STEP_M / arm_m),
            loops=loops,
            margins={mm: loop.margins() for mm, loop in loops.items()},
        )
    return found


def loses_stability(before: Analysis | None, after: Analysis | None) -> bool:
    """Whether a loop that was stable is not known to be so any more."""
    return any(
        margins.stable and not (after and after[name].margins[mm].stable)
        for name, axis in (before or {}).items()
        for mm, margins in axis.margins.items()
    )
