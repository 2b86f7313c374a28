import cv2
import numpy as np
import pytest

from cranelab.core.camera import Lens
from cranelab.sim.optics import ELECTRONS_PER_LUX_S, FULL_WELL_E, Flow, Optics, SensorSpec

LENS = Lens.centred(320, 240, 70, (-0.12, 0.02))
SPEC = SensorSpec(max_exposure_s=0.01, read_noise_e=6.8)
MIDDLE = np.s_[100:140, 140:180]


def optics(spec=SPEC):
    return Optics(LENS, spec, np.random.default_rng(1))


def flat(counts=10_000):
    return np.full((240, 320, 4), counts, np.uint16)


def linear(image):
    srgb = image / 255
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("spot_px", [(160, 120), (30, 25), (290, 200)])
def test_a_spot_lands_where_opencv_distorts_it_to(spot_px):
    camera, light = optics(), flat(3000)
    x, y = spot_px
    light[y - 2 : y + 3, x - 2 : x + 3] = 12_000
    ray = np.linalg.inv(camera.pinhole.matrix) @ (x, y, 1.0)
    wanted_px = cv2.projectPoints(
        ray, np.zeros(3), np.zeros(3), LENS.matrix, np.array(LENS.distortion)
    )[0][0, 0]
    spot = np.clip(linear(camera.develop(light, 1.0, 0.0, Flow())[..., 1]) - 0.22, 0, None)
    moments = cv2.moments(spot)
    assert np.divide((moments["m10"], moments["m01"]), moments["m00"]) == pytest.approx(
        wanted_px, abs=0.15
    )


@pytest.mark.parametrize("scene_lux", [10, 300, 80_000])
def test_auto_exposure_brings_any_light_to_middle_grey(scene_lux):
    image = optics().develop(flat(), scene_lux / 10_000, 0.0, Flow())
    assert linear(image[MIDDLE]).mean() == pytest.approx(SPEC.middle_grey, rel=0.02)


def test_auto_exposure_takes_a_moment_to_follow_a_change():
    camera = optics()
    camera.develop(flat(5000), 1.0, 0.0, Flow())
    greys = [
        linear(camera.develop(flat(15_000), 1.0, frame / 15, Flow())[MIDDLE]).mean()
        for frame in range(1, 30)
    ]
    assert greys[0] == pytest.approx(3 * SPEC.middle_grey, rel=0.02)
    assert greys[-1] == pytest.approx(SPEC.middle_grey, rel=0.02)


@pytest.mark.parametrize(("scene_lux", "read_noise_e"), [(4, 6.8), (4, 25), (25, 6.8)])
def test_noise_is_shot_noise_and_read_noise_as_in_emva_1288(scene_lux, read_noise_e):
    camera = optics(SensorSpec(max_exposure_s=0.01, read_noise_e=read_noise_e))
    first, second = (
        linear(camera.develop(flat(), scene_lux / 10_000, 0.0, Flow())[MIDDLE]) for _ in range(2)
    )
    electrons = 4100 * scene_lux * 0.9 / (4 * 2**2) * 5.86**2 * 0.77 * 0.01
    expected = electrons / np.hypot(electrons**0.5, read_noise_e)
    assert first.mean() / (np.std(first - second) / 2**0.5) == pytest.approx(expected, rel=0.07)


def test_motion_smears_an_edge_over_speed_times_exposure():
    light = flat(3000)
    light[:, 160:] = 9000
    lux_per_count = 0.9 * FULL_WELL_E / (ELECTRONS_PER_LUX_S * 0.01) * SPEC.middle_grey / 6000
    spreads_px2 = []
    for speed_pxps in (0.0, 1200.0):
        image = optics().develop(light, lux_per_count, 0.0, Flow(shift_pxps=(speed_pxps, 0.0)))
        slope = np.diff(linear(image[80:160, 150:171]).mean(axis=(0, 2)))
        spreads_px2.append(np.average((np.arange(20) - 9) ** 2, weights=slope))
    # An even smear of length L has a variance of L² / 12.
    magnified = LENS.focal_px[0] / optics().pinhole.focal_px[0]
    assert (12 * (spreads_px2[1] - spreads_px2[0])) ** 0.5 == pytest.approx(12 * magnified, rel=0.1)
