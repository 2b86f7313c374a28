"""Printing users' text, for every command."""

import os
import sys

from rich.console import Console, RenderableType

from cranelab.core.text import printable


def say(*parts: RenderableType) -> None:
    """Text is made harmless first."""
    safe = (printable(part, lines=True) if isinstance(part, str) else part for part in parts)
    plain_console().print(*safe, sep="", soft_wrap=True)


def plain_console() -> Console:
    """Prints users' text as it is, and lets a reader such as `head` leave early."""
    return _PipeSafeConsole(markup=False, highlight=False, emoji=False)


class _PipeSafeConsole(Console):
    def on_broken_pipe(self) -> None:
        """Where rich would exit with status 1: a reader that left does not change the verdict."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
