"""A user's detector, which is not trusted to work."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cranelab.core.errors import MachineError
from cranelab.core.plugins import construct, their_traceback
from cranelab.core.protocols import Detector, Sensor
from cranelab.core.signals import Box, Detection, Observation, Region, RigState, Telemetry
from cranelab.core.units import Pixels

if TYPE_CHECKING:
    from cranelab.perception.people.detector import Found
    from cranelab.perception.people.pyramid import Level

_FEET_WITHIN = 0.25  # of a watched place, in heights of the body
_SURE = 2.0  # a margin that the guard does not doubt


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
        most_px = 2 * max(image.shape)
        for one in found:
            inside = all(abs(value) <= most_px for value in one.box)
            if not (inside and min(one.box[2:]) > 0 and math.isfinite(one.score)):
                cause = "a box that is not finite, has no size, or is far outside the frame"
                raise DetectorError(f"the detector {self._kind} gave {cause}: {one}")
        return found


class OwnPeople:
    """Fits a `Detector` to the zone scan, which must know what each person stands on."""

    threshold = 0.0

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def search(self, image: Pixels, wanted: "Sequence[Level]") -> "list[Found]":
        """Each box gets the level with a window most like it, unless it is at no watched place."""
        from cranelab.perception.people.detector import Found
        from cranelab.perception.people.hog import BODY_PX

        found = []
        for box in (one.box for one in self._detector.detect(image, None)):
            feet_px, misfits = (box.x_px + box.width_px / 2, box.y_px + box.height_px), {}
            for index, level in enumerate(wanted):
                body_px = BODY_PX * level.shrink
                places_px = level.middles_px(*np.nonzero(level.wanted)) + (0, body_px / 2)
                apart = np.hypot(*(places_px - feet_px).T).min() / body_px
                if apart <= _FEET_WITHIN:
                    misfits[index] = apart / _FEET_WITHIN + abs(math.log(box.height_px / body_px))
            if misfits:
                found.append(Found(box, _SURE, min(misfits, key=misfits.__getitem__)))
        return found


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
