"""`cranelab train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def train(
    subject: Annotated[Literal["holes"], typer.Argument(help="What to detect.")] = "holes",
    detector: Annotated[Literal["lbp"], typer.Option(help="The kind of model.")] = "lbp",
    out: Annotated[Path, typer.Option(help="The model. Its card goes beside it.")] = Path(
        "holes-lbp.npz"
    ),
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 1,
    scenes: Annotated[
        int, typer.Option(min=2, max=5000, help="Yards to render, 8 views each.")
    ] = 240,
    positives: Annotated[
        int, typer.Option(min=50, max=100_000, help="Windows with a hole.")
    ] = 12_000,
    negatives: Annotated[int, typer.Option(min=200, max=400_000, help="Windows without.")] = 48_000,
    weak_classifiers: Annotated[int, typer.Option(min=8, max=2000)] = 200,
    renderer: Annotated[
        Literal["auto", "mesa", "gpu"], typer.Option(help="What draws the views.")
    ] = "mesa",
) -> None:
    """Train a lock-hole detector on rendered views. Run it again to go on after a stop."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from cranelab.learning.train_lbp import Settings, train_lbp

    settings = Settings(
        seed=seed,
        scenes=scenes,
        positives=positives,
        negatives=negatives,
        weak_classifiers=weak_classifiers,
        renderer=renderer,
    )
    tasks: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True)) as bars:

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step, total=total)
            bars.update(tasks[step], completed=done)

        card_path = train_lbp(out, settings, show)
    typer.echo(f"Wrote {out} and its card, {card_path}. Name it in a scenario as perception.model.")
