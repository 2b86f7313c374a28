"""`cranelab train`."""

from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cranelab.cli.stages import stages
from cranelab.core.errors import InputError, MachineError

_TRAINING_PACKAGES = ("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub")


def _yolo(help: str, default: object = None, **limits: Any) -> Any:
    return typer.Option(
        help=help,
        show_default=default is not None and str(default),
        rich_help_panel="YOLO",
        **limits,
    )


def _lbp(help: str, default: int, least: int, most: int) -> Any:
    return typer.Option(
        help=help, show_default=str(default), min=least, max=most, rich_help_panel="LBP"
    )


def train(
    context: typer.Context,
    subject: Annotated[Literal["holes"], typer.Argument(help="What to detect.")] = "holes",
    detector: Annotated[
        Literal["yolo", "lbp"] | None,
        typer.Option(show_default="yolo, or lbp if --out ends in .npz"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The model. Its card goes beside it.", show_default="holes-yolo.onnx"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 1,
    renderer: Annotated[
        Literal["auto", "mesa", "gpu"], typer.Option(help="What draws the views.")
    ] = "mesa",
    data: Annotated[Path | None, _yolo("Labels: COCO, YOLO txt or Pascal VOC.", "rendered")] = None,
    category: Annotated[str | None, _yolo("The class that is the lock hole.")] = None,
    images: Annotated[Path | None, _yolo("Where the labels' images are.")] = None,
    count: Annotated[
        int | None, _yolo("Images to render, without --data.", 4800, min=24, max=200_000)
    ] = None,
    backgrounds: Annotated[Path | None, _yolo("A folder of photographs with no lock hole.")] = None,
    backbone: Annotated[
        Literal["slim", "vgg10", "vgg15", "resnet50"] | None, _yolo("For a new model.", "slim")
    ] = None,
    fine_tune: Annotated[
        str | None, _yolo("Start from a model: yolo for the shipped one, or a file.")
    ] = None,
    steps: Annotated[
        int | None, _yolo("Batches to learn from.", "24000, or 1000 to fine-tune", min=1, max=10**7)
    ] = None,
    batch: Annotated[int | None, _yolo("Crops in each.", 32, min=2, max=1024)] = None,
    learning_rate: Annotated[
        float | None, _yolo("At its peak.", "0.004, or 0.0006 from weights", min=1e-6, max=0.1)
    ] = None,
    validations: Annotated[
        int | None, _yolo("Times to measure AP; the best is kept.", 10, min=1, max=1000)
    ] = None,
    scenes: Annotated[int | None, _lbp("Yards to render, 8 views each.", 240, 2, 5000)] = None,
    positives: Annotated[int | None, _lbp("Windows with a hole.", 12_000, 50, 100_000)] = None,
    negatives: Annotated[int | None, _lbp("Windows without.", 48_000, 200, 400_000)] = None,
    weak_classifiers: Annotated[int | None, _lbp("Rounds of boosting.", 200, 8, 2000)] = None,
) -> None:
    """Train a lock-hole detector. Run it again to go on after a stop."""
    detector = detector or ("lbp" if out and out.suffix.lower() == ".npz" else "yolo")
    out = out or Path("holes-lbp.npz" if detector == "lbp" else "holes-yolo.onnx")
    given = {
        name: value
        for name, value in context.params.items()
        if value is not None and name not in ("subject", "detector", "out")
    }
    given |= {
        name: Path(given[name]) for name in ("data", "images", "backgrounds") if name in given
    }
    with stages() as show:
        if detector == "lbp":
            from cranelab.learning import train_lbp

            settings = _settings(train_lbp.Settings, given, detector)
            card = train_lbp.train_lbp(
                out, settings, lambda stage, done, of: show(stage, done, of, "")
            )
        else:
            if not all(map(find_spec, _TRAINING_PACKAGES)):
                raise MachineError(
                    "training YOLO needs torch: in the repository, pip install '.[train]'"
                )
            from cranelab.learning.yolo import train as train_yolo

            if fine_tune and backbone:
                raise InputError("--backbone: a model that is fine-tuned keeps its own")
            given = {"steps": 1000} | given if fine_tune else given
            card = train_yolo.train_yolo(out, _settings(train_yolo.Settings, given, detector), show)
    typer.echo(f"Wrote {out} and its card, {card}. Name it in a scenario as perception.model.")


def _settings(kind: Any, given: dict[str, Any], detector: str) -> Any:
    for name in given.keys() - {field.name for field in fields(kind)}:
        raise InputError(f"--{name.replace('_', '-')}: is not an option of --detector {detector}")
    return kind(**given)
