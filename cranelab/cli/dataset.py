"""`cranelab dataset`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cranelab.cli.stages import stages
from cranelab.core.errors import InputError

_RECORDED_FRAMES = 200


def dataset(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    subject: Annotated[Literal["holes", "people"], typer.Argument(help="What to label.")] = "holes",
    count: Annotated[
        int | None, typer.Option(min=1, max=200_000, help="Images. With --from, 200 by default.")
    ] = None,
    recording: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="run.mcap", help="Take a rig's frames, with proposed labels."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**63 - 1, help="Sets with different seeds share no scene.")
    ] = 1,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Pin a scenario key, such as weather.light=night."
        ),
    ] = None,
    renderer: Annotated[
        Literal["auto", "mesa", "gpu"], typer.Option(help="What draws the images.")
    ] = "mesa",
) -> None:
    """Render images with exact COCO labels. Run it again to go on after a stop."""
    from cranelab.learning.datasets.recorded import dataset_from_recording
    from cranelab.learning.datasets.rendered import make_dataset

    if recording is not None:
        if overrides:
            raise InputError("--set changes what is rendered, and --from renders nothing")
        with stages() as show:
            labels, count = dataset_from_recording(
                recording,
                out,
                count or _RECORDED_FRAMES,
                subject,
                lambda done, total: show("Frames", done, total, ""),
            )
        typer.echo(f"Wrote {count} images and {labels}. The boxes are proposals: correct them.")
        return
    if count is None:
        raise InputError("give --count, the number of images to render")

    with stages() as show:
        labels = make_dataset(
            out,
            count,
            subject=subject,
            seed=seed,
            overrides=overrides or (),
            renderer=renderer,
            progress=lambda done: show("Rendering", done, count, ""),
        )
    typer.echo(f"Wrote {count} images and {labels}.")
