"""Controllers that misbehave, as users' do."""

import ctypes
import os
import random
import time

from memory import calls

from cranelab.core.signals import Speeds


class Misbehaving:
    def __init__(self, does="nothing", gains_file=None):
        self.does = does
        self.gain = float(open(gains_file).read()) if gains_file else 1.0  # noqa: SIM115

    def reset(self, spec):
        calls.append(1)

    def step(self, estimate, goal, applied, dt_s):
        if self.does == "segfault":
            ctypes.string_at(0)
        if self.does == "exit":
            os._exit(0)
        if self.does == "hang":
            time.sleep(1000)
        if self.does == "tell":
            raise RuntimeError(f"{len(calls)} {self.gain} {random.random()}")
        return Speeds(0, 0, 0)
