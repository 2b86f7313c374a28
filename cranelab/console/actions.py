"""What the page may ask for, and the call that each request is."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.fields import Number, Pair, Section
from cranelab.runtime import draft
from cranelab.runtime.monitor import Monitor, WatchedRun
from cranelab.runtime.playground import Playground
from cranelab.scenarios.case import Case


class _Request(Section):
    do: Literal[
        "stop", "pause", "resume", "step", "reset", "change", "fault", "worker", "zone", "save"
    ]
    keys: dict[str, Any] = Field(default={})
    name: str = Field(default="", max_length=200)  # of the file, or of the zone's camera
    kind: Literal["danger", "warning"] = "danger"
    pixels: list[Pair[Annotated[Number, Field(ge=0, le=1e5)]]] = Field(default=[], max_length=200)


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
        if self.playground:
            action = self._in_simulation(self.playground, request)
            return await asyncio.wrap_future(self.playground.ask(action)) or ""
        if request.do == "zone":
            self._case = self._with_zone(request)
            return "The zone is a draft, and does not guard this run. Save it for the next."
        if request.do == "save":
            return self._save(request)
        raise InputError("on a rig, the console only watches and stops")

    def _in_simulation(self, playground: Playground, request: _Request) -> Callable[[], str | None]:
        calls: dict[str, Callable[[], str | None]] = {
            "pause": playground.pause,
            "resume": playground.resume,
            "step": playground.step,
            "reset": playground.restart,
            "change": lambda: playground.change(request.keys),
            "fault": lambda: playground.inject(request.keys),
            "worker": playground.send_worker,
            "zone": lambda: playground.restart(self._with_zone(request)),
            "save": lambda: self._save(request),
        }
        return calls[request.do]

    @property
    def _run(self) -> WatchedRun:
        if self._monitor.run is None:
            raise InputError("it is still starting")
        return self._monitor.run

    def _with_zone(self, request: _Request) -> Case:
        camera = self._run.nominal.mounts.get(request.name)
        if not isinstance(camera, ZoneCamera):
            raise InputError("a zone is drawn on a zone camera's picture")
        return draft.with_zone(self.case, camera, request.pixels, request.kind)

    def _save(self, request: _Request) -> str:
        as_run = self.playground.scenario if self.playground else self._run.scenario
        return f"Saved as {draft.save(self.case, as_run, request.name, self._folder)}"
