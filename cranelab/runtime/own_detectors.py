"""A user's detector, which is not trusted to work."""

import hashlib
import inspect
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cranelab.core.errors import MachineError
from cranelab.core.plugins import construct, their_traceback
from cranelab.core.protocols import Detector, Sensor
from cranelab.core.signals import Box, Detection, Observation, Region, RigState, Telemetry
from cranelab.core.units import Pixels


class DetectorError(MachineError):
    """On a real rig it ends the run as any failure of perception does."""


class OwnDetector:
    def __init__(self, kind: str, file: str | None, params: Mapping[str, Any], key: str) -> None:
        self._kind = kind
        self._theirs = construct(kind, file, params, key=key, protocol=Detector)
        source = Path(file).read_bytes() if file and ":" not in kind else kind.encode()
        self.model_sha256 = hashlib.sha256(source).hexdigest()

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        try:
            # A copy: the aperture fit and the recording read the same pixels afterwards.
            found = [
                Detection(box=Box(*map(float, one.box)), score=float(one.score))
                for one in self._theirs.detect(image.copy(), region)
            ]
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}\n{their_traceback(error)}"
            raise DetectorError(f"the detector {self._kind} failed: {cause}") from None
        max_px = 2 * max(image.shape)
        for one in found:
            inside = all(abs(value) <= max_px for value in one.box)
            if not (inside and min(one.box[2:]) > 0 and math.isfinite(one.score)):
                cause = "a box that is not finite, has no size, or is far outside the frame"
                raise DetectorError(f"the detector {self._kind} gave {cause}: {one}")
        return found


class OwnPersonDetector(OwnDetector):
    """A `PersonDetector`. Scores on an unknown scale cannot be weighed, so every box is certain,
    unless the class sets `scores_are_probabilities = True`.
    """

    def probability(self, score: float) -> float:
        # A static look-up runs none of the user's code.
        if inspect.getattr_static(self._theirs, "scores_are_probabilities", False) is not True:
            return 1.0
        if not 0 <= score <= 1:
            cause = f"sets scores_are_probabilities, but gave a score of {score:g}"
            raise DetectorError(f"the detector {self._kind} {cause}")
        return score


class Watched:
    """A `Sensor` whose detector's failure becomes the rig's fault, and so an outcome."""

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._failed: RigState | None = None
        self._is_on = True

    def switch_off(self) -> None:
        self._is_on = False

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        try:
            return self._sensor.poll(now_s, telemetry) if self._is_on else []
        except DetectorError as error:
            self._failed, self._is_on = RigState(fault=str(error)), False
            return []

    def rig_state(self) -> RigState | None:
        return self._failed
