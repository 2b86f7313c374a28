"""A simulation at the pace of the wall's clock, which other threads may pause and disturb."""

import queue
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, TypeVar

from cranelab.core.errors import InputError
from cranelab.core.units import TICK_S
from cranelab.runtime.monitor import Monitor
from cranelab.runtime.simulation import Simulation
from cranelab.runtime.viewfinder import Viewfinder
from cranelab.runtime.world import WEATHER
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.case import Case
from cranelab.scenarios.controller import gain_ranges
from cranelab.scenarios.document import as_value
from cranelab.sim.scene import RendererChoice

T = TypeVar("T")

_CATCH_UP_S = 0.5  # further behind than this, it gives the time up rather than race
_SPARE_S = 0.05  # it draws for people only while it is less behind than this
_BEHIND_S, _LATELY_S = 0.15, 2.0
_CROSSING_M = (2.6, 14.0)  # beyond the block's end, and to each side


class Playground:
    """`play` has the loop. Any other thread reaches the other methods through `ask`."""

    def __init__(self, case: Case, monitor: Monitor, renderer: RendererChoice = "auto") -> None:
        self.case, self._monitor, self._renderer = case, monitor, renderer
        self._asked: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._resources = ExitStack()
        self._simulation: Simulation | None = None
        self._slid: dict[str, Any] = {}  # by key: where the sliders were left
        self._ranges = gain_ranges(case.scenario().controller)  # as it was first loaded
        self._due_s = self._behind_s = 0.0

    @property
    def scenario(self) -> Scenario:
        """With all that was done to it, so that running it again gives the same result."""
        return self._current.scenario

    @property
    def sliders(self) -> dict[str, Any]:
        """The `weather` as it now is, and each of the `gains` with its least and its most."""
        scenario, slid = self.scenario, self._slid.copy()
        weather, params = dict(scenario.weather), scenario.controller.model_dump()["params"]
        for change in scenario.changes:
            if change.at_s <= self._current.truth.time_s + 1e-6:
                weather |= {
                    key: value for key, value in change if key in WEATHER and value is not None
                }
                params |= change.params or {}
        gains = {
            name: (slid.get(f"controller.params.{name}", params[name]), low, high)
            for name, (_, low, high) in self._ranges.items()
        }
        return {
            "weather": {key: slid.get(f"weather.{key}", weather[key]) for key in WEATHER},
            "gains": gains,
        }

    def ask(self, action: Callable[[], T]) -> Future[T]:
        """It is done between two ticks."""
        self._asked.put((action, future := Future[T]()))
        return future

    def play(self, *, paused: bool = False, until: Callable[[], bool] = lambda: False) -> None:
        try:
            self._monitor.mode = "paused" if paused else "running"
            self.restart(self.case)
            while not until():
                running = self._monitor.mode == "running"
                self._answer(max(self._due_s - time.monotonic(), 0) if running else 0.1)
                if self._monitor.mode == "running" and time.monotonic() >= self._due_s:
                    self._due_s = max(self._due_s, time.monotonic() - _CATCH_UP_S) + TICK_S
                    late_s = time.monotonic() - self._due_s
                    self._behind_s = time.monotonic() if late_s > _BEHIND_S else self._behind_s
                    self._monitor.is_behind = time.monotonic() - self._behind_s < _LATELY_S
                    self._tick(draws=late_s < _SPARE_S)
        finally:
            self._resources.close()

    def pause(self) -> None:
        if self._monitor.mode == "running":
            self._monitor.mode = "paused"

    def resume(self) -> None:
        if self._monitor.mode == "paused":
            self._monitor.mode, self._due_s = "running", time.monotonic()

    def step(self) -> None:
        self.pause()
        if self._monitor.mode == "paused":
            self._tick(draws=True)

    def restart(self, case: Case | None = None) -> None:
        """From time 0, with the sliders where they were left. If that fails, nothing changes."""
        slid = [f"{key}={as_value(value)}" for key, value in self._slid.items()]
        case, monitor, mode = (case or self.case).changed(slid), self._monitor, self._monitor.mode
        monitor.mode = "starting"
        try:
            scenario = case.scenario()
            with ExitStack() as resources:
                simulation = Simulation(scenario, renderer=self._renderer, on_frame=monitor.show)
                resources.enter_context(simulation)
                self._viewfinder = Viewfinder(scenario, self._renderer, resources)
                self._resources.close()
                self._resources = resources.pop_all()
            self.case, self._simulation, self._slid = case, simulation, {}
            self._run = monitor.begin(scenario, site.nominal_config(scenario))
            mode = "paused" if mode == "paused" else "running"
        finally:
            monitor.mode = mode
        self._tick(draws=True)
        self._due_s = time.monotonic()

    def change(self, keys: Mapping[str, Any]) -> None:
        """One of a scenario's `changes`, without its time. Raises `InputError`."""
        if isinstance(params := keys.get("params"), dict):  # JSON cannot tell 1.0 from 1
            params = {
                k: float(v) if k in self._ranges and type(v) is int else v
                for k, v in params.items()
            }
            keys = {**keys, "params": params}
        weather = {f"weather.{key}": keys[key] for key in WEATHER if keys.get(key) is not None}
        if self._current.move_ended and (weather or params):
            self._current.check(keys)  # it holds from the next start
        else:
            self._current.change(keys)
        gains = {f"controller.params.{key}": value for key, value in (params or {}).items()}
        self._slid |= weather | gains

    def inject(self, keys: Mapping[str, Any]) -> None:
        """One of a scenario's `faults`, without its time. Raises `InputError`."""
        self._current.inject(keys)

    def send_worker(self) -> None:
        """Across the open end of the block, from each side in turn."""
        beyond_m, aside_m = _CROSSING_M
        y_m = round(build.yard(self.scenario).size.half_extent_m[1] + beyond_m, 2)
        side = 1 if sum(bool(one.worker) for one in self.scenario.changes) % 2 else -1
        path_m: Sequence[list[float]] = [[side * aside_m, y_m], [-side * aside_m, y_m]]
        self.change({"worker": {"path_m": path_m}})

    @property
    def _current(self) -> Simulation:
        if self._simulation is None:
            raise InputError("the simulation is still starting")
        return self._simulation

    def _answer(self, timeout_s: float) -> None:
        try:
            action, future = self._asked.get(timeout=timeout_s)
        except queue.Empty:
            return
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(action())
            except Exception as error:
                future.set_exception(error)

    def _tick(self, *, draws: bool) -> None:
        simulation, monitor = self._current, self._monitor
        truth, tick = simulation.truth, simulation.step()
        for seen in tick.observations if draws and monitor.is_watched else ():
            if frame := self._viewfinder.frame(seen, simulation.truth_at):
                monitor.show(seen.camera, frame)
        monitor.publish(tick, truth)
        if simulation.finished:
            self._run.result, monitor.mode = simulation.result(), "ended"
