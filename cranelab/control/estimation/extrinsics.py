"""The extrinsics monitor, which detects a camera that has turned since it was calibrated.

A turned camera misplaces every hole by the angle times the range. One pair of views cannot show
that, since it passes for an offset and a skew. But the holes jump as the camera turns; and the
target's heading and diagonal, which cannot change, then seem to change with the range.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cranelab.control.params import ExtrinsicsParams
from cranelab.core.crane import CraneSpec
from cranelab.core.job import Landing
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Telemetry
from cranelab.core.units import Vec2


@dataclass(slots=True)
class _LastHit:
    hit_s: float
    holes_m: Sequence[complex]  # of that frame, each from the target's
    jump_m: complex = 0j
    frames: int = 0  # that have shown the jump


class _Span(NamedTuple):
    span_m: complex
    sigma_m: float
    range_m: float
    deflection_m: float  # by the present wind
    peak_deflection_m: float  # by the recent peak gust


class ExtrinsicsMonitor:
    """Tests for a jump in each picture, and for a drift of the target's diagonal.

    It is kept when a track is dropped, and its fault latches: the camera needs calibrating.
    """

    def __init__(self, spec: CraneSpec, landing: Landing, params: ExtrinsicsParams) -> None:
        self._spec, self._top_m, self._params = spec, landing.top_m, params
        self._camera_height_m = spec.cameras[0].position_m[2]
        last_m = landing.container.height_m if landing.carrying else params.last_seen_m
        self._max_turn_rad = params.max_bias_m / (last_m + self._camera_height_m)
        self._min_jump_m = params.min_laden_jump_m if landing.carrying else params.min_jump_m
        self._last_hits: dict[str, _LastHit] = {}
        self._samples: deque[_Span] = deque(maxlen=self._params.mean_samples)
        self._means: deque[_Span] = deque(maxlen=params.memory_samples)
        self._scatter_sigmas = params.scatter_sigmas
        self._due_s = -math.inf
        self.trouble: Reason | None = None

    def note_hit(self, camera: str, captured_s: float, holes_m: Sequence[complex]) -> None:
        """Record a frame that showed the target. `holes_m` are measured from the target's."""
        self._last_hits[camera] = _LastHit(captured_s, holes_m)

    def note_miss(
        self, camera: str, captured_s: float, holes_m: Sequence[complex], telemetry: Telemetry
    ) -> None:
        """Test a frame without the target for a jump. `holes_m` are from its predicted place."""
        last = self._last_hits.get(camera)
        if (
            last is None
            or self._range_m(telemetry) - self._camera_height_m < self._params.min_jump_height_m
        ):
            return
        if last.frames:
            near_m = self._params.jump_match_share * abs(last.jump_m)
            last.frames += any(abs(at_m - last.jump_m) < near_m for at_m in holes_m)
        elif captured_s - last.hit_s <= self._params.jump_within_s:
            jump_m = min(holes_m, key=abs)
            min_m = max(self._min_jump_m, self._max_turn_rad * self._range_m(telemetry))
            # A hole that has stayed shows that the picture has, and that the target's is hidden.
            stayed = any(abs(new - old) < min_m for new in holes_m for old in last.holes_m)
            if not stayed and abs(jump_m) < self._params.max_jump_m:
                last.jump_m, last.frames = jump_m, 1
        if last.frames >= self._params.jump_frames:
            jump_mm = 1000 * abs(last.jump_m)
            self.trouble = Reason.of(Code.CAMERA_JUMPED, camera=camera, jump_mm=jump_mm)

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._due_s

    def note_span(
        self, telemetry: Telemetry, span_m: complex, sigma_m: float, deflections_m: Vec2
    ) -> None:
        """Test the apparent diagonal, its excess length + i its turn, for a drift."""
        self._due_s = telemetry.measured_s + self._params.sample_s
        self._samples.append(_Span(span_m, sigma_m, self._range_m(telemetry), *deflections_m))
        if len(self._samples) == self._params.mean_samples:
            new = _mean(self._samples)
            for old in self._means:
                change_m = abs(new.span_m - old.span_m)
                if change_m > self._allowed_m(old, new) and self.trouble is None:
                    self.trouble = Reason.of(Code.CAMERA_DRIFTED, change_mm=1000 * change_m)
            self._means.append(new)

    def _allowed_m(self, old: _Span, new: _Span) -> float:
        # The camera was turned either before both, or between them.
        lever_m = max(self._params.trend_share * abs(new.range_m - old.range_m), new.range_m)
        return (
            self._max_turn_rad * lever_m
            + self._scatter_sigmas * math.hypot(old.sigma_m, new.sigma_m)
            + self._params.veer_share * max(old.peak_deflection_m, new.peak_deflection_m)
            + self._params.twist_share * abs(new.deflection_m - old.deflection_m)
        )

    def _range_m(self, telemetry: Telemetry) -> float:
        feet_m = self._spec.feet_height_m(telemetry.rope_length_m, telemetry.rope_load_n)
        return feet_m - self._top_m + self._camera_height_m


def _mean(spans: Sequence[_Span]) -> _Span:
    """The weighted mean. Its sigma is the scatter: the filter's is too small in fast motion."""
    total = sum(one.sigma_m**-2 for one in spans)
    shares = [(one.sigma_m**-2 / total, one) for one in spans]
    span_m = sum(share * one.span_m for share, one in shares)
    return _Span(
        span_m,
        math.sqrt(sum(share * abs(one.span_m - span_m) ** 2 for share, one in shares)),
        sum(share * one.range_m for share, one in shares),
        sum(share * one.deflection_m for share, one in shares),
        spans[-1].peak_deflection_m,
    )
