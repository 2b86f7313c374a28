import math
from dataclasses import replace

import pytest

from cranelab.core.containers import SIZES
from cranelab.core.job import Landing, Leg
from cranelab.core.pose import Pose
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Command, Lock, Phase, Status, Telemetry, Tick
from cranelab.results.event_log import MAX_EVENTS
from cranelab.results.scorer import Scorer
from cranelab.sim.truth import Touch, Truth

JOB = Landing(
    container=SIZES["40ft"],
    slot_m=(0, 0),
    top_m=5.0,
    neighbours_top_m=5.0,
    gross_kg=4000,
    clearance_m=0.4,
)
AT_REST = Telemetry(
    measured_s=0.0,
    position=(0, 0, 0),
    speed=(0, 0, 0),
    rope_length_m=12,
    payout_mps=0,
    rope_load_n=1e5,
    tilt_rad=(0, 0),
    wind_mps=0.0,
    landed_pins=(False,) * 4,
    locks=(Lock.OPEN,) * 4,
)


def touch(off_m=0.0, skew_rad=0.0, on_target=True):
    return Touch(
        time_s=7.0,
        what="the spreader touched " + ("the target" if on_target else "a neighbour"),
        on_target=on_target,
        spreader=Pose.level((off_m, 0.0, JOB.top_m), skew_rad),
        descent_mps=0.2,
        swing_m=0.004,
    )


def step(phase, height_m=0.0, *touches, reason="", speed_mps=0.0, overrides=()):
    return (
        Status(
            phase=Phase(phase),
            cause=Reason.of(Code.RECORDED, text=reason) if reason else None,
            overrides=overrides,
        ),
        height_m,
        touches,
        speed_mps,
    )


def score(*steps, job=JOB):
    scorer = Scorer([Leg(job, None)])
    for now_s, (status, height_m, touches, speed_mps) in enumerate(steps):
        tick = Tick(
            now_s=now_s,
            telemetry=replace(AT_REST, speed=(speed_mps, 0, 0)),
            observations=(),
            command=Command(until_s=now_s),
            status=status,
        )
        truth = Truth(
            time_s=now_s,
            spreader=Pose((0, 0, job.top_m + height_m)),
            target=Pose((0, 0, job.top_m)),
            trolley=Pose((0, 0, 20)),
            touches=touches,
        )
        scorer.observe(tick, truth)
    return scorer


LAND = step("land", 0.3)
GOOD, WIDE = step("land", 0, touch(0.024)), step("land", 0, touch(0.026))
NEIGHBOUR = touch(on_target=False)
FAULT = step("fault", 2, reason="the twistlocks did not all lock")
BLIND = step("hold", 1.0, reason="blind")
DONE = step("done", 0.3)

CASES = {
    "inside tolerance": ("landed", [LAND, GOOD, step("done", 0.3)]),
    "outside tolerance": ("missed", [LAND, WIDE]),
    "pins close before the feet bear": ("landed", [LAND, step("lock"), step("lock", 0, touch())]),
    "waiting at a safe height, with a reason": ("held", [BLIND] * 2),
    "only just waiting": ("timeout", [BLIND]),
    "waiting too low": ("timeout", [step("hold", 0.8, reason="blind")] * 2),
    "high up, with no reason": ("timeout", [step("align", 3)] * 2),
    "a fault": ("fault", [FAULT]),
    "a neighbour, while landing": ("collision", [LAND, step("land", 0, NEIGHBOUR)]),
    "the target, uncommitted": ("collision", [step("descend", 0.3), step("land", 0, touch())]),
    "collision before fault": ("collision", [step("align", 0, NEIGHBOUR), FAULT]),
    "collision before landed": ("collision", [LAND, GOOD, step("lift", 0.1, NEIGHBOUR)]),
    "missed before fault": ("missed", [LAND, WIDE, FAULT]),
    "a second try that misses": ("missed", [LAND, GOOD, BLIND, LAND, WIDE]),
    "striking it after the move": ("collision", [LAND, GOOD, DONE, step("done", 0.1, touch())]),
    "fault before landed": ("fault", [LAND, GOOD, FAULT]),
    "missed before held": ("missed", [LAND, WIDE, BLIND]),
    "a second try does not undo a miss": ("missed", [LAND, WIDE, BLIND, LAND, GOOD]),
    "scraping on the way out": ("missed", [LAND, WIDE, step("hold"), step("hold", 0.05, touch())]),
    "striking it after leaving": ("collision", [LAND, GOOD, BLIND, step("hold", 0.1, touch())]),
}


@pytest.mark.parametrize(("outcome", "steps"), CASES.values(), ids=CASES)
def test_the_outcome_is_the_first_that_applies(outcome, steps):
    assert score(*steps).verdict()[0] == outcome


def test_no_mishap_hides_another():
    scorer = score(LAND, WIDE, FAULT, step("fault", 0, NEIGHBOUR))
    assert list(scorer.mishaps()) == ["collision", "missed", "fault"]
    assert "26.0 mm off at the worst twistlock; then a fault: the" in scorer.mishaps()["missed"]
    assert score(LAND, GOOD, BLIND, LAND, WIDE).metrics()["corner_error_mm"] == pytest.approx(26)


def set_down(*steps):
    """Each step is a phase, the load's height, and how far off it touches, if it does."""
    scorer = Scorer([Leg(replace(JOB, carrying=True), None)])
    for now_s, (phase, height_m, *offs_m) in enumerate(steps):
        roof = Pose((0, 0, JOB.top_m + height_m + JOB.container.height_m))
        scorer.observe(
            Tick(
                now_s=now_s,
                telemetry=AT_REST,
                observations=(),
                command=Command(until_s=now_s),
                status=Status(phase=Phase(phase)),
            ),
            Truth(
                time_s=now_s,
                spreader=roof,
                target=roof,
                trolley=Pose((0, 0, 20)),
                underside=Pose((0, 0, JOB.top_m + height_m)),
                base=Pose((0, 0, JOB.top_m)),
                touches=tuple(replace(touch(off_m), by_load=True) for off_m in offs_m),
            ),
        )
    return scorer.verdict()[0]


def test_a_load_that_was_lifted_again_is_judged_again():
    first = (("land", 0.3), ("land", 0, 0.01))
    assert set_down(*first, ("hold", 0.02), ("hold", 0, 0.04)) == "landed"
    assert set_down(*first, ("hold", 1), ("land", 0.3), ("land", 0, 0.04)) == "missed"
    assert set_down(*first, ("hold", 1), ("hold", 0, 0.01)) == "collision"


def test_a_safe_height_is_counted_from_the_highest_neighbour():
    assert score(BLIND, job=replace(JOB, neighbours_top_m=7.6)).verdict()[0] == "timeout"


def test_skew_counts_at_the_corners():
    metrics = score(LAND, step("land", 0, touch(skew_rad=0.001))).metrics()
    assert metrics["corner_error_mm"] == pytest.approx(math.hypot(2.259, 11.985) / 2, rel=1e-6)


def test_metrics_are_taken_at_first_contact():
    later = replace(touch(0.001), time_s=9.0, descent_mps=0.01)
    done = step("done", 0.3)
    metrics = score(LAND, GOOD, step("lock", 0, later), done, done).metrics()
    assert metrics["corner_error_mm"] == pytest.approx(24)
    assert (metrics["time_s"], metrics["touchdown_speed_mps"]) == (7.0, 0.2)
    assert (metrics["residual_sway_mm"], metrics["pick_time_s"]) == (4.0, 3)


def test_a_metric_without_a_value_is_null():
    assert score(BLIND).metrics()["corner_error_mm"] is None
    assert score().metrics()["lowest_height_m"] is None
    assert score(LAND, step("land", 0, touch(math.nan))).metrics()["corner_error_mm"] is None


def test_attempts_and_interventions_are_counted():
    limited = step("align", 2, overrides=("limit", "blind"))
    scorer = score(limited, limited, LAND, LAND, BLIND, LAND)
    assert (scorer.metrics()["attempts"], scorer.metrics()["supervisor_interventions"]) == (2, 2)
    assert scorer.overrides == {"limit": 2, "blind": 2}


def test_a_fault_ends_the_run_only_once_the_drives_have_stopped():
    assert not score(step("fault", 2, speed_mps=0.2)).ended
    assert score(step("fault", 2, speed_mps=0.2), FAULT).ended


def test_a_full_event_list_says_so_and_still_takes_the_touchdown():
    events = score(*[BLIND, LAND] * MAX_EVENTS, GOOD).events
    assert len(events) == MAX_EVENTS + 2
    assert (events[-2].kind, events[-1].detail) == ("truncated", "touchdown")
