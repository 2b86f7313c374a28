import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from cranelab.core.camera import Lens
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.render.lighting import lighting as lighting_in
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.truth import Air
from tests.sim.yards import hovering, scenario

PINHOLE = Lens.centred(320, 240, 60)
HOLE_M = np.array((2.259 / 2, 11.985 / 2, 2 * 2.591))  # ISO 668, on the second tier


def looking_down(eye_m):
    to_world = np.diag((1.0, -1.0, -1.0, 1.0))
    to_world[:3, 3] = eye_m
    return to_world


def lighting(scene):
    return lighting_in(scene, Air(visibility_m=scene.visibility_m, light=scene.light))


def lux(scene, truth, eye_m, pinhole=PINHOLE):
    with Renderer(scene, "mesa") as renderer:
        return (
            renderer.order(truth, pinhole, looking_down(eye_m))()[..., :3]
            * renderer.lighting(truth).lux_per_count
        )


def opencv_pixels(points_m, eye_m, pinhole=PINHOLE):
    seen_m = (np.atleast_2d(points_m) - eye_m) * (1.0, -1.0, -1.0)
    return cv2.projectPoints(seen_m, np.zeros(3), np.zeros(3), pinhole.matrix, None)[0][:, 0]


def overcast():
    """Fog so deep overhead that no beam is left, and so thin here that it hides nothing."""
    return true_scene(scenario("weather.light=dusk", "weather.visibility_m=150"))


def hollow(light, around_px):
    """The dark patch at a pixel: its centroid, width and height."""
    grey = light.mean(axis=2)
    x, y = np.round(around_px).astype(int)
    _, labels, stats, centroids = cv2.connectedComponentsWithStats(
        (grey < 1.4 * grey[y, x]).astype(np.uint8)
    )
    return centroids[labels[y, x]], *stats[labels[y, x], 2:4]


def test_the_aperture_is_drawn_at_its_iso_place_and_size():
    scene, eye_m = overcast(), HOLE_M + (0, 0, 0.5)
    centre_px, width_px, length_px = hollow(
        lux(scene, hovering(scene, 5), eye_m), PINHOLE.centre_px
    )
    # From straight above, the narrowest view is at the bottom of the plate.
    metres_per_px = (0.5 + 0.0285) / PINHOLE.focal_px[0]
    assert centre_px == pytest.approx(opencv_pixels(HOLE_M, eye_m)[0], abs=0.5)
    assert width_px * metres_per_px == pytest.approx(0.0635, abs=0.004)
    assert length_px * metres_per_px == pytest.approx(0.1245, abs=0.004)


def test_a_hole_has_depth_so_its_wall_narrows_it_from_the_side():
    scene, eye_m = overcast(), HOLE_M + (0.25, 0, 0.5)
    pinhole = Lens.centred(640, 480, 80)
    at_px = opencv_pixels(HOLE_M + (0.005, 0, 0), eye_m, pinhole)[0]
    _, width_px, _ = hollow(lux(scene, hovering(scene, 5), eye_m, pinhole), at_px)
    # The near lip is 6 mm down, and the far wall ends 28.5 mm down.
    near, far = (0.25 - 0.03175) / 0.506, (0.25 + 0.03175) / 0.5285
    assert width_px == pytest.approx((far - near) * pinhole.focal_px[0], abs=2)


@pytest.mark.parametrize("pixel", [(160, 120), (20, 225)])
def test_fog_follows_koschmieder_along_the_ray(pixel):
    # Under 20 m no beam gets through, so both scenes are lit alike and only the air differs.
    thin, thick = (true_scene(scenario(f"weather.visibility_m={metres}")) for metres in (20, 10))
    eye_m, pinhole = np.array((0.0, 0.0, HOLE_M[2] + 1.5)), PINHOLE
    airlight = lighting(thin).airlight_lux
    contrasts = [
        (lux(scene, hovering(scene, 8), eye_m)[pixel[::-1]] - airlight).sum()
        for scene in (thin, thick)
    ]
    ray_m = 1.52 * math.hypot(1, math.dist(pixel, pinhole.centre_px) / pinhole.focal_px[0])
    assert contrasts[1] / contrasts[0] == pytest.approx(
        0.05 ** (ray_m * (1 / 10 - 1 / 20)), rel=0.01
    )


def test_the_spreader_casts_its_shadow_away_from_the_sun():
    scene = true_scene(scenario(seed=4))
    light = lighting(scene)
    away_m = -light.toward_source[:2] / light.toward_source[2]
    # Put the middle of its body, 2.5 m up, where its shadow falls on the middle of the roof.
    shading = hovering(scene, 2.0, -2.56 * away_m)
    absent = replace(shading, spreader=hovering(scene, 2.0, (0, 40)).spreader)
    eye_m, narrow = np.array((0.0, 0.0, HOLE_M[2] + 1)), Lens.centred(160, 160, 24)
    shaded, sunlit = (lux(scene, truth, eye_m, narrow).mean() for truth in (shading, absent))
    sky_share = (
        light.sky_lux.mean() / (light.sky_lux + light.source_lux * light.toward_source[2]).mean()
    )
    assert sky_share < 0.5
    assert shaded / sunlit == pytest.approx(sky_share, abs=0.08)


@pytest.mark.parametrize(
    ("light", "least", "most"), [("day", 15_000, 100_000), ("dusk", 100, 500), ("night", 80, 320)]
)
def test_level_ground_gets_a_usual_illuminance(light, least, most):
    for seed in range(20):
        lit = lighting(replace(true_scene(scenario(f"weather.light={light}")), seed=seed))
        assert least < (lit.sky_lux + lit.source_lux * lit.toward_source[2])[1] < most


def test_views_are_the_same_in_whatever_order_they_are_collected():
    scene = true_scene(scenario())
    truth, eyes_m = hovering(scene, 3), [HOLE_M + (0, 0, height_m) for height_m in (0.5, 1, 2)]
    with Renderer(scene, "mesa") as renderer:
        one_by_one = [renderer.order(truth, PINHOLE, looking_down(eye_m))() for eye_m in eyes_m]
        orders = [renderer.order(truth, PINHOLE, looking_down(eye_m)) for eye_m in eyes_m]
        backward = [collect() for collect in reversed(orders)]
    assert np.array_equal(one_by_one, backward[::-1])
    assert not np.array_equal(one_by_one[0], one_by_one[1])


def test_a_slanting_edge_is_smoothed_to_a_fraction_of_a_pixel():
    scene = true_scene(scenario("start.skew_deg=3", "yard.rows=1", "weather.visibility_m=0.5"))
    # In fog this thick all beyond the container is plain airlight, which leaves one clean edge.
    side_m = scene.yard.pose(scene.yard.target).to_world(np.array([(1.2145, 0.0, 0.0)]))[0]
    light = lux(scene, hovering(scene, 8), side_m + (-0.01, 0, 0.12), Lens.centred(320, 240, 90))
    rows = lighting(scene).airlight_lux.sum() - light[60:180, 150:200].sum(axis=2)
    inside = (rows > 0.02 * rows.max()).sum(axis=1)
    edge_px = np.array(
        [
            count - 3 + row[count - 3 : count].sum() / row[count - 4]
            for row, count in zip(rows, inside, strict=True)
        ]
    )
    straight_px = np.polyval(np.polyfit(range(len(edge_px)), edge_px, 1), range(len(edge_px)))
    # Whole-pixel steps would give 0.29.
    assert np.std(edge_px - straight_px) < 0.15
