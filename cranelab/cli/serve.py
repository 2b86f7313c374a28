"""`cranelab serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cranelab.cli.operator import on_lines
from cranelab.cli.options import Overrides, Renderer, RendererOption, ScenarioArgument, Seed
from cranelab.cli.summary import summarise
from cranelab.core.errors import InputError
from cranelab.core.text import printable
from cranelab.hil.protocols.registry import DEFAULT_SERVED, ServedProtocol

if TYPE_CHECKING:
    from cranelab.runtime.emulator.emulator import Emulator

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")]


def serve(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    protocol: Annotated[
        ServedProtocol, typer.Option(case_sensitive=False, help="For the drives.")
    ] = DEFAULT_SERVED,
    overrides: Overrides = None,
    seed: Seed = None,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Whoever reaches it can drive the simulated crane."),
    ] = "127.0.0.1",
    port: Port = 0,
    rtsp_port: Port = 0,
    renderer: RendererOption = Renderer.AUTO,
    watchdog: Annotated[
        Literal["commands", "any-message"],
        typer.Option(case_sensitive=False, help="What resets the drives' timeouts."),
    ] = "commands",
    cia402_mode: Annotated[
        Literal["pv", "vl"],
        typer.Option(case_sensitive=False, help="Of the skew's drive, where it is CiA 402."),
    ] = "pv",
    bit_rate_kbps: Annotated[
        int | None,
        typer.Option(min=100, max=100_000, help="Stream at this constant rate, with a clock."),
    ] = None,
) -> None:
    """Run the simulated crane in real time, behind a real crane's protocols.

    It writes rig.yaml once it is ready, and result.json when the move ends or on Ctrl-C.
    """
    from cranelab.runtime.emulator import serving
    from cranelab.runtime.emulator.emulator import DRILLS
    from cranelab.runtime.emulator.equipment import Equipment
    from cranelab.runtime.live.clock import favour_this_process

    def on_ready(emulator: "Emulator") -> None:
        def drill(words: str) -> None:
            try:
                emulator.drill(words)
            except InputError as error:
                typer.echo(printable(str(error)), err=True)

        favour_this_process()
        on_lines(drill)
        typer.echo(printable(f"Ready: {out / serving.RIG}"))
        typer.echo(f"The operator holds the enable. For a drill, type {DRILLS}.")

    result = serving.serve(
        scenario,
        overrides or (),
        out=out,
        seed=seed,
        protocol=protocol,
        host=host,
        port=port,
        rtsp_port=rtsp_port,
        renderer=renderer.value,
        equipment=Equipment(
            watchdog=watchdog, cia402_mode=cia402_mode, bit_rate_kbps=bit_rate_kbps
        ),
        on_ready=on_ready,
    )
    summarise(result, out)
    raise typer.Exit(0 if result.passed else 1)
