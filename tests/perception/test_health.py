import numpy as np
import pytest

from cranelab.core.signals import Health
from cranelab.perception.health import health
from cranelab.perception.lbp_detector import as_grey
from cranelab.scenarios import build
from tests.sim.yards import hovering, picture, scenario


def grey(*overrides, covered=False):
    case = scenario(*overrides)
    return as_grey(picture(case, hovering(build.scene(case), 3), covered=covered))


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
