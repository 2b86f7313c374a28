"""Printing users' text, for every command."""

import os
import sys

from rich.console import Console


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def plain_console() -> Console:
    """Prints users' text as it is, and lets a reader such as `head` leave early."""
    return _PipeSafeConsole(markup=False, highlight=False, emoji=False)


class _PipeSafeConsole(Console):
    def on_broken_pipe(self) -> None:
        """Where rich would exit with status 1: a reader that left does not change the verdict."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
