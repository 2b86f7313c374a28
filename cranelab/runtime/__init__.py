"""The loop, and runs of it."""

from cranelab.runtime.simulation import Simulation

__all__ = ["Simulation"]
