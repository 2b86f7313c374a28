"""Runs the x, y and skew law, which may be a user's and is not trusted to work."""

import math
import traceback
from collections.abc import Collection
from itertools import compress

from cranelab.control.controllers.antisway import AntiswayPid, AntiswayTuning
from cranelab.core.crane import CraneSpec
from cranelab.core.protocols import Controller
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3

RUNAWAY_M = 1.0  # further from the target than at its best; damping a swing takes about half this
PUMPED_M = 1.0  # of swing that its own commands have added, and not taken out again
_RESERVE_TUNING = AntiswayTuning(
    bandwidth_radps=1.5, damping_ratio=0.7, integral_per_s=0.0, effort=0.9
)


class Steering:
    """Keeps a law of its own in reserve, for getting clear when the given one cannot be used."""

    def __init__(
        self, spec: CraneSpec, controller: Controller, tick_s: float, manual: Collection[str] = ()
    ) -> None:
        """Where a driver takes the `manual` axes is not held against the law."""
        self._spec, self._tick_s = spec, tick_s
        self._commanded = ("trolley" not in manual, "gantry" not in manual)
        self._given, self._reserve = controller, AntiswayPid(_RESERVE_TUNING)
        self._in_control: Controller | None = None
        self._nearest_m = math.inf
        self._pumped_m = 0.0  # kept through a release: a wide swing loses the target every time
        self.failure = ""

    def release(self) -> Speeds:
        self._in_control, self._nearest_m = None, math.inf
        return Speeds()

    def speeds(self, estimate: Estimate, goal: Vec3, applied: Speeds, *, reserve: bool) -> Speeds:
        if not (reserve or self.failure) and self._is_running_away(estimate, applied):
            self.failure = "the controller drove the crane away from the target"
        if not (reserve or self.failure) and self._is_pumping(estimate, applied):
            self.failure = "the controller made the swing grow"
        if not (reserve or self.failure):
            try:
                speeds = Speeds._make(map(float, self._run(self._given, estimate, goal, applied)))
            except (Exception, SystemExit) as error:
                self.failure = f"the controller failed: {_described(error)}"
            else:
                if all(map(math.isfinite, speeds)):
                    return speeds
                self.failure = f"the controller asked for speeds that are not finite: {speeds[:]}"
        return self._run(self._reserve, estimate, goal, applied)

    def _is_running_away(self, estimate: Estimate, applied: Speeds) -> bool:
        """Judged by where the drives would come to rest, if they were stopped now."""
        axes = self._spec.axes
        x_m, y_m = (
            estimate.error[i] - estimate.sway[i] + applied[i] * abs(applied[i]) / (2 * accel_mps2)
            for i, accel_mps2 in enumerate((axes.trolley.max_accel, axes.gantry.max_accel))
        )
        away_m = math.hypot(x_m * self._commanded[0], y_m * self._commanded[1])
        self._nearest_m = min(self._nearest_m, away_m)
        return away_m > self._nearest_m + RUNAWAY_M

    def _is_pumping(self, estimate: Estimate, applied: Speeds) -> bool:
        """Only the drives' part counts: d(swing²)/dt = −2·sway·speed, whatever the wind adds."""
        swing_m2 = work_m2ps = 0.0
        for i in compress(range(2), self._commanded):
            sway_m = estimate.sway[i]
            swing_m2 += sway_m**2 + (estimate.error_rate[i] / estimate.frequency_radps[i]) ** 2
            work_m2ps -= sway_m * applied[i]
        if swing_m := math.sqrt(swing_m2):
            pumped_m = self._pumped_m + work_m2ps / swing_m * self._tick_s
            self._pumped_m = min(max(pumped_m, 0.0), swing_m)
        return self._pumped_m > PUMPED_M

    def _run(self, law: Controller, estimate: Estimate, goal: Vec3, applied: Speeds) -> Speeds:
        if law is not self._in_control:
            law.reset(self._spec)
            self._in_control = law
        return law.step(estimate, goal, applied, self._tick_s)


def _described(error: BaseException) -> str:
    """One line, and then the traceback from where it enters the user's code."""
    frames, line = error.__traceback__, f"{type(error).__name__}: {error}"
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("cranelab."):
        frames = frames.tb_next
    if frames is None:
        return line
    return f"{line}\n{''.join(traceback.format_exception(type(error), error, frames)).rstrip()}"
