"""`cranelab train`."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cranelab.cli.stages import stages
from cranelab.core.errors import InputError, MachineError
from cranelab.core.installing import install_extra
from cranelab.learning.settings import (
    FINE_TUNING_STEPS,
    FRESH_RATE,
    PEOPLE_COUNT,
    PRETRAINED_RATE,
    BackboneName,
    LbpSettings,
    PeopleSettings,
    YoloSettings,
)

_TRAINING_PACKAGES = ("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub")
_MIN_YOLO_COUNT = 24
_YOLO, _LBP, _HOG = YoloSettings(), LbpSettings(), PeopleSettings()  # for their defaults
_COUNTS = f"{_YOLO.count}, or {PEOPLE_COUNT} of people; none with --data"
_STEPS = f"{_YOLO.steps}, or {FINE_TUNING_STEPS} to fine-tune"
_RATES = f"{FRESH_RATE}, or {PRETRAINED_RATE} from weights"

Show = Callable[[str, int, int, str], None]


def _option(panel: str, help: str, default: object = None, **limits: Any) -> Any:
    shown = default is not None and str(default)
    return typer.Option(help=help, show_default=shown, rich_help_panel=panel, **limits)


_data = partial(_option, "Data, for YOLO and HOG")
_yolo = partial(_option, "YOLO")
_hog = partial(_option, "HOG")


def _boosted(help: str, name: str, least: int, most: int) -> Any:
    default = f"{getattr(_LBP, name)}, or {getattr(_HOG, name)} for HOG"
    return _option("LBP and HOG", help, default, min=least, max=most)


def train(
    context: typer.Context,
    subject: Annotated[
        Literal["holes", "people"], typer.Argument(help="What to detect.")
    ] = "holes",
    detector: Annotated[
        Literal["yolo", "lbp", "hog"] | None,
        typer.Option(show_default="yolo, or lbp if --out ends in .npz; hog for people"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="The model. Its card goes beside it.", show_default="holes-yolo.onnx, or the like"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 1,
    renderer: Annotated[
        Literal["auto", "mesa", "gpu"], typer.Option(help="What draws the views.")
    ] = "mesa",
    data: Annotated[
        list[Path] | None,
        _data("Labels: COCO, YOLO txt or Pascal VOC. HOG takes several.", "rendered"),
    ] = None,
    category: Annotated[str | None, _data("The class that marks the subject.")] = None,
    images: Annotated[Path | None, _data("Where the labels' images are.")] = None,
    count: Annotated[
        int | None,
        _data("Images to render.", _COUNTS, min=0, max=200_000),
    ] = None,
    backgrounds: Annotated[
        Path | None, _data("A folder of photographs without the subject.")
    ] = None,
    crops: Annotated[Path | None, _hog("A folder with 64×128 px crops in pos/ and neg/.")] = None,
    credit: Annotated[
        list[str] | None, _hog("A line for the card on a data set and its terms. Repeat it.")
    ] = None,
    backbone: Annotated[BackboneName | None, _yolo("For a new model.", _YOLO.backbone)] = None,
    fine_tune: Annotated[
        str | None, _yolo("Start from a model: yolo for the shipped one, or a file.")
    ] = None,
    steps: Annotated[int | None, _yolo("Batches to learn from.", _STEPS, min=1, max=10**7)] = None,
    batch: Annotated[int | None, _yolo("Crops in each.", _YOLO.batch, min=2, max=1024)] = None,
    learning_rate: Annotated[float | None, _yolo("At its peak.", _RATES, min=1e-6, max=0.1)] = None,
    validations: Annotated[
        int | None,
        _yolo("Times to measure AP; the best is kept.", _YOLO.validations, min=1, max=1000),
    ] = None,
    scenes: Annotated[
        int | None, _option("LBP", "Yards to render, 8 views each.", _LBP.scenes, min=2, max=5000)
    ] = None,
    positives: Annotated[
        int | None, _boosted("Windows with the subject.", "positives", 50, 100_000)
    ] = None,
    negatives: Annotated[
        int | None, _boosted("Windows without.", "negatives", 200, 400_000)
    ] = None,
    weak_classifiers: Annotated[
        int | None, _boosted("Rounds of boosting.", "weak_classifiers", 8, 8000)
    ] = None,
) -> None:
    """Train a detector of lock holes or of people. Run it again to go on after a stop."""
    from cranelab.perception.registry import DEFAULTS, DETECTORS

    for_holes = "lbp" if out and out.suffix.lower() == ".npz" else DEFAULTS["holes"]
    kind = detector or (for_holes if subject == "holes" else DEFAULTS[subject])
    if DETECTORS[kind].task != subject:
        raise InputError(f"--detector {kind}: is not a detector of {subject}")
    out = out or Path(DETECTORS[kind].shipped_model.name)
    given = {
        name: value
        for name, value in context.params.items()
        if value not in (None, (), []) and name not in ("subject", "detector", "out")
    }
    given |= {
        name: Path(given[name]) for name in ("images", "backgrounds", "crops") if name in given
    }
    with stages() as show:
        card = {"lbp": _train_lbp, "yolo": _train_yolo, "hog": _train_hog}[kind](out, given, show)
    key = "people_model" if subject == "people" else "model"
    typer.echo(f"Wrote {out} and its card, {card}. Name it in a scenario as perception.{key}.")


def _train_lbp(out: Path, given: dict[str, Any], show: Show) -> Path:
    from cranelab.learning.lbp.train import train_lbp

    return train_lbp(out, _settings(LbpSettings, given, "lbp"), _without_notes(show))


def _train_yolo(out: Path, given: dict[str, Any], show: Show) -> Path:
    if not all(map(find_spec, _TRAINING_PACKAGES)):
        raise MachineError(f"training YOLO needs torch: {install_extra('train')}")
    from cranelab.learning.yolo.train import train_yolo

    if "fine_tune" in given and "backbone" in given:
        raise InputError("--backbone: a model that is fine-tuned keeps its own")
    if given.get("count", _MIN_YOLO_COUNT) < _MIN_YOLO_COUNT:
        raise InputError(f"--count: YOLO needs {_MIN_YOLO_COUNT} images or more")
    if "data" in given:
        if "count" in given:
            raise InputError("--count: YOLO renders no images when it is given --data")
        if len(given["data"]) > 1:
            raise InputError("--data: YOLO learns from one set of labels")
        given |= {"data": Path(given["data"][0])}
    given = {"steps": FINE_TUNING_STEPS} | given if "fine_tune" in given else given
    return train_yolo(out, _settings(YoloSettings, given, "yolo"), show)


def _train_hog(out: Path, given: dict[str, Any], show: Show) -> Path:
    if not find_spec("sklearn"):
        cure = install_extra("train")
        raise MachineError(f"training the person detector needs scikit-learn: {cure}")
    from cranelab.learning.people.train import train_people

    lists = {
        "data": tuple(map(Path, given.get("data", ()))),
        "credit": tuple(given.get("credit", ())),
    }
    return train_people(out, _settings(PeopleSettings, given | lists, "hog"), _without_notes(show))


def _without_notes(show: Show) -> Callable[[str, int, int], None]:
    return lambda stage, done, total: show(stage, done, total, "")


def _settings(kind: Any, given: dict[str, Any], detector: str) -> Any:
    for name in given.keys() - {field.name for field in fields(kind)}:
        raise InputError(f"--{name.replace('_', '-')}: is not an option of --detector {detector}")
    return kind(**given)
