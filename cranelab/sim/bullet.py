"""PyBullet, without the build time that it prints from C as it is imported."""

import os

_stderr = os.dup(2)
try:
    with open(os.devnull, "wb") as _nowhere:
        os.dup2(_nowhere.fileno(), 2)
        import pybullet as bullet
finally:
    os.dup2(_stderr, 2)
    os.close(_stderr)

__all__ = ["bullet"]
