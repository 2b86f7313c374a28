"""A lock-hole detector, from its name or its model's file."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cranelab.core.errors import InputError
from cranelab.core.protocols import Detector
from cranelab.core.signals import Detection, Region
from cranelab.core.units import Pixels
from cranelab.perception import lbp_model, yolo_model
from cranelab.perception.dehaze import Dehazing
from cranelab.perception.lbp_detector import LbpDetector
from cranelab.perception.yolo_detector import YoloDetector

_SHIPPED = {"lbp": lbp_model.SHIPPED_MODEL, "yolo": yolo_model.SHIPPED_MODEL}


class Loaded(Detector, Protocol):
    """A detector of any subject, with what a result must say of its model."""

    @property
    def threshold(self) -> float: ...

    @property
    def model_sha256(self) -> str: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedDetector:
    detector: Detector
    threshold: float  # the model's own
    model_sha256: str

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        return self.detector.detect(image, region)


def load_detector(
    name: str | Path,
    *,
    min_score: float | None = None,
    threads: int | None = None,
    dehaze: bool = False,
    lenient: bool = False,
) -> LoadedDetector:
    """`name` is `lbp`, `yolo`, or a file from `cranelab train`. Raises `InputError`.

    `lenient` also keeps weaker hits, for a caller that checks each with the aperture fit.
    """
    path = _SHIPPED.get(str(name).lower(), Path(name))
    detector: Detector
    if path.suffix.lower() == ".npz":
        lbp = lbp_model.LbpModel.load(path)
        detector, threshold = LbpDetector(lbp, -math.inf if lenient else min_score), lbp.threshold
    elif path.suffix.lower() == ".onnx":
        yolo = yolo_model.YoloModel(path, threads)
        threshold = yolo.info.threshold
        detector = YoloDetector(yolo, threshold / 4 if lenient else min_score)
    elif str(name).lower() == "hog":
        raise InputError(f"{name}: is a model for people, not for holes")
    else:
        raise InputError(f"{name}: a detector is yolo, lbp, or a model's .onnx or .npz file")
    return LoadedDetector(
        detector=Dehazing(detector) if dehaze else detector,
        threshold=threshold,
        model_sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
    )
