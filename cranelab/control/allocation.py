"""Control allocation: shares a degree of freedom's speed among the axes that move it.

It is mid-ranging. The auxiliary axis makes up the speed that the main one lacks, and the main one
takes its stroke back:

    auxiliary = speed − main axis's measured speed
    main      = speed + auxiliary's position / centring time
"""

from collections.abc import Sequence

from cranelab.control.params import AllocationParams
from cranelab.core.axes import DOF_OF, MAIN_AXES, Axes
from cranelab.core.signals import Telemetry
from cranelab.core.units import clamp


def allocate(
    speeds: Sequence[float], telemetry: Telemetry, axes: Axes, params: AllocationParams
) -> dict[str, float]:
    """From a speed for each degree of freedom, the setpoints of the axes that share one."""
    setpoints: dict[str, float] = {}
    for name in axes.auxiliary:
        speed, main = speeds[DOF_OF[name]], MAIN_AXES[DOF_OF[name]]
        # A stop stops every axis, and one that gives no reading is left alone.
        if speed and (own := telemetry.axes.get(name)):
            # Only as fast as the stroke really comes back, so a stalled axis drags nothing along.
            centring = clamp(own.position / params.centring_s, abs(own.speed) + params.creep_mps)
            setpoints[main] = speed + centring
            setpoints[name] = speed - telemetry.axes[main].speed
    return setpoints
