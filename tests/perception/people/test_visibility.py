import cv2
import pytest

from cranelab.core.signals import Health
from cranelab.perception.health import health
from cranelab.perception.people.visibility import Visibility
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.survey import surveys
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import scene_with_masts
from cranelab.sim.render.renderer import Renderer
from tests.sim.yards import hovering, scenario


def view(*overrides):
    case = scenario("cameras.zone={}", *overrides, seed=4)
    scene, (mount, survey) = (
        scene_with_masts(case),
        next(iter(surveys(nominal_config(case)).items())),
    )
    with Renderer(scene, "mesa") as renderer:
        camera = SimCamera(mount, sensor_spec(case, mount.role), renderer, 1)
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


@pytest.mark.parametrize("people", ["hog", "ideal"])
@pytest.mark.parametrize(("visibility_m", "state"), [(10_000, Health.OK), (25, Health.OBSCURED)])
def test_a_camera_that_watches_only_roofs_notices_fog(people, visibility_m, state):
    poles = [f"{{at_m: [{x}, 19.6], aim_m: [{-0.118 * x}, 1.36]}}" for x in (11, -11)]
    poles.append("{at_m: [0, -14], height_m: 6.5, aim_m: [0, 20]}")
    overrides = [
        f"cameras.zone.poles=[{', '.join(poles)}]",
        f"perception={{holes: ideal, people: {people}}}",
        f"weather.visibility_m={visibility_m}",
        "yard.rows=7",
    ]
    with Simulation(load_scenario("pick", overrides)) as simulation:
        views = [view for _ in range(20) for view in simulation.step().observations]
    assert {view.health for view in views if view.camera == "zone-c"} == {state}
