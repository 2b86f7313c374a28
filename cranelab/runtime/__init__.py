"""The loop, and runs of it."""

from cranelab.runtime.progress import Progress
from cranelab.runtime.runner import Run, run
from cranelab.runtime.simulation import Simulation

__all__ = ["Progress", "Run", "Simulation", "run"]
