"""A controller that blocks in `step` once its trigger file exists."""

import ctypes
import os
import time

from cranelab.scenarios import Scenario
from cranelab.scenarios.controller import law


class Blocking:
    def __init__(self, trigger: str, holds_the_gil: bool = False) -> None:
        self._usual = law(Scenario().controller)
        self._trigger = trigger
        self._sleep = ctypes.PyDLL(None).sleep if holds_the_gil else time.sleep

    def reset(self, spec):
        self._usual.reset(spec)

    def step(self, estimate, goal, applied, dt_s):
        if os.path.exists(self._trigger):
            self._sleep(600)
        return self._usual.step(estimate, goal, applied, dt_s)
