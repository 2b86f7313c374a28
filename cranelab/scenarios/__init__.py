"""Scenario files: their schema, their loading and the built-in library."""

from cranelab.scenarios.loading import load_scenario
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.sources import built_in_names

__all__ = ["Scenario", "built_in_names", "load_scenario"]
