"""A Gymnasium environment. Importing this module registers `CraneLanding-v0`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from cranelab.core.crane import CraneSpec
from cranelab.core.plugins import extra
from cranelab.core.signals import Estimate, Phase, Speeds, Tick
from cranelab.core.units import TICK_S, Floats, Vec3
from cranelab.runtime.simulation import Simulation
from cranelab.scenarios import fmu
from cranelab.scenarios.case import Case
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth

with extra("bench", "the Gymnasium environment"):
    import gymnasium

ID = "CraneLanding-v0"
OBSERVATION = (*fmu.INPUTS, "height_m", "steering")
_LARGEST = 200.0  # of any part of an observation, in SI units
_SCORE = 100.0  # won by a move that is done, and lost by a mishap
_DRAWN_SEEDS = 1_000_000  # those above are kept for benchmarks


class _Relay:
    """A `Controller` that answers with the last action, and notes that it was asked."""

    action = Speeds()
    goal: Vec3 = (0.0, 0.0, 0.0)
    steering = False

    def reset(self, spec: CraneSpec) -> None:
        pass

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        self.goal, self.steering = goal, True
        return self.action


class CraneLanding(gymnasium.Env[Floats, Floats]):
    """The agent is the x, y and skew controller. The executor and the filter are as usual."""

    def __init__(
        self,
        scenario: str | Path = "pick",
        overrides: Sequence[str] = (),
        *,
        ticks_per_step: int = 1,
        renderer: RendererChoice = "auto",
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            # Stable-Baselines3 asks for pictures first, and on this very error goes on without.
            raise TypeError(f"render_mode can only be None, not {render_mode!r}")
        if ticks_per_step < 1:
            raise ValueError(f"ticks_per_step should be at least 1, not {ticks_per_step}")
        self._case = Case.load(scenario, overrides)
        self.scenario = self._case.check()
        self._ticks, self._renderer = ticks_per_step, renderer
        self._episode = ExitStack()
        self._simulation: Simulation | None = None
        self._seeded = False
        most = np.array([one.max_speed for one in crane_spec(self.scenario).axes.horizontal])
        self.action_space = gymnasium.spaces.Box(-most, most, dtype=np.float64)
        self.observation_space = gymnasium.spaces.Box(
            -_LARGEST, _LARGEST, (len(OBSERVATION),), np.float64
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Runs on until the target is found, since there is nothing to steer by before."""
        if seed is None and not self._seeded:
            seed = self.scenario.seed
        super().reset(seed=seed)
        self._seeded = True
        seed = int(self.np_random.integers(_DRAWN_SEEDS)) if seed is None else seed
        self.close()
        self._relay = _Relay()
        self.scenario = self._case.resolve(seed)
        self._simulation = simulation = self._episode.enter_context(
            Simulation(self.scenario, renderer=self._renderer, controller=self._relay)
        )
        self._advance(simulation)
        while not (self._relay.steering or simulation.move_ended):
            self._advance(simulation)
        return self._observation(), self._info() | {"seed": seed}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if (simulation := self._simulation) is None:
            raise gymnasium.error.ResetNeeded("the episode is over, or has not begun: call reset()")
        x_mps, y_mps, skew_radps = map(float, action)
        self._relay.action, reward = Speeds(x_mps, y_mps, skew_radps), 0.0
        for _ in range(self._ticks):
            if not simulation.move_ended:
                reward -= (self._advance(simulation).status.corner_error_m or 0.0) * TICK_S
        if not simulation.move_ended:
            return self._observation(), reward, False, False, self._info()
        result = simulation.run(self._note)  # the load may yet swing into something
        self.close()
        over = self._tick.status.phase in (Phase.DONE, Phase.FAULT) or result.outcome == "collision"
        if result.mishaps:
            reward -= _SCORE
        elif result.outcome == "landed" and over:
            reward += _SCORE
        return self._observation(), reward, over, not over, self._info() | {"result": result}

    def close(self) -> None:
        self._episode.close()
        self._simulation = None

    def _advance(self, simulation: Simulation) -> Tick:
        self._relay.steering, truth = False, simulation.truth
        self._note(simulation.step(), truth)
        return self._tick

    def _note(self, tick: Tick, truth: Truth) -> None:
        self._tick, self._truth = tick, truth

    def _observation(self) -> Floats:
        """`applied` is what this tick sent, as a controller would be told at the next."""
        status, inputs = self._tick.status, np.zeros(len(fmu.INPUTS))
        if status.estimate is not None:
            inputs[:] = fmu.inputs(status.estimate, self._relay.goal, self._tick.command.speeds)
        values = (*inputs, status.height_m or 0.0, self._relay.steering)
        return np.clip(np.array(values, np.float64), -_LARGEST, _LARGEST)

    def _info(self) -> dict[str, Any]:
        status = self._tick.status
        return {
            "time_s": self._tick.now_s,
            "phase": status.phase.value,
            "reason": status.reason,
            "reason_code": status.cause.code.value if status.cause else "",
            "overrides": status.overrides,
            "truth": self._truth,
        }


gymnasium.register(ID, entry_point=f"{__name__}:CraneLanding")
