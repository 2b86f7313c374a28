import cv2
import numpy as np
import pytest

from cranelab.core.signals import Frame, Health
from cranelab.perception.frames import as_grey
from cranelab.perception.health import Parallax, health
from cranelab.perception.holes.measurer import RimFitMeasurer
from cranelab.perception.holes.sensor import CameraSensor
from cranelab.perception.registry import load_detector
from cranelab.scenarios.layout import first_landing
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.overlays import with_clock
from cranelab.sim.realise.yard import true_scene
from tests.control.bench import telemetry
from tests.sim.yards import hovering, picture, scenario


def grey(*overrides, covered=False):
    case = scenario(*overrides)
    return as_grey(picture(case, hovering(true_scene(case), 3), covered=covered))


@pytest.mark.parametrize("weather", ["light=day", "light=night", "visibility_m=12"])
def test_the_yard_is_healthy_and_a_cover_is_blind(weather):
    assert health(grey(f"weather.{weather}"), None) is Health.OK
    assert health(grey(f"weather.{weather}", covered=True), None) is Health.BLIND


@pytest.mark.parametrize(("mean", "noise"), [(0, 0), (255, 0), (110, 30)])
def test_black_white_and_plain_noise_are_blind(mean, noise):
    image = np.random.default_rng(1).normal(mean, noise, (480, 640)).clip(0, 255).astype(np.uint8)
    assert health(image, image) is Health.BLIND


def test_only_an_exact_repeat_is_frozen():
    image = grey()
    next_one = image.copy()
    next_one[::2, ::2] ^= 1
    assert health(image.copy(), image) is Health.FROZEN
    assert health(next_one, image) is Health.OK


def test_a_picture_that_stands_while_the_hoist_moves_is_frozen_though_it_never_repeats():
    rng = np.random.default_rng(0)
    roof = cv2.resize(rng.integers(60, 190, (24, 32), np.uint8), (640, 480))

    def frozen(zoomed):
        parallax = Parallax()
        for range_m in np.arange(2.0, 1.8, -0.015):
            zoom = cv2.getRotationMatrix2D((320, 240), 0, 2 / range_m if zoomed else 1)
            picture = cv2.warpAffine(roof, zoom, (640, 480)) + rng.integers(
                0, 3, roof.shape, np.uint8
            )
            yield parallax.is_frozen(picture, range_m, (0.0, 0.0))

    assert (any(frozen(zoomed=True)), list(frozen(zoomed=False)).index(True)) == (False, 6)


@pytest.mark.parametrize(("range_m", "trolley_m"), [(1.8, (0, 0)), (2.0, (0.12, -0.12))])
def test_a_drawn_clock_does_not_hide_a_picture_that_stands_as_the_crane_moves(range_m, trolley_m):
    roof = cv2.resize(np.random.default_rng(0).integers(60, 190, (24, 32), np.uint8), (640, 480))
    parallax = Parallax()
    assert not parallax.is_frozen(with_clock(roof, 0.0), 2.0, (0, 0))
    assert parallax.is_frozen(with_clock(roof, 71.23), range_m, trolley_m)


@pytest.mark.parametrize(("visibility_m", "state"), [(1, Health.BLIND), (5000, Health.FROZEN)])
def test_a_picture_that_stands_is_called_frozen_only_if_it_showed_the_roofs(visibility_m, state):
    case = scenario(f"weather.visibility_m={visibility_m}")
    spec, job = crane_spec(case), first_landing(case)
    image = picture(case, hovering(true_scene(case), 3))

    class Standing:
        def latest(self, now_s):
            return Frame(captured_s=now_s, image=image ^ np.uint8(round(now_s) % 2))

    cameras = {mount.name: Standing() for mount in spec.cameras}
    sensor = CameraSensor(cameras, lambda _: RimFitMeasurer(load_detector("lbp"), 1.0), spec, job)
    rope_m = spec.feet_height_m(0, 0) - job.top_m - 3
    views = [
        sensor.poll(now_s, telemetry(measured_s=now_s, rope_length_m=rope_m + now_s / 2))[0]
        for now_s in (0.0, 1.0)
    ]
    assert [view.health for view in views] == [Health.OK, state]
