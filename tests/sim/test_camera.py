import numpy as np
import pytest

from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.camera import CameraFeed, SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.shutter import Shutter, Timing
from tests.sim.yards import hovering, picture, scenario

SMALL = "cameras.spreader.size_px=[160, 160]"


def frames(fault=None, latency_s=0.08):
    case = scenario(SMALL)
    scene, shutter = (
        true_scene(case),
        Shutter("a", Timing(rate_hz=15, latency_s=latency_s, jitter_s=0.01), 1),
    )
    if fault:
        shutter.faults.inject(fault, 0.3, 0.7)
    arrived, now_s = {}, 0.0

    def truth_at(time_s):
        assert time_s <= now_s, "a camera cannot see the future"
        return hovering(scene, 2.0, (0.5 * time_s, 0))

    with Renderer(scene, "mesa") as renderer:
        camera = SimCamera(spreader_cameras(case)[0], sensor_spec(case), renderer, 1)
        feed = CameraFeed(camera, shutter, truth_at)
        for tick in range(51):
            now_s = 0.02 * tick
            if frame := feed.latest(now_s):
                arrived.setdefault(frame.captured_s, (now_s, frame.image))
    return arrived


@pytest.mark.parametrize("latency_s", [0.01, 0.08, 0.3])
def test_frames_come_at_their_rate_and_latency(latency_s):
    arrived = frames(latency_s=latency_s)
    assert np.diff(list(arrived)) == pytest.approx(1 / 15)
    ages_s = np.array([now_s - captured_s for captured_s, (now_s, _) in arrived.items()])
    assert len(ages_s) >= 9
    assert (ages_s >= latency_s - 0.01).all()
    assert (ages_s <= latency_s + 0.01 + 0.02).all()  # and the wait for the next tick


def test_a_frozen_camera_repeats_its_last_picture_under_new_stamps():
    arrived = frames("camera_freeze")
    stamps_s, images = list(arrived), [image for _, image in arrived.values()]
    repeats = [np.array_equal(images[index], images[index - 1]) for index in range(1, len(images))]
    assert repeats == [0.3 <= stamp_s < 0.7 for stamp_s in stamps_s[1:]]


def test_a_covered_camera_shows_nothing_of_the_yard():
    case = scenario(SMALL)
    scene = true_scene(case)
    here, there = (picture(case, hovering(scene, height_m), covered=True) for height_m in (0.5, 3))
    assert np.array_equal(here, there)


def test_a_swinging_camera_blurs_at_night_but_not_by_day():
    def sharpness_kept(light):
        case = scenario(f"weather.light={light}", "cameras.spreader.read_noise_e=0")
        scene = true_scene(case)
        still, moving = (
            np.abs(
                np.diff(
                    picture(case, hovering(scene, 1, velocity_mps=(speed_mps, 0, 0))).mean(axis=2),
                    axis=1,
                )
            )
            for speed_mps in (0.0, 1.5)
        )
        return np.quantile(moving, 0.999) / np.quantile(still, 0.999)

    assert sharpness_kept("day") > 0.95
    assert sharpness_kept("night") < 0.6
