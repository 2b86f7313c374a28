"""What one small step of an axis shows of its sign, its scales and its lag."""

from collections.abc import Sequence

import numpy as np

from cranelab.core.axes import AxisSpec, MainAxisName
from cranelab.core.signals import Phase, Tick
from cranelab.core.units import Floats, clamp
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.findings import Finding

_SCALE_WITHIN = 0.1
_WAYS = {
    "trolley": ("toward -x", "toward +x"),
    "gantry": ("toward -y", "toward +y"),
    "skew": ("clockwise from above", "anticlockwise from above"),
    "hoist": ("up", "down"),
}


def judge_step(
    ticks: Sequence[Tick], axis: MainAxisName, config: AxisConfig, spec: AxisSpec
) -> list[Finding]:
    """`ticks` run from the first that asked for motion."""
    findings = []
    if not ticks or ticks[-1].status.phase is not Phase.DONE:
        reason = ticks[-1].status.reason if ticks else "it was never allowed to begin"
        findings.append(Finding("step", f"not finished: {reason}", "mend that, and try again"))
    rows = [
        (
            tick.now_s,
            tick.command.setpoint_of(axis),
            it.measured_s,
            it.position_of(axis),
            it.speed_of(axis),
        )
        for tick in ticks
        if (it := tick.telemetry)
    ]
    if len(rows) < 2:
        return findings
    sent_s, sent, read_s, positions, speeds = np.transpose(rows)
    for row in range(1, len(sent)):  # a stop is sent as a step, which the drive ramps
        max_change = spec.max_accel * (sent_s[row] - sent_s[row - 1])
        sent[row] = sent[row - 1] + clamp(sent[row] - sent[row - 1], max_change)
    asked = float(sent[:-1] @ np.diff(sent_s))
    if not asked:
        return findings
    by_speed, by_position = float(np.trapezoid(speeds, read_s)), float(positions[-1] - positions[0])
    findings += [
        _ratio("speed", by_speed / asked, "the scales of the command and the speed"),
        _ratio("position", by_position / asked, "the position's scale against the command's"),
    ]
    if not any(finding.fix for finding in findings):
        findings.append(_lag(_middle_s(read_s, speeds) - _middle_s(sent_s, sent), config, spec))
    moved = f"{abs(by_position) / config.TO_SI:.3f} {config.UNIT} {_WAYS[axis][by_position > 0]}"
    seen = "by its own account; only someone who watched it can confirm that, and so its sign"
    return [*findings, Finding("motion", f"{moved}, {seen}")]


def _ratio(signal: str, ratio: float, suspects: str) -> Finding:
    found = f"it reads {ratio:z.2f} times what was commanded"
    if abs(ratio - 1) <= _SCALE_WITHIN:
        return Finding(signal, found)
    if abs(ratio) < _SCALE_WITHIN / 2:
        return Finding(
            signal, found, f"it stood, or this is another signal; check its address and {suspects}"
        )
    if ratio < 0:
        return Finding(signal, found, f"check the signs of {suspects}")
    return Finding(signal, found, f"check {suspects}")


def _lag(lag_s: float, config: AxisConfig, spec: AxisSpec) -> Finding:
    """From command to reading, so the link and the drive's ramp are in it."""
    found = (
        f"{1000 * lag_s:.0f} ms, with the link and the jerk; its lag_ms is {1000 * spec.lag_s:g}"
    )
    max_lag_s = spec.behind_s + spec.max_accel / spec.max_jerk / 2 + config.delay_ms / 1000
    if lag_s > max_lag_s:
        return Finding("lag", found, "raise its lag_ms, or shorten the drive's ramps")
    return Finding("lag", found)


def _middle_s(times_s: Floats, speeds: Floats) -> float:
    return float(np.trapezoid(times_s * speeds, times_s) / np.trapezoid(speeds, times_s))
