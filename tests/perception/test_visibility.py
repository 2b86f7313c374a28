import cv2
import pytest

from cranelab.core.signals import Health
from cranelab.perception.health import health
from cranelab.perception.people.visibility import Visibility
from cranelab.scenarios import build, site
from cranelab.scenarios.survey import surveys
from cranelab.sim.camera import SimCamera
from cranelab.sim.render.renderer import Renderer
from tests.sim.yards import hovering, scenario


def view(*overrides):
    case = scenario("cameras.zone={}", *overrides, seed=4)
    scene, (mount, survey) = site.scene(case), next(iter(surveys(case).items()))
    with Renderer(scene, "mesa") as renderer:
        camera = SimCamera(mount, build.sensor_spec(case, mount.name), renderer, 1)
        return camera.picture(hovering(scene, 3)), Visibility(mount, survey.probes_m)


@pytest.mark.parametrize("light", ["day", "night"])
@pytest.mark.parametrize(("visibility_m", "reaches"), [(10_000, True), (80, True), (35, False)])
def test_fog_that_hides_the_far_edge_of_the_zone_is_noticed(light, visibility_m, reaches):
    image, visibility = view(f"weather={{light: {light}, visibility_m: {visibility_m}}}")
    assert visibility.reaches(image) == reaches


def test_a_half_covered_lens_is_noticed_though_the_rest_is_sharp():
    image, visibility = view()
    image[:, 640:] = 90
    assert health(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None) is Health.OK
    assert not visibility.reaches(image)
