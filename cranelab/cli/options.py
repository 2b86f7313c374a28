"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer


class Renderer(StrEnum):
    AUTO = "auto"
    MESA = "mesa"
    GPU = "gpu"


ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a built-in name such as pick.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a key, such as weather.wind_mps=8. Repeatable."
    ),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Use this seed instead of the scenario's.")
]
RendererOption = Annotated[
    Renderer, typer.Option(case_sensitive=False, help="Pixels differ between Mesa and a GPU.")
]
Here = Annotated[
    bool, typer.Option("--here", help="The container is under the crane as it stands.")
]
RigOption = Annotated[
    Path | None, typer.Option(metavar="RIG.yaml", help="Run on real cameras and drives.")
]
Arm = Annotated[
    bool, typer.Option("--arm", help="Let it move the rig. Without this, it only watches.")
]
Until = Annotated[
    Literal["align", "land", "lock"] | None,
    typer.Option(case_sensitive=False, help="On a rig, end the move after this phase."),
]
