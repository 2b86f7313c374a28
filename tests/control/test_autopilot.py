"""The real autopilot on the simulated crane, with the ideal sensor."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.signals import Command, Phase, Speeds
from cranelab.runtime import Simulation
from cranelab.runtime.assembly import autopilot_for
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law
from cranelab.sim.ideal import IdealSensor
from cranelab.sim.rig import SimRig
from examples.broken.flipped_sign import FlippedSign

OUT_OF_LINE = "a camera is out of line"
HIGH_NEIGHBOURS = "yard.neighbour_tiers=[3, 3]"
LATENCY = "cameras.spreader.latency_ms"


@dataclass
class Run:
    result: object
    ticks: list
    heights_m: list  # true

    def entered_s(self, phase):
        return next(tick.now_s for tick in self.ticks if tick.status.phase is phase)


def scenario(*keys, seed=1):
    return load_scenario("pick", ["perception.holes=ideal", "timeout_s=60", *keys], seed=seed)


def simulate(*keys, seed=1, controller=None):
    ticks, heights_m = [], []
    with Simulation(scenario(*keys, seed=seed), controller=controller) as simulation:
        while not simulation.finished:
            heights_m.append(
                simulation.truth.spreader.position_m[2] - simulation.truth.target.position_m[2]
            )
            ticks.append(simulation.step())
        return Run(simulation.result(), ticks, heights_m)


def fault(text):
    return f"faults=[{{{text}}}]"


def assert_picked(run):
    assert (run.result.outcome, run.ticks[-1].status.phase) == ("landed", Phase.DONE)
    assert run.result.metrics["lifted_m"] > 0.25
    assert not run.result.supervisor_overrides


def assert_held(run, why):
    assert run.result.outcome == "held"
    assert why in run.result.reason
    assert min(run.heights_m) > TWISTLOCK_REACH_M
    assert not run.result.supervisor_overrides


@pytest.fixture(scope="module")
def calm():
    return simulate()


LANDS = {
    "8 m/s in fog": ["weather.wind_mps=8", "weather.visibility_m=30"],
    "250 ms of latency": [f"{LATENCY}=250"],
    "500 ms of latency": [f"{LATENCY}=500"],
    "5 Hz cameras": ["cameras.spreader.rate_hz=5"],
    "a quarter of the holes missed": ["perception.ideal.dropout=0.25"],
    "5 m of rope": ["crane.rope_length_m=5"],
    "30 m of rope": ["crane.rope_length_m=30"],
    "a swing of 8 degrees": ["start.sway_deg=[6, 5]"],
    "a 20ft box": ["yard.container=20ft"],
    "a 45ft box whose inner holes line up with the next bay's": [
        "yard={container: 45ft, bay_gap_m: 0.56}",
        "start.offset_m=[0, 0.76]",
    ],
    "between higher stacks": [HIGH_NEIGHBOURS],
    "from low down between higher stacks": [
        HIGH_NEIGHBOURS,
        "start={offset_m: [0.1, 0], height_m: 1, skew_deg: 0.5, sway_deg: [0.2, 0]}",
    ],
    "from too low to see the holes": ["start.height_m=0.3"],
    "a neighbour's hole is the nearer one": ["start.offset_m=[-1, 1]", "yard.row_gap_m=0.3"],
    "skew near the end of the drive's travel": ["start.skew_deg=-4.8"],
    "a short freeze": [fault("kind: camera_freeze, at_s: 5, for_s: 1")],
    "a long cover on the way down": [fault("kind: camera_cover, at_phase: descend, for_s: 6")],
    "a cover just after committing": [fault("kind: camera_cover, at_phase: land, for_s: 1")],
    "covered once it has landed": [fault("kind: camera_cover, at_phase: lock")],
    "a camera knocked by 1 degree": [fault("kind: camera_knock, camera: spreader-a, by_deg: 1")],
    "frozen during the lift": [fault("kind: camera_freeze, at_phase: lift")],
}
HOLDS = {
    "covered from a low start": ("is blind", ["start.height_m=0.4", fault("kind: camera_cover")]),
    "one camera frozen from the start": (
        "spreader-b is frozen",
        [fault("kind: camera_freeze, camera: spreader-b")],
    ),
    "frozen while aligning": ("is frozen", [fault("kind: camera_freeze, at_s: 6")]),
    "one camera covered on the way down": (
        "spreader-a is blind",
        [fault("kind: camera_cover, camera: spreader-a, at_phase: descend")],
    ),
    "covered as it commits between higher stacks": (
        "is blind",
        [HIGH_NEIGHBOURS, fault("kind: camera_cover, at_phase: land")],
    ),
    "frames 800 ms late": ("arrive too late", [f"{LATENCY}=800"]),
    "frames 2 s late": ("no fresh frames", [f"{LATENCY}=2000"]),
    "a camera knocked by 3.5 degrees": (
        "spreader-a is out of line",
        [fault("kind: camera_knock, camera: spreader-a, by_deg: 3.5, at_s: 4")],
    ),
    "a camera knocked as it commits": (
        OUT_OF_LINE,
        [fault("kind: camera_knock, camera: spreader-b, by_deg: -3, at_phase: land")],
    ),
    "a camera knocked before the move": (
        OUT_OF_LINE,
        [fault("kind: camera_knock, camera: spreader-a, by_deg: 3.5")],
    ),
    "a camera knocked while it was covered": (
        OUT_OF_LINE,
        [
            "faults=[{kind: camera_cover, at_s: 5, for_s: 3},"
            " {kind: camera_knock, camera: spreader-a, by_deg: 3.5, at_s: 6}]"
        ],
    ),
    "thick fog": ("not in sight", ["weather.visibility_m=1"]),
    "15 m/s across an empty box": (
        "wind",
        ["weather={wind_mps: 15, wind_from_deg: 90}", "yard.cargo_kg=0"],
    ),
    "22 m/s": ("wind", ["weather.wind_mps=22"]),
    "skew beyond the drive's travel": ("turned further", ["start.skew_deg=7"]),
}


@pytest.mark.parametrize("title", LANDS)
def test_it_lands(title):
    assert_picked(simulate(*LANDS[title]))


@pytest.mark.parametrize("title", HOLDS)
def test_it_holds_clear_of_the_target(title):
    why, keys = HOLDS[title]
    assert_held(simulate("timeout_s=30", *keys), why)


def test_in_calm_air_it_is_quick_accurate_and_quiet(calm):
    assert_picked(calm)
    assert calm.result.metrics["corner_error_mm"] <= 12
    assert calm.result.metrics["time_s"] <= 20
    landing = [tick.command.x_mps for tick in calm.ticks if tick.status.phase is Phase.LAND]
    assert np.std(landing) < 0.02


@pytest.mark.parametrize("before_s", [2.0, 1.5, 1.2, 1.05, 0.95, 0.85, 0.5])
def test_covered_in_the_last_seconds_it_holds_or_arrives_within_a_second(calm, before_s):
    pairs = zip(calm.ticks, calm.heights_m, strict=True)
    arrives_s = next(tick.now_s for tick, height_m in pairs if height_m <= TWISTLOCK_REACH_M)
    covered_s = arrives_s - before_s
    run = simulate(f"timeout_s={arrives_s + 7}", fault(f"kind: camera_cover, at_s: {covered_s}"))
    if before_s > 1 or run.result.outcome == "held":
        assert before_s > 0.9
        assert_held(run, "is blind")
    else:
        assert run.result.outcome == "landed"


def test_it_lands_with_cameras_that_are_biased_and_too_sure_of_themselves(monkeypatch):
    poll = IdealSensor.poll

    def biased(view):
        sign = 1 if view.camera == "spreader-a" else -1
        bias_m = 0.003 * math.sin(0.3 * view.captured_s), 0.004 * sign
        holes = tuple(
            replace(
                hole,
                position_m=tuple(np.add(hole.position_m, bias_m).tolist()),
                covariance_m2=np.divide(hole.covariance_m2, 3).tolist(),
            )
            for hole in view.holes
        )
        return replace(view, holes=holes)

    monkeypatch.setattr(IdealSensor, "poll", lambda *args: list(map(biased, poll(*args))))
    run = simulate()
    assert_picked(run)
    assert run.result.metrics["attempts"] == 1


@pytest.mark.parametrize(
    ("spoil", "for_s"),
    [
        (lambda drives: None, 0.02),
        (lambda drives: replace(drives, measured_s=drives.measured_s - 0.2), 0.5),
        (lambda drives: replace(drives, position=(math.nan, 0, 0)), 3),
        (lambda drives: replace(drives, rope_length_m=0.0), 0.1),
    ],
    ids=["missing", "stale", "not a number", "no rope"],
)
def test_bad_telemetry_stops_it_and_it_lands_afterwards(calm, monkeypatch, spoil, for_s):
    read, from_s = SimRig.read, calm.entered_s(Phase.DESCEND) + 0.69

    def is_bad(now_s):
        return from_s <= now_s < from_s + for_s

    monkeypatch.setattr(
        SimRig, "read", lambda rig: spoil(read(rig)) if is_bad(rig.now_s) else read(rig)
    )
    run = simulate()
    during = {
        (replace(t.command, until_s=0), t.status.cause.code) for t in run.ticks if is_bad(t.now_s)
    }
    assert during == {(Command(until_s=0), "no_telemetry")}
    assert_picked(run)


class Breaks:
    """The usual controller, until its time is up."""

    def __init__(self, after_s, answer):
        self._inner, self._left_s, self._answer = law(scenario().controller), after_s, answer

    def reset(self, spec):
        self._inner.reset(spec)

    def step(self, estimate, goal, applied, dt_s):
        self._left_s -= dt_s
        return (
            self._inner.step(estimate, goal, applied, dt_s) if self._left_s > 0 else self._answer()
        )


def steered_s(run, phase):
    return run.entered_s(phase) - run.entered_s(Phase.ALIGN)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda: Speeds(math.nan), "not finite"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "TypeError"),
        (lambda: (0.0, 0.0), "TypeError"),
    ],
    ids=["not a number", "raises", "returns nothing", "two speeds"],
)
def test_a_controller_that_fails_low_down_breaks_off_the_landing_and_stops(calm, answer, why):
    run = simulate(controller=Breaks(steered_s(calm, Phase.LAND) + 0.1, answer))
    assert run.result.outcome == "fault"
    assert why in run.result.reason
    assert min(run.heights_m) > TWISTLOCK_REACH_M
    assert 0.42 < run.heights_m[-1] < 0.8
    assert not any(
        any(tick.command.speeds) for tick in run.ticks if tick.status.phase is Phase.HOLD
    )


def test_a_controller_that_fails_too_late_to_stop_is_set_down_and_left_unlocked(calm):
    run = simulate(controller=Breaks(steered_s(calm, Phase.LOCK) - 0.8, lambda: 1 / 0))
    assert run.result.outcome == "fault"
    assert run.result.metrics["corner_error_mm"] <= 12
    assert {tick.command.lock for tick in run.ticks} == {"keep"}


@pytest.mark.parametrize("keys", [[], [HIGH_NEIGHBOURS]], ids=["in the open", "between stacks"])
def test_a_controller_that_goes_wild_low_down_touches_nothing(keys):
    wild = Breaks(steered_s(simulate(*keys), Phase.LAND) - 1, lambda: Speeds(50, -50, 50))
    run = simulate("timeout_s=40", *keys, controller=wild)
    assert run.result.outcome == "fault"
    assert "drove the crane away" in run.result.reason
    assert min(run.heights_m) > TWISTLOCK_REACH_M
    assert run.result.supervisor_overrides["speed, acceleration or travel limit"]


def test_a_controller_that_pumps_the_swing_has_failed():
    run = simulate("start={height_m: 3, sway_deg: [3.5, -2]}", controller=FlippedSign())
    assert run.result.outcome == "fault"
    assert "made the swing grow" in run.result.reason
    assert run.ticks[-1].now_s < 15


def test_plain_pid_truly_takes_the_crane_away_in_a_large_swing():
    keys = ("start.sway_deg=[3.5, -2]", "controller=pid", "timeout_s=5")
    assert "drove the crane away" in simulate(*keys).result.reason
    unchecked = simulate(*keys, "supervisor=observe")
    assert math.dist(unchecked.ticks[-1].telemetry.position[:2], (0.4, -0.25)) > 1.5


def test_a_gust_that_only_the_anemometer_has_shown_breaks_off_the_landing(calm):
    gust = f"kind: gust, peak_mps: 14, for_s: 2.5, at_s: {calm.entered_s(Phase.LAND)}"
    run = simulate("weather.wind_from_deg=90", fault(gust))
    assert_picked(run)
    assert run.result.metrics["attempts"] > 1


def test_the_same_inputs_give_the_same_commands(calm):
    keys = scenario()
    autopilot = autopilot_for(keys)
    replayed = [
        autopilot.step(tick.now_s, tick.telemetry, tick.observations) for tick in calm.ticks
    ]
    assert replayed == [(tick.command, tick.status) for tick in calm.ticks]
