"""Every built-in detector, and loading one by its name or from its model's file."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cranelab.core.errors import InputError
from cranelab.core.protocols import Detector
from cranelab.core.signals import Detection, Region
from cranelab.core.units import Pixels
from cranelab.perception.holes.dehaze import Dehazing
from cranelab.perception.model_files import SHIPPED, Manifest, Task, read_manifest


class Options(NamedTuple):
    min_score: float | None  # the model's threshold by default
    threads: int | None
    lenient: bool  # keep weak hits too, for a caller that checks each with the rim fit


class Entry(NamedTuple):
    task: Task
    shipped_model: Path
    load: Callable[[Path, Options], tuple[Detector, float]]  # with the model's threshold


# Each imports its detector only when it is loaded, since that takes a while.
def _load_yolo(path: Path, options: Options) -> tuple[Detector, float]:
    from cranelab.perception.holes.yolo_detector import YoloDetector
    from cranelab.perception.holes.yolo_model import YoloModel

    model = YoloModel(path, options.threads)
    threshold = model.info.threshold
    return YoloDetector(model, threshold / 4 if options.lenient else options.min_score), threshold


def _load_lbp(path: Path, options: Options) -> tuple[Detector, float]:
    from cranelab.perception.holes.lbp_detector import LbpDetector
    from cranelab.perception.holes.lbp_model import LbpModel

    model = LbpModel.load(path)
    return LbpDetector(model, -math.inf if options.lenient else options.min_score), model.threshold


def _load_hog(path: Path, options: Options) -> tuple[Detector, float]:
    from cranelab.perception.people.hog_detector import load_hog

    detector = load_hog(path, min_score=options.min_score, threads=options.threads)
    return detector, detector.threshold


# A detector for people must be a `PersonDetector`.
DETECTORS = {
    "yolo": Entry("holes", SHIPPED / "holes-yolo.onnx", _load_yolo),
    "lbp": Entry("holes", SHIPPED / "holes-lbp.npz", _load_lbp),
    "hog": Entry("people", SHIPPED / "people-hog.npz", _load_hog),
}
DEFAULTS: dict[Task, str] = {"holes": "yolo", "people": "hog"}


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedDetector:
    """A `Detector`, with what a result must say of its model."""

    detector: Detector
    threshold: float  # the model's own
    model_sha256: str

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        return self.detector.detect(image, region)


def detector_names(task: Task) -> list[str]:
    return [name for name, entry in DETECTORS.items() if entry.task == task]


def load_detector(
    name: str | Path,
    task: Task = "holes",
    *,
    min_score: float | None = None,
    threads: int | None = None,
    dehaze: bool = False,
    lenient: bool = False,
) -> LoadedDetector:
    """`name` is a key of `DETECTORS`, or a file from `cranelab train`. Raises `InputError`."""
    entry, path = _find(name, task)
    detector, threshold = entry.load(path, Options(min_score, threads, lenient))
    return LoadedDetector(
        detector=Dehazing(detector) if dehaze else detector,
        threshold=threshold,
        model_sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
    )


def _find(name: str | Path, task: Task) -> tuple[Entry, Path]:
    path, names = Path(name), detector_names(task)
    if entry := DETECTORS.get(str(name).lower()):
        manifest, path = Manifest(entry.task, str(name).lower()), entry.shipped_model
    elif path.suffix.lower() in (".onnx", ".npz"):
        manifest = read_manifest(path)
    else:
        choices = f"{', '.join(names)}, or a model's .onnx or .npz file"
        raise InputError(f"{name}: a detector for {task} is {choices}")
    manifest.require_task(task, name)
    if manifest.detector not in names:
        known = f"this release's for {task} are {', '.join(names)}"
        raise InputError(f"{name}: is for the detector {manifest.detector[:40]!r}, and {known}")
    return DETECTORS[manifest.detector], path
