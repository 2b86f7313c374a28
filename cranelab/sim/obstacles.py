"""What can hide a person from a zone camera, beside the stacks and the gantry."""

import numpy as np

from cranelab.core.sightlines import Obstacles, boxes_around
from cranelab.sim import spreader
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth


def passing(scene: Scene, truth: Truth) -> list[Obstacles]:
    """The spreader, the trucks and the poles."""
    blocks, from_world = spreader.blocks(scene.yard.size, scene.sheaves_m), scene.yard.from_world
    poles = [((x_m, y_m, z_m / 2), (0.1, 0.1, z_m / 2)) for x_m, y_m, z_m in scene.traffic.poles_m]
    return [
        Obstacles(np.linalg.inv(truth.spreader.matrix), boxes_around(one[:2] for one in blocks)),
        Obstacles(from_world, boxes_around(poles)),
        *(
            Obstacles(np.linalg.inv(truck.pose(truth.time_s).matrix) @ from_world, truck.boxes_m)
            for truck in scene.traffic.trucks
        ),
    ]
