"""What the three trainings share: where their images come from, and how a model is written."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Template

from cranelab.core.errors import InputError
from cranelab.learning.datasets.coco import LABELS
from cranelab.learning.datasets.rendered import make_dataset
from cranelab.learning.images import image_paths
from cranelab.learning.labels import LabelledImage, Subject, load_labels
from cranelab.learning.settings import PeopleSettings, YoloSettings

Progress = Callable[[str, int, int], None]  # the step's name, and how much is done of how much


def background_paths(folder: Path | None) -> list[Path]:
    paths = image_paths(folder) if folder else []
    if folder and not paths:
        raise InputError(f"{folder}: holds no images")
    return paths


def refuse_options_without_data(settings: PeopleSettings | YoloSettings) -> None:
    if not settings.data and (settings.images or settings.category):
        raise InputError("--images and --category describe labels: name those with --data")


def rendered_images(
    folder: Path,
    subject: Subject,
    count: int,
    settings: PeopleSettings | YoloSettings,
    progress: Progress,
) -> list[LabelledImage]:
    """Those that are already in the folder are kept."""
    if not (folder / LABELS).exists():
        make_dataset(
            folder,
            count,
            subject=subject,
            seed=settings.seed,
            renderer=settings.renderer,
            purpose="training",
            progress=lambda done: progress("Rendering", done, count),
        )
    return load_labels(folder / LABELS, subject=subject)


def refuse_bad_name(model: Path, suffix: str) -> None:
    """Neither a new model nor its card may be there already."""
    if model.suffix.lower() != suffix:
        raise InputError(f"{model}: this kind of model's name must end in {suffix}")
    for path in (model, model.with_suffix(".md")):
        if path.exists():
            raise InputError(f"{path}: exists, and would be overwritten; choose another name")


def write_model(out: Path, save: Callable[[Path], object], template: Path, **facts: object) -> Path:
    """Returns the path of its card, which is `template` filled with `facts`."""
    card = Template(template.read_text("utf-8")).render(**facts)
    refuse_bad_name(out, out.suffix.lower())  # another run may have taken it in the meantime
    save(out)
    out.with_suffix(".md").write_text(card, "utf-8")
    return out.with_suffix(".md")
