"""`cranelab dataset`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cranelab.cli.stages import stages


def dataset(
    subject: Annotated[Literal["holes", "people"], typer.Argument(help="What to label.")],
    count: Annotated[int, typer.Option(min=1, max=200_000, help="Images to render.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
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
    from cranelab.learning.dataset import make_dataset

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
