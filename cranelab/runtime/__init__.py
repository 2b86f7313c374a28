"""The loop, and runs of it."""

from cranelab.runtime.running import Progress, Run, run
from cranelab.runtime.simulation import Simulation

__all__ = ["Progress", "Run", "Simulation", "run"]
