"""`cranelab doctor`."""

from rich.text import Text

from cranelab.cli.terminal import say
from cranelab.core.errors import MachineError

_MARK, _PART = 6, 15  # columns


def doctor() -> None:
    """Check OpenGL, the GPU, packages, extras and models, and say what to install.

    Exit status: 0 if `cranelab run pick` can run here, and 3 if not.
    """
    from cranelab.doctor import examine

    barring = []
    # Lines and no table: each shows as it is found, and a command can be copied unbroken.
    for part, found, fix, bars_running in examine():
        mark, colour = ("lacks", "yellow") if fix else ("ok", "green")
        if bars_running:
            mark, colour = "FIX", "bold red"
            barring.append(part)
        say(Text(mark.ljust(_MARK), colour), f"{part} ".ljust(_PART), found)
        if fix:
            say(" " * (_MARK + _PART), Text("→ ", "yellow"), fix)
    if barring:
        raise MachineError(f"`cranelab run pick` cannot run here: see {', '.join(barring)}")
    say("\n`cranelab run pick` can run here.")
