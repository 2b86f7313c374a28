"""A simulation at the pace of the wall's clock, which other threads may pause and disturb."""

import queue
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.pose import transform
from cranelab.core.signals import Health, Observation
from cranelab.core.units import TICK_S, Floats, Vec2
from cranelab.runtime.monitor import Monitor, Picture
from cranelab.runtime.simulation import Simulation
from cranelab.runtime.viewfinder import Viewfinder
from cranelab.scenarios import Scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.changes import Change
from cranelab.scenarios.controller import gain_ranges
from cranelab.scenarios.document import as_value
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.realise.yard import true_yard
from cranelab.sim.scene import RendererChoice
from cranelab.sim.world import WEATHER

T = TypeVar("T")

_CATCH_UP_S = 0.5  # further behind than this, it gives the time up rather than race
_SPARE_S = 0.05  # it draws for people only while it is less behind than this
_BEHIND_S, _LATELY_S = 0.15, 2.0
_CROSSING_M = (2.6, 14.0)  # beyond the block's end, and to each side


class Playground:
    """An interactive session. `play` has the loop, and other threads act on it through `ask`."""

    def __init__(self, case: Case, monitor: Monitor, renderer: RendererChoice = "auto") -> None:
        self.case, self._monitor, self._renderer = case, monitor, renderer
        self._asked: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._resources = ExitStack()
        self._simulation: Simulation | None = None
        self._slid: dict[str, Any] = {}  # by key: where the sliders were left
        self._for_next_start: list[Change] = []  # from the sliders, once the move has ended
        self._route_m: Sequence[Vec2] = ()
        ranges = gain_ranges(case.resolve().controller)  # as it was first loaded
        self.gain_ranges = {name: (low, high) for name, (_, low, high) in ranges.items()}
        self._due_s = self._behind_s = 0.0

    @property
    def scenario(self) -> Scenario:
        """With all that was done to it, so that running it again gives the same result."""
        return self._current.scenario

    @property
    def settings(self) -> dict[str, Any]:
        """The `weather` and the `gains` in force. After the move, those for the next start."""
        simulation = self._current
        scenario, now_s = simulation.scenario, simulation.truth.time_s
        weather = {key: getattr(scenario.weather, key) for key in WEATHER}
        gains = scenario.controller.model_dump()["params"]
        made = [change for change in scenario.changes if change.at_s <= now_s + 1e-6]
        for change in (*made, *self._for_next_start):
            gains |= change.params or {}
            if change.label in WEATHER:
                weather[change.label] = getattr(change, change.label)
        if scenario.weather.wind_file:
            weather["wind_mps"] = None
        return {"weather": weather, "gains": {name: gains[name] for name in self.gain_ranges}}

    @property
    def route_m(self) -> Sequence[Vec2]:
        """That of the next worker who is sent, in the world. At first, across the open end."""
        if self._route_m:
            return self._route_m
        yard, (beyond_m, aside_m) = true_yard(self.scenario), _CROSSING_M
        y_m = yard.size.half_extent_m[1] + beyond_m
        return _moved_m(np.linalg.inv(yard.from_world), [(-aside_m, y_m), (aside_m, y_m)])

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
        case = (case or self.case).changed(slid, "the slider")
        monitor, mode = self._monitor, self._monitor.mode
        paused = mode == "paused"
        monitor.mode = "starting"
        try:
            scenario = case.resolve()
            with ExitStack() as resources:
                simulation = Simulation(scenario, renderer=self._renderer, on_frame=monitor.show)
                resources.enter_context(simulation)
                self._viewfinder = Viewfinder(scenario, self._renderer, resources, previews=paused)
                self._resources.close()
                self._resources = resources.pop_all()
            self.case, self._simulation = case, simulation
            self._slid, self._for_next_start = {}, []
            self._run = monitor.begin(scenario, nominal_config(scenario))
            mode = "paused" if paused else "running"
        finally:
            monitor.mode = mode
        if paused:
            self._preview()
        self._tick(draws=True)
        self._due_s = time.monotonic()

    def change(self, config: Mapping[str, Any]) -> Change:
        """One of a scenario's `changes`, without its time. Raises `InputError`."""
        if isinstance(params := config.get("params"), dict):  # JSON cannot tell 1.0 from 1
            params = {
                name: float(value) if name in self.gain_ranges and type(value) is int else value
                for name, value in params.items()
            }
            config = {**config, "params": params}
        change = self._current.check(config)
        slid = {f"controller.params.{key}": value for key, value in (change.params or {}).items()}
        if change.label in WEATHER:
            slid[f"weather.{change.label}"] = getattr(change, change.label)
        if slid and self._current.move_ended:
            self._for_next_start.append(change)
        else:
            self._current.change(config)
        self._slid |= slid
        return change

    def inject(self, config: Mapping[str, Any]) -> Fault:
        """One of a scenario's `faults`, without its time. Raises `InputError`."""
        self._current.inject(config)
        return self.scenario.faults[-1]

    def place_route(self, route_m: Sequence[Vec2]) -> None:
        """For the workers who are sent from now on. Raises `InputError`."""
        if len(route_m) < 2:
            raise InputError("a route needs two points or more")
        self._current.check(self._worker_on(route_m))
        self._route_m = route_m

    def send_worker(self) -> Change:
        """Along `route_m`."""
        return self.change(self._worker_on(self.route_m))

    def _worker_on(self, route_m: Sequence[Vec2]) -> dict[str, Any]:
        path_m = _moved_m(true_yard(self.scenario).from_world, route_m)
        return {"worker": {"path_m": np.round(path_m, 2).tolist()}}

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

    def _preview(self) -> None:
        """No camera has given a frame at time 0, and a zone needs a picture to be drawn on."""
        for name in self._run.nominal.mounts:
            seen = Observation(camera=name, captured_s=0.0, health=Health.OK)
            image = self._viewfinder.preview(name, self._current.truth)
            self._run.pictures[name] = Picture(seen, image, is_preview=True)

    def _tick(self, *, draws: bool) -> None:
        simulation, monitor = self._current, self._monitor
        truth, tick = simulation.truth, simulation.step()
        for seen in tick.observations if draws and monitor.is_watched else ():
            if frame := self._viewfinder.frame(seen, simulation.truth_at):
                monitor.show(seen.camera, frame)
        monitor.publish(tick, truth)
        if simulation.finished:
            self._run.result, monitor.mode = simulation.result(), "ended"


def _moved_m(matrix: Floats, points_m: Sequence[Vec2]) -> list[Vec2]:
    """Points on the ground, in another frame."""
    moved_m = transform(matrix, np.pad(np.array(points_m, float), ((0, 0), (0, 1))))
    return [(x_m, y_m) for x_m, y_m, _ in moved_m.tolist()]
