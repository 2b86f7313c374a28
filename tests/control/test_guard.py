import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.safety.guard import Guard
from cranelab.core.signals import Command, GuardState, Health, Observation, Person
from cranelab.core.zones import Zone
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_guard import guard_spec
from tests.control.bench import JOB, SPEC, TICK_S, telemetry

GUARD = guard_spec(load_scenario("pick", ["perception.people=ideal"]))
END_M = JOB.container.half_extent_m[1]
DANGER_Y_M, WARNING_Y_M = END_M + GUARD.danger_m(SPEC.axes), END_M + GUARD.warning_m(SPEC.axes)
CLEAR, WARNING, DANGER, BLIND, STARTING = GuardState


def person(x_m, y_m, probability=0.98):
    return Person(
        position_m=(x_m, y_m, 0.0), sigma_m=0.15, box_px=(0, 0, 9, 9), probability=probability
    )


def walking(*legs):
    """Through (time, x, y) points. It is seen only between the first and the last."""
    times_s, x_m, y_m = zip(*legs, strict=True)
    return lambda now_s: (
        [person(np.interp(now_s, times_s, x_m), np.interp(now_s, times_s, y_m))]
        * (times_s[0] <= now_s <= times_s[-1])
    )


class Watch:
    """Both cameras at 5 Hz, in turn, 0.14 s late."""

    def __init__(self, *people, spec=GUARD, alter=lambda view: view, **drives):
        self.guard, self.people, self.alter = (
            Guard(spec, SPEC, JOB, DEFAULT_PARAMS),
            people,
            alter,
        )
        self.drives, self.ticks = drives, 0
        self.last = Command(until_s=0.0, x_mps=drives.get("speed", (0,))[0])

    def until(self, end_s):
        """The states that it went through."""
        states = []
        while (now_s := self.ticks * TICK_S) < end_s:
            captured_s, views = now_s - 0.14, []
            if self.ticks % 5 == 0:
                seen = tuple(one for who in self.people for one in who(captured_s))
                name = GUARD.cameras[self.ticks // 5 % 2].name
                view = Observation(
                    camera=name, captured_s=captured_s, health=Health.OK, people=seen
                )
                views = list(filter(None, [self.alter(view)]))
            self.limits, self.status = self.guard.step(
                now_s, telemetry(**self.drives), views, self.last
            )
            states += [self.status.state] * (states[-1:] != [self.status.state])
            self.ticks += 1
        return states


def test_nothing_moves_until_the_zones_have_been_seen_clear():
    watch = Watch()
    assert watch.until(GUARD.clear_s) == [STARTING]
    assert watch.limits.speeds == (0, 0, 0, 0)
    assert watch.until(3) == [STARTING, CLEAR]


def test_a_walk_in_and_out_slows_stops_and_frees_it_after_the_set_time():
    watch = Watch(walking((3, 0, 17), (8, 0, 9), (13, 0, 17)))
    enters_s, leaves_s = 3 + (17 - DANGER_Y_M) / 1.6, 8 + (DANGER_Y_M - 9) / 1.6
    assert watch.until(enters_s + 0.1) == [STARTING, CLEAR, WARNING, DANGER]
    assert watch.until(leaves_s + GUARD.clear_s - 0.1) == [DANGER]
    assert watch.until(20) == [DANGER, WARNING, CLEAR]


def test_a_person_who_vanishes_inside_is_there_until_seen_to_leave():
    watch = Watch(walking((3, 0, 17), (8, 0, 9)), walking((60, 0.5, 9), (66, 0, 17)))
    assert watch.until(59)[-1] is DANGER
    assert watch.status.cause.code == "person_vanished"
    assert watch.until(72)[-1] is CLEAR


def test_a_passer_by_does_not_stand_in_for_one_who_vanished():
    watch = Watch(walking((3, 0, 17), (8, 0, 9)), walking((15, -12, 9.5), (30, 12, 9.5)))
    assert watch.until(60) == [STARTING, CLEAR, WARNING, DANGER]


def test_nor_does_a_second_box_on_a_passer_by_or_a_stray_pair_of_hits():
    falls, passes = walking((3, 0, 17), (8, 0, 9)), walking((9, -12, 10.5), (24, 12, 10.5))
    double, stray = walking((16, -0.8, 10.8), (17, 0.8, 10.8)), walking((9.5, 5, 13), (9.7, 5, 13))
    assert Watch(falls, passes, double, stray).until(40) == [STARTING, CLEAR, WARNING, DANGER]


def test_nor_does_someone_who_came_in_while_the_cameras_were_blind():
    def covered(view):
        return replace(view, health=Health.BLIND, people=()) if 15 < view.captured_s < 19 else view

    falls, visits = walking((3, 0, 17), (8, 0, 7)), walking((19, -5, 10.5), (24, -5, 18))
    assert Watch(falls, visits, alter=covered).until(40)[-1] is DANGER
    walks_on = walking((8, 0, 17), (13, 0, 9), (19, -5, 10.5), (24, -5, 18))
    assert Watch(walks_on, alter=covered).until(40)[-1] is CLEAR


@pytest.mark.parametrize(("at_s", "x_m", "covered_s"), [(10, 0, 0), (25, 14, 22)])
def test_nor_does_someone_who_first_shows_outside_the_zones(at_s, x_m, covered_s):
    def covered(view):
        hidden = view.camera == "zone-b" and 8 < view.captured_s < 8 + covered_s
        return replace(view, health=Health.BLIND, people=()) if hidden else view

    falls, other = walking((3, 0, 17), (8, 0, 9)), walking((at_s, x_m, 16.5), (at_s + 3, x_m, 20))
    assert Watch(falls, other, alter=covered).until(45)[-1] is DANGER


def test_two_people_who_are_each_seen_by_one_camera_are_not_taken_for_one():
    def one_each(view):
        own = (one for one in view.people if (one.position_m[0] > 1) == (view.camera == "zone-b"))
        return replace(view, people=tuple(own))

    falls, leaves = walking((3, 0, 9), (25, 0, 9)), walking((5, 2, 9), (11, 2, 18), (30, 2, 18))
    assert Watch(falls, leaves, alter=one_each).until(40)[-1] is DANGER


def test_the_weakest_sightings_cannot_lead_a_person_out():
    def drifting(now_s):
        return [replace(one, probability=0.17) for one in walking((8, 0, 9), (15, 0, 19))(now_s)]

    assert Watch(walking((3, 0, 17), (8, 0, 9)), drifting).until(30)[-1] is DANGER


def test_a_doubtful_shape_that_stays_is_a_person_and_a_glimpse_is_not_for_ever():
    assert Watch(lambda now_s: [person(0, 8, probability=0.35)]).until(9) == [STARTING, DANGER]
    assert Watch(walking((5, 3, 9), (5.2, 3, 9))).until(12) == [STARTING, CLEAR, DANGER, CLEAR]


def test_a_companion_who_leaves_does_not_take_the_other_along():
    falls, leaves = ((3, 0, 17), (8, 0, 9)), ((3, 1, 17), (8, 1, 9), (10, 1, 9), (15, 1, 17))
    assert Watch(walking(*falls), walking(*leaves)).until(40)[-1] is DANGER


def test_a_walker_hidden_for_two_seconds_is_picked_up_again():
    watch = Watch(walking((3, -12, 9), (10, -2, 9)), walking((12, 1, 9), (20, 12, 9)))
    assert watch.until(30)[-1] is CLEAR


def test_one_stray_hit_or_many_weak_ones_stop_nothing():
    def weak(now_s):
        return [person(3, 9, probability=0.23)]

    assert Watch(walking((5, 0, 9), (5.09, 0, 9)), weak).until(10) == [STARTING, CLEAR]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(-1.4, 1.4))
def test_noisy_patchy_sightings_stop_it_in_time_and_leave_no_ghost(seed, bearing_rad):
    rng, out_m = (
        np.random.default_rng(seed),
        (12 * math.sin(bearing_rad), 12 * math.cos(bearing_rad)),
    )
    far = (out_m[0], END_M + out_m[1])
    true = walking((3, *far), (10, 0, END_M + 0.8), (17, *far))

    def noisy(now_s):
        seen = [one for one in true(now_s) if rng.random() < 0.7]
        return [person(*rng.normal(one.position_m[:2], 0.25)) for one in seen]

    watch = Watch(noisy)
    assert watch.until(10 - (6 - 0.8) / 1.6 + GUARD.reaction_s)[-1] is DANGER
    assert watch.until(25)[-1] is CLEAR


SAID = {Health.UNPROVEN: "no sign of life", Health.MOVED: "off its calibrated view"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda view: None, "no fresh frames"),
        (lambda view: replace(view, captured_s=view.captured_s - 0.6), "no fresh frames"),
        (lambda view: replace(view, captured_s=view.captured_s + 100), "no fresh frames"),
        (lambda view: replace(view, captured_s=math.nan), "no fresh frames"),
        *((lambda view, h=h: replace(view, health=h), SAID.get(h, h)) for h in list(Health)[1:]),
    ],
)
def test_one_bad_camera_means_not_clear(fault, words):
    watch = Watch()
    watch.until(4)
    watch.alter = lambda view: fault(view) if view.camera == "zone-b" else view
    assert watch.until(4 + GUARD.max_frame_age_s) == [CLEAR, BLIND]
    assert "zone-b" in watch.status.reason
    assert words in watch.status.reason
    assert watch.until(8) == [BLIND]
    watch.alter = lambda view: view
    assert watch.until(8 + GUARD.clear_s - 0.1) == [BLIND]
    assert watch.until(11) == [BLIND, CLEAR]


def test_the_danger_zone_grows_with_speed_and_follows_the_load():
    stands = walking((0, 0, DANGER_Y_M + 1), (99, 0, DANGER_Y_M + 1))
    assert Watch(stands).until(5)[-1] is WARNING
    assert Watch(stands, speed=(0.5, 0, 0)).until(5)[-1] is DANGER
    assert Watch(stands, position=(0, 1.5, 0)).until(5)[-1] is DANGER
    assert Watch(stands, position=(0, -1.5, 0)).until(5)[-1] is CLEAR


@pytest.mark.parametrize(("kind", "state"), [("danger", DANGER), ("warning", WARNING)])
def test_a_fixed_zone_acts_however_far_the_load_is(kind, state):
    spec = replace(GUARD, zones=(Zone(kind=kind, polygon_m=((20, 0), (24, 0), (22, 4))),))
    assert Watch(walking((0, 22, 1), (9, 22, 1)), spec=spec).until(5)[-1] is state
    assert Watch(walking((0, 20, 3), (9, 20, 3)), spec=spec).until(5)[-1] is CLEAR


def test_a_warning_brings_the_limit_down_from_the_speed_that_it_has():
    watch = Watch(walking((4, 0, WARNING_Y_M - 0.3), (99, 0, WARNING_Y_M - 0.3)), speed=(0.4, 0, 0))
    assert watch.until(5.5)[-1] is WARNING
    assert watch.limits.speeds[0] == pytest.approx((0.4 + 0.25) / 2)
    watch.until(10)
    assert watch.limits.speeds[0] == pytest.approx(0.25)


def test_no_landing_is_begun_with_someone_about_to_come_in():
    watch = Watch(walking((3, 0, 17.5), (6, 0, 13), (20, 0, 13)))
    watch.until(5.8)
    assert watch.limits.against_landing
    watch.until(10)
    assert not watch.limits.against_landing


def test_the_reason_names_the_zone_that_the_person_is_in():
    square_m = ((20, 20), (24, 20), (24, 24), (20, 24))
    zones = (Zone(kind="warning", polygon_m=square_m), Zone(kind="danger", polygon_m=square_m))
    watch = Watch(lambda now_s: [person(22, 22)], spec=replace(GUARD, zones=zones))
    watch.until(1)
    half_x_m, half_y_m = JOB.container.half_extent_m
    distance_m = pytest.approx(math.hypot(22 - half_x_m, 22 - half_y_m))
    assert watch.status.cause.figures == {"zone": "zones.1", "distance_m": distance_m}
