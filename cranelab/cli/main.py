"""The `cranelab` command, and the exit statuses that its subcommands share."""

import functools
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, NoReturn, ParamSpec

import typer

from cranelab.cli.calibrate import COMMANDS as CALIBRATIONS
from cranelab.cli.check import check
from cranelab.cli.compare import compare
from cranelab.cli.compiling import compile_notice
from cranelab.cli.console import console
from cranelab.cli.dataset import dataset
from cranelab.cli.detect import detect
from cranelab.cli.doctor import doctor
from cranelab.cli.eval import evaluate
from cranelab.cli.exit_watch import run_command
from cranelab.cli.explore import search, sweep
from cranelab.cli.export import export
from cranelab.cli.fit import fit
from cranelab.cli.replay import replay
from cranelab.cli.run import run
from cranelab.cli.serve import serve
from cranelab.cli.suite import init, suite
from cranelab.cli.train import train
from cranelab.cli.tune import linearise, tune
from cranelab.cli.validate import validate
from cranelab.core.errors import BAD_INPUT, INTERRUPTED, MACHINE_FAILED, InputError, MachineError
from cranelab.core.files import with_place
from cranelab.core.text import printable

Arguments = ParamSpec("Arguments")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def with_exit_statuses(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Status 1 is for a failed expectation alone, and Python would give it to every crash."""

    @functools.wraps(command)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            # The notice imports numba, which the doctor must do without.
            with nullcontext() if command is doctor else compile_notice():
                command(*args, **kwargs)
        except typer.Exit:
            raise
        except KeyboardInterrupt as interrupt:
            _stop(INTERRUPTED, ": ".join(["interrupted", *interrupt.args]))
        except InputError as error:
            _stop(BAD_INPUT, f"error: {error}")
        except MachineError as error:
            _stop(MACHINE_FAILED, f"error: {error}")
        except OSError as error:
            place = str(kwargs.get("out") or "the output")
            _stop(MACHINE_FAILED, f"error: {with_place(error, place)}")
        except SystemExit:
            cause = "there is no verdict, as code that it ran called exit()"
            _stop(MACHINE_FAILED, f"{traceback.format_exc(limit=-1)}error: {cause}")
        except ImportError:
            cure = "a package is missing or broken; run `cranelab doctor`"
            _stop(MACHINE_FAILED, f"{traceback.format_exc(limit=-1)}error: {cure}")
        except Exception:
            _stop(MACHINE_FAILED, f"{traceback.format_exc()}error: this is a bug in cranelab")

    return guarded


def _stop(status: int, message: str) -> NoReturn:
    typer.echo(printable(message, lines=True), err=True)
    raise typer.Exit(status)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"cranelab {version('cranelab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Simulate or drive a container crane that lands its spreader from camera pixels."""


_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Simulate": (run, console, export, validate, doctor),
    "Test": (init, suite, sweep, search, compare),
    "Control": (tune, linearise, fit),
    "Perception": (detect, evaluate, dataset, train),
    "Real cranes": (check, serve, replay),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        _name = "eval" if _command is evaluate else _command.__name__
        app.command(_name, rich_help_panel=_panel)(with_exit_statuses(_command))

calibrate = typer.Typer(
    no_args_is_help=True, help="Measure a real rig's lenses, mountings and latencies."
)
for _name, _command in CALIBRATIONS.items():
    calibrate.command(_name)(with_exit_statuses(_command))
app.add_typer(calibrate, name="calibrate", rich_help_panel="Real cranes")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as tidy an end as Ctrl-C's
    if sys.argv[1:] != ["doctor"]:
        run_command(lambda: app(prog_name="cranelab"))
        return
    try:  # without typer's parser: it needs pydantic, which may be what is broken
        with_exit_statuses(doctor)()
    except typer.Exit as stop:
        sys.exit(stop.exit_code)
