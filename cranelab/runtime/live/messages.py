"""Between the main process and the one that commands the drives."""

from typing import NamedTuple

from cranelab.core.signals import Observation, Tick
from cranelab.hil.findings import Finding
from cranelab.scenarios import Scenario
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.rig import Rig
from cranelab.sim.truth import Truth


class Connect(NamedTuple):
    rig: Rig
    armed: bool
    with_outputs: bool
    spreader_weight_n: float
    load_kg: float  # of a container that hangs at the start


class Survey(NamedTuple):
    findings: list[Finding]
    positions: dict[str, float]  # of the real axes, in the crane's own coordinates
    job: dict[str, float]  # the PLC's, by the rig file's keys


class Go(NamedTuple):
    scenario: Scenario
    mission: Mission


class Began(NamedTuple):
    start_s: float  # the run's time 0, on the monotonic clock


class News(NamedTuple):
    """With nothing in it, it shows that the main process is alive."""

    observations: tuple[Observation, ...] = ()
    acknowledged: bool = False
    fault: str = ""
    ending: str = ""
    from_perception: bool = False


class Alive(NamedTuple):
    """In place of a `Beat`, from a control process that is at work after its last tick."""


class LinkHealth(NamedTuple):
    trouble: str
    round_trip_s: float | None


class Beat(NamedTuple):
    tick: Tick
    truth: Truth | None  # the twin's
    late_s: float  # from when the tick was due until its command was with the links
    links: dict[str, LinkHealth]


class Ended(NamedTuple):
    workers: list[tuple[str, str, float | None]]
    watchdog: Finding | None  # after a first motion
