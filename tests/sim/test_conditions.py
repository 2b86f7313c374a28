"""Rain, fouled holes, and what is wrong with the camera itself."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

from cranelab.core.camera import Lens
from cranelab.perception.holes.plane_projection import PlaneProjection
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim import rain
from cranelab.sim.realise.yard import true_scene
from tests.sim.yards import hovering, picture, scenario


def grey(*overrides):
    case = scenario("cameras.spreader.size_px=[320, 240]", *overrides, seed=2)
    return picture(case, hovering(true_scene(case), 0.6)).mean(axis=2)


def marshall_palmer_per_m4(diameter_m, rain_mmph):
    return 8e6 * math.exp(-4100 * rain_mmph**-0.21 * diameter_m)


def test_the_haze_is_twice_the_drops_cross_section():
    expected = quad(lambda d: 2 * math.pi * d**2 / 4 * marshall_palmer_per_m4(d, 25), 0, 0.02)[0]
    assert rain.extinction_per_m(25) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("exposure_s", [1e-5, 0.004])
def test_drops_hide_the_share_of_the_view_that_their_cross_section_gives(exposure_s):
    lens, rng, shares = Lens.centred(320, 240, 70), np.random.default_rng(1), []
    for _ in range(60):
        light = np.zeros((240, 320, 4), np.uint16)
        sideways = np.array((1.0, 0.0, 0.0))
        rain.add_drops(
            light,
            lens,
            rain_mmph=25,
            down=sideways,
            clear_m=1.0,
            exposure_s=exposure_s,
            glow_counts=np.full(3, 60_000.0),
            rng=rng,
        )
        shares.append(light[:, 60:, 0].mean() / 60_000)
    per_m = quad(lambda d: math.pi * d**2 / 4 * marshall_palmer_per_m4(d, 25), 0.001, 0.02)[0]
    assert np.mean(shares) == pytest.approx(per_m * (1.0 - 0.08), rel=0.15)


@pytest.mark.parametrize("filling", ["water", "debris"])
def test_a_filling_changes_the_inside_of_the_holes_and_nothing_else(filling):
    change = np.abs(grey(f"yard.{filling}_in_holes=1") - grey())
    camera = spreader_cameras(scenario("cameras.spreader.size_px=[320, 240]"))[0]
    x, y = (
        PlaneProjection(camera, 0.6, (0, 0))
        .to_pixels(np.array([(2.259 / 2, 11.985 / 2)]))[0]
        .astype(int)
    )
    assert change[y - 8 : y + 8, x - 5 : x + 5].mean() > 5
    assert (change > 3).mean() < 0.03


@pytest.mark.parametrize("fault", ["blur_px=2", "lens_dirt=1", "glare=1"])
def test_each_fault_of_the_lens_costs_detail(fault):
    clean, faulty = (
        np.abs(np.diff(image, axis=1)) for image in (grey(), grey(f"cameras.spreader.{fault}"))
    )
    assert (faulty > 8).mean() < 0.85 * (clean > 8).mean()


def test_drops_spoil_patches_and_leave_the_rest_sharp():
    change = np.abs(grey("cameras.spreader.lens_drops=20") - grey())
    assert 0.01 < (change > 12).mean() < 0.15


def test_compression_leaves_its_blocks():
    steps = np.abs(np.diff(grey("cameras.spreader.jpeg_quality=10"), axis=1))
    assert steps[:, 7::8].mean() > 1.5 * steps[:, 3::8].mean()


def test_worn_paint_is_rougher_than_new():
    new, worn = (np.abs(np.diff(grey(f"yard.wear={wear}"), axis=1)).mean() for wear in (0, 1))
    assert worn > 1.2 * new
