"""A rendered zone camera against its own picture of a clear day, turned by known angles."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cranelab.core.camera import Lens, as_rows
from cranelab.perception.people.view import ViewCheck, view_checks
from cranelab.scenarios import load_scenario
from cranelab.scenarios.cameras import Pole
from cranelab.scenarios.nominal_guard import camera_on, zone_lens
from cranelab.sim.camera import SimCamera
from cranelab.sim.overlays import with_clock
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.crane import new_plant
from cranelab.sim.realise.yard import scene_with_masts
from cranelab.sim.render.renderer import Renderer

# Across the diagonal of a block that looks the same from both ends.
BLOCK = "yard={bays: 1, rows: 5, tier: 1, neighbour_tiers: [1, 1]}"
NIGHT_FOG = ("weather.light=night", "weather.visibility_m=70", "traffic.trucks=3")


@pytest.fixture(scope="module")
def yard():
    scenario = load_scenario("pick", [BLOCK, "start={}", *NIGHT_FOG], seed=5)
    poles = (Pole(at_m=(11.0 * by, 19.6 * by), aim_m=(-1.3 * by, 1.4 * by)) for by in (1, -1))
    mounts = [camera_on(*pair, zone_lens(scenario)) for pair in zip(poles, "ab", strict=True)]
    truth = new_plant(scenario).truth
    with Renderer(scene_with_masts(scenario), "mesa") as renderer:

        def camera(mount, turn_deg=(0, 0, 0)):
            turned = mount.rotation @ Rotation.from_rotvec(turn_deg, degrees=True).as_matrix()
            mount = replace(mount, rotation=as_rows(turned))
            return SimCamera(mount, sensor_spec(scenario, mount.role), renderer, 5)

        references = {one: [with_clock(camera(one).reference_picture(truth), 0)] for one in mounts}

        def picture(index=0, turn_deg=(0, 0, 0)):
            return with_clock(camera(mounts[index], turn_deg).picture(replace(truth, time_s=9)), 0)

        yield references, picture


@pytest.mark.parametrize("axis", np.eye(3), ids=["tilt", "pan", "roll"])
def test_a_turn_is_measured_in_another_light_and_past_1_degree_the_view_is_lost(yard, axis):
    references, picture = yard
    check = view_checks(references)["zone-a"]
    for turn_deg in (0.5, -1.4):
        measured_rad = check.turn_rad(picture(0, turn_deg * axis))
        assert math.degrees(measured_rad) == pytest.approx(abs(turn_deg), abs=0.15)
    held = [check.holds(picture(0, turn_deg * axis)) for turn_deg in (0, 0, 3, 0, -20)]
    assert held == [True, True, False, True, False]


def test_the_other_camera_is_not_taken_for_this_one(yard):
    references, picture = yard
    checks = view_checks(references)
    assert [checks["zone-a"].holds(picture(index)) for index in (0, 1)] == [True, False]
    assert [checks["zone-b"].holds(picture(index)) for index in (0, 1)] == [False, True]


def test_any_one_of_several_references_will_do(yard):
    references, picture = yard
    (mount, [own]), (_, [other]) = references.items()
    assert ViewCheck(mount.lens, [other[::-1], own]).holds(picture())


def test_text_and_privacy_masks_that_turn_with_the_camera_prove_nothing(yard):
    def overlaid(image):
        masks = [
            [(30, 90), (330, 110), (300, 330), (50, 290)],
            [(950, 100), (1240, 90), (1220, 300)],
        ]
        image = cv2.fillPoly(image.copy(), [np.array(mask) for mask in masks], (90, 90, 90))
        for line in range(4):
            at_px = (400, 200 + 70 * line)
            cv2.putText(image, "RTG 7, block C, north pole", at_px, 0, 1.1, (255,) * 3, 2)
        return image

    references, picture = yard
    (mount, [own]), _ = references.items()
    check = ViewCheck(mount.lens, [overlaid(own)])
    assert [check.holds(overlaid(picture(0, (0, deg, 0)))) for deg in (0, 20)] == [True, False]


def test_a_narrow_view_is_measured_too_and_a_blank_reference_is_no_use():
    lens = Lens.centred(640, 480, 25)
    scene = cv2.resize(np.random.default_rng(0).integers(40, 200, (120, 160), np.uint8), (640, 480))
    check, by_px = ViewCheck(lens, [scene]), 12
    assert check.turn_rad(np.roll(scene, by_px, 0)) == pytest.approx(by_px / lens.focal_px[0], 0.1)
    assert (check.is_usable, ViewCheck(lens, [scene * 0]).is_usable) == (True, False)
