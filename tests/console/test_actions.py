"""The page's requests, against a session that runs on a thread of its own."""

import asyncio
import json
import threading
from contextlib import contextmanager

import pytest

from cranelab.console.actions import Actions
from cranelab.core.errors import InputError
from cranelab.runtime import draft
from cranelab.runtime.monitor import Monitor
from cranelab.runtime.playground import Playground
from cranelab.scenarios.case import Case

GUARDED = ["perception={holes: ideal, people: ideal}"]
ZONE_M = [[-2, 8], [2, 8], [2, 11]]


@contextmanager
def paused_session(folder, scenario="pick"):
    case, monitor, over = Case.load(scenario, GUARDED), Monitor(), threading.Event()
    playground = Playground(case, monitor, "mesa")
    actions = Actions(monitor, case, playground, folder)
    loop = threading.Thread(target=playground.play, kwargs={"paused": True, "until": over.is_set})
    loop.start()
    try:
        yield monitor, lambda do, **rest: asyncio.run(actions.do(json.dumps({"do": do} | rest)))
    finally:
        over.set()
        loop.join()


def test_a_worker_walks_the_placed_route_and_a_zone_is_refused_added_and_removed(tmp_path):
    with paused_session(tmp_path) as (monitor, do):
        with pytest.raises(InputError, match="goes through"):
            do("route", points=[[0, 9], [0, 0]])
        do("route", points=[[-5, 12], [5, 9]])
        assert do("worker").startswith("At the next step")
        do("step"), do("step")
        (worker,) = monitor.run.now.truth.workers
        # The block is turned and shifted from the world by ten times this.
        assert worker.pose.position_m[:2] == pytest.approx((-5, 12), abs=0.05)

        with pytest.raises(InputError, match=r"^the zone: the cameras cannot watch"):
            do("zone", points=[[0, -40], [4, -40], [4, -44]])
        do("zone", points=ZONE_M)
        assert len(monitor.run.scenario.zones) == 1
        do("remove_zone", index=0)
        assert monitor.run.scenario.zones == ()
        with pytest.raises(InputError, match=r"there is no zones\.0"):
            do("remove_zone", index=0)


def test_the_guard_stays_on_without_the_zone_that_turned_it_on():
    case = Case.load("pick", [f"zones=[{{polygon_m: {ZONE_M}}}]"])
    assert draft.without_zone(case, 0).resolve().is_guarded
