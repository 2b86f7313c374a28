"""What the page may ask for, and the call that each request is."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.fields import Number, Pair, Section
from cranelab.core.units import Vec2
from cranelab.runtime import draft
from cranelab.runtime.monitor import Monitor, WatchedRun
from cranelab.runtime.playground import Playground
from cranelab.scenarios.case import Case
from cranelab.scenarios.changes import Change
from cranelab.sim.world import WEATHER

_Coordinate = Annotated[Number, Field(ge=-1e5, le=1e5)]
_SLID = (*WEATHER, "params")


class _Request(Section):
    do: Literal[
        "stop",
        "pause",
        "resume",
        "step",
        "reset",
        "change",
        "fault",
        "worker",
        "route",
        "zone",
        "remove_zone",
        "save",
    ]
    config: dict[str, Any] = Field(default={})  # of the change or the fault
    name: str = Field(default="", max_length=200)  # of the file
    kind: Literal["danger", "warning"] = "danger"
    index: int = 0  # of the zone that is to be removed
    # Of a zone or a route: pixels in `camera`'s picture, or else metres on the ground.
    points: list[Pair[_Coordinate]] = Field(default=[], max_length=200)
    camera: str | None = Field(default=None, max_length=200)


class Actions:
    """On a rig there is no `playground`, and so nothing here that could move anything."""

    def __init__(
        self, monitor: Monitor, case: Case, playground: Playground | None, folder: Path
    ) -> None:
        self._monitor, self._case, self.playground, self._folder = monitor, case, playground, folder

    @property
    def case(self) -> Case:
        return self.playground.case if self.playground else self._case

    async def do(self, body: bytes) -> str:
        """What to tell the user. Raises `InputError`."""
        try:
            request = _Request.model_validate_json(body)
        except ValidationError as error:
            raise InputError(f"not a request: {error.errors()[0]['msg']}") from None
        if request.do == "stop":
            self._monitor.stop.set()
            return "Stopping."
        if playground := self.playground:
            done = playground.ask(lambda: self._in_simulation(playground, request))
            return await asyncio.wrap_future(done)
        if request.do == "remove_zone" and request.index < len(self._run.scenario.zones):
            raise InputError(f"zones.{request.index} guards this run; only a draft can be removed")
        if request.do in ("zone", "remove_zone"):
            self._case = self._rezoned(request)
            return "A draft zone does not guard this run. Save the scenario for the next."
        if request.do == "save":
            return self._save(request)
        raise InputError("on a rig, the console only watches and stops")

    def _in_simulation(self, playground: Playground, request: _Request) -> str:
        match request.do:
            case "pause":
                playground.pause()
            case "resume":
                playground.resume()
            case "step":
                playground.step()
            case "reset":
                playground.restart()
            case "change":
                return self._changed(playground.change(request.config))
            case "fault":
                return self._confirmed(playground.inject(request.config).label)
            case "worker":
                return self._changed(playground.send_worker())
            case "route":
                playground.place_route(self._points_m(request))
                return "The next worker who is sent takes this route."
            case "zone" | "remove_zone":
                playground.restart(self._rezoned(request))
                return "The run starts again, with these zones."
            case "save":
                return self._save(request)
        return ""

    def _changed(self, change: Change) -> str:
        if self._monitor.mode == "running" and (change.jog or change.label in _SLID):
            return ""  # the page shows it at once, and there may be ten in a second
        return self._confirmed(change.description)

    def _confirmed(self, what: str) -> str:
        when = {"paused": "At the next step, or on Resume", "ended": "From the next Reset"}
        return f"{when.get(self._monitor.mode, 'Now')}: {what}"

    @property
    def _run(self) -> WatchedRun:
        if self._monitor.run is None:
            raise InputError("it is still starting")
        return self._monitor.run

    def _points_m(self, request: _Request) -> list[Vec2]:
        if request.camera is None:
            return request.points
        camera = self._run.nominal.mounts.get(request.camera)
        if not isinstance(camera, ZoneCamera):
            raise InputError("draw on the yard, or on a zone camera's picture")
        return draft.on_the_ground_m(camera, request.points)

    def _rezoned(self, request: _Request) -> Case:
        if not self._run.scenario.is_guarded:
            raise InputError("zones need the guard, and this scenario has none")
        if request.do == "remove_zone":
            return draft.without_zone(self.case, request.index)
        return draft.with_zone(self.case, self._points_m(request), request.kind)

    def _save(self, request: _Request) -> str:
        as_run = self.playground.scenario if self.playground else self._run.scenario
        return f"Saved as {draft.save(self.case, as_run, request.name, self._folder)}"
