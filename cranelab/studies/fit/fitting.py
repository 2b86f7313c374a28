"""Fits all that a log shows, and keeps only the values that can be relied on."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from cranelab.core.units import TICK_S
from cranelab.scenarios.crane import Crane
from cranelab.studies.fit.drive import fit_drive
from cranelab.studies.fit.findings import Comparison, Finding, NotIdentifiable, Omission, pooled
from cranelab.studies.fit.log import Axis, AxisLog, Log
from cranelab.studies.fit.swing import SwingFit, fit_swing, period_s

# The largest standard errors that are still of use.
_MAX_PERIOD_ERROR_SHARE = 0.01
_MAX_ERROR_SHARE = 1 / 3
_MAX_DAMPING_ERROR = 0.001
_MAX_TIME_ERROR_MS = 40.0


@dataclass(slots=True, kw_only=True)
class Fit:
    findings: list[Finding] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def values(self) -> dict[str, float]:
        return {one.key: round(one.value, one.decimals) for one in self.findings}


def crane_section(values: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys as a scenario's nested `crane` section."""
    keys: dict[str, Any] = {}
    for key, value in values.items():
        axis, _, name = key.rpartition(".")
        (keys.setdefault(axis, {}) if axis else keys)[name] = value
    return keys


def fit_log(log: Log, crane: Crane) -> Fit:
    """Fit every axis of a log. `crane` gives only the drives' speed and ramp limits."""
    fit, swings = Fit(notes=list(log.notes)), []
    for axis, signals in log.axes.items():
        try:
            swings.append(fit_swing(axis, signals, log.rope_m, log.priors))
        except NotIdentifiable as reason:
            fit.omissions.append(Omission(f"the swing along the {axis}", str(reason)))
    if swings:
        _add_swings(fit, swings)
    for axis, signals in log.axes.items():
        try:
            _add_drive(fit, axis, signals, crane, 1000 * log.priors.command_timing_s)
        except NotIdentifiable as reason:
            fit.omissions.append(Omission(f"the {axis}'s lag and delay", str(reason)))
    return fit


def _add_swings(fit: Fit, swings: list[SwingFit]) -> None:
    fit.comparisons += [one.comparison for one in swings]
    offset = pooled([one.offset for one in swings])
    damping = pooled([one.damping for one in swings])
    rope_m = swings[0].rope_m
    length_m = rope_m + offset.value
    cure = "log more swings, or larger ones, in less wind"
    if _keep(fit, offset, 2 * _MAX_PERIOD_ERROR_SHARE * length_m, cure):
        period = period_s(length_m)
        error_s = period * offset.error / (2 * length_m)
        fit.notes.append(
            f"A small swing takes {period:.3f} ± {error_s:.3f} s "
            f"when the hoist says {rope_m:.2f} m."
        )
    if -3 * damping.error < damping.value < 0:
        damping = replace(damping, value=0.0)
    _keep(fit, damping, max(_MAX_ERROR_SHARE * damping.value, _MAX_DAMPING_ERROR), cure)


def _add_drive(fit: Fit, axis: Axis, signals: AxisLog, crane: Crane, timing_ms: float) -> None:
    if isinstance(signals.command_mps, str):
        raise NotIdentifiable(signals.command_mps)
    command_mps, stated = signals.command_mps, getattr(crane, axis)
    drive = fit_drive(axis, signals.position_m, command_mps, stated, 1 / crane.physics_hz)
    fit.comparisons.append(drive.comparison)
    lag, delay = drive.lag, replace(drive.delay, error=math.hypot(drive.delay.error, timing_ms))
    if drive.ramps:
        fit.notes.append(f"The {axis} does not ramp as the scenario says, so its ramp was fitted.")
    for ramp in drive.ramps:
        _keep(fit, ramp, _MAX_ERROR_SHARE * ramp.value, "the commands hardly reach this limit")
    both = replace(drive.both, error=math.hypot(drive.both.error, timing_ms))
    together = f"together they are {' ± '.join(both.texts)} ms"
    cure = "log more sudden changes of command, at 20 rows a second or more"
    if _is_vague(both):
        raise NotIdentifiable(f"{together}, which is too unsure to use; {cure}")
    if -3 * delay.error - 1000 * TICK_S < delay.value < 0:
        lag, delay = replace(lag, value=max(both.value, 0.0)), replace(delay, value=0.0)
    elif delay.value < 0:
        raise NotIdentifiable(
            f"it responds {-delay.value:.0f} ms sooner than its ramp allows; raise "
            f"crane.{axis}.jerk_mps3, or check that commands and positions share a clock"
        )
    if not drive.ramps:
        fit.notes.append(
            f"The {axis}'s lag and delay come on top of the stated rounding of its ramps, which is "
            f"worth up to {500 * stated.accel_mps2 / stated.jerk_mps3:.0f} ms. If its ramps are "
            f"straight, fit again with --set crane.{axis}.jerk_mps3=100."
        )
    if _is_vague(lag) or _is_vague(delay):
        # Any pair with this sum fits the log, and so serves better than the defaults would.
        fit.notes.append(f"The {axis}'s lag and delay are hard to tell apart, but {together}.")
    _keep(fit, lag)
    _keep(fit, delay)


def _is_vague(time: Finding) -> bool:
    return not time.error <= max(_MAX_ERROR_SHARE * time.value, _MAX_TIME_ERROR_MS)


def _keep(fit: Fit, finding: Finding, max_error: float = math.inf, cure: str = "") -> bool:
    found = " ± ".join(finding.texts)
    if not finding.error <= max_error:
        fit.omissions.append(Omission(finding.key, f"{found} is too unsure to use; {cure}"))
        return False
    try:
        Crane.model_validate(crane_section({finding.key: finding.value}))
    except ValidationError as error:
        limit = error.errors()[0]["msg"].replace("Input", "it")
        fit.omissions.append(Omission(finding.key, f"it comes to {found}, but {limit}"))
        return False
    fit.findings.append(finding)
    return True
