"""`cranelab console`."""

import contextlib
import os
import threading
import webbrowser
from typing import Annotated

import typer

from cranelab.cli.operator import commentary, enter_key
from cranelab.cli.options import (
    Arm,
    Here,
    Overrides,
    Renderer,
    RendererOption,
    RigOption,
    ScenarioArgument,
    Seed,
    Until,
)
from cranelab.cli.terminal import say
from cranelab.core.errors import InputError


def console(
    scenario: ScenarioArgument = "",
    overrides: Overrides = None,
    seed: Seed = None,
    rig: RigOption = None,
    arm: Arm = False,
    here: Here = False,
    until: Until = None,
    renderer: RendererOption = Renderer.AUTO,
    paused: Annotated[bool, typer.Option("--paused", help="Start the simulation paused.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open a live page on the running loop. By default it runs demo, or pick on a rig.

    On a rig the page only watches and stops; arming is here, as for `run`.
    """
    from cranelab.console import launch

    def on_ready(url: str) -> None:
        typer.echo(f"The console is at {url}\nCtrl-C ends it.")
        # With no display, the browser would be a text one that takes over this terminal.
        if not no_browser and {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    if rig is None:
        if arm or here or until:
            raise InputError("--arm, --here and --until are for a real rig; give one with --rig")
        with contextlib.suppress(KeyboardInterrupt):
            launch.simulate(
                scenario or "demo",
                overrides or (),
                seed=seed,
                renderer=renderer.value,
                port=port,
                paused=paused,
                on_ready=on_ready,
            )
        return
    if paused:
        raise InputError("--paused is for a simulation; a rig's clock cannot be paused")
    if arm and not scenario:
        raise InputError("name the scenario that is to move the rig, such as pick")
    result = launch.watch(
        scenario or "pick",
        overrides or (),
        rig=rig,
        seed=seed,
        port=port,
        on_ready=on_ready,
        on_end=say,
        arm=arm,
        here=here,
        until=until,
        renderer=renderer.value,
        on_progress=commentary(),
        acknowledge=enter_key() if arm else None,
    )
    raise typer.Exit(0 if result and result.passed else 1)
