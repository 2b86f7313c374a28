"""A spreader posed by hand above a rendered yard."""

import numpy as np

from cranelab.core.pose import Pose
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.truth import Truth

SQUARE = ("start.offset_m=[0, 0]", "start.skew_deg=0")


def scenario(*overrides, seed=1):
    return load_scenario("pick", [*SQUARE, *overrides], seed=seed)


def hovering(scene, height_m, off_m=(0.0, 0.0), heading_rad=0.0, **motion):
    target = scene.yard.pose(scene.yard.target)
    x_m, y_m, top_m = np.add(target.position_m, (*off_m, 0)).tolist()
    return Truth(
        time_s=0.0,
        spreader=Pose.level((x_m, y_m, top_m + height_m), heading_rad),
        target=target,
        trolley=Pose((x_m, y_m, scene.trolley_height_m)),
        **motion,
    )


def picture(case, truth, camera=0, covered=False):
    with Renderer(true_scene(case), "mesa") as renderer:
        mount = spreader_cameras(case)[camera]
        return SimCamera(mount, sensor_spec(case), renderer, case.seed).picture(truth, covered)
