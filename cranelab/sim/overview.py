"""The view of the yard in a report's video. Perception never sees it."""

import numpy as np

from cranelab.core.camera import Lens, looking_at
from cranelab.core.seeds import stream
from cranelab.core.units import Pixels
from cranelab.sim.optics import Flow, Optics, SensorSpec
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth


class OverviewCamera:
    """A view for people: from over the open ground, of the spreader and the target's end."""

    def __init__(self, scene: Scene, renderer: Renderer, size_px: tuple[int, int]) -> None:
        self._renderer = renderer
        grey = {"day": 0.28, "dusk": 0.14, "night": 0.08}[scene.light]  # so that night looks it
        spec = SensorSpec(max_exposure_s=0.1, read_noise_e=2.0, middle_grey=grey)
        lens = Lens.centred(*size_px, fov_deg=56)
        self._optics = Optics(lens, spec, stream(scene.seed, "noise overview"))
        yard = scene.yard
        half_y_m = yard.size.half_extent_m[1]
        above_m = max(yard.neighbours_top_m - yard.top_m, 0.0)
        load_m = yard.size.height_m * (yard.base is not None)
        eye_m = np.array(
            (5.2, half_y_m + 7.0, yard.top_m + 4.6 + 1.5 * above_m)
        ) + load_m * np.array((0.8, 1.2, 1))
        aim_m = np.array((0.0, half_y_m - 4.2, yard.top_m + 1.5 + load_m / 2))
        self._to_world = np.eye(4)
        self._to_world[:3] = np.column_stack((looking_at(aim_m, eye_m), eye_m))
        self._follows = yard.base is not None and not yard.starts_carried

    def picture(self, truth: Truth) -> Pixels:
        to_world = self._to_world.copy()
        to_world[:2, 3] += np.multiply(self._follows, truth.trolley.position_m[:2])
        light = self._renderer.order(truth, self._optics.pinhole, to_world, near_m=1.0)()
        lux_per_count = self._renderer.lighting(truth).lux_per_count
        return self._optics.develop(light, lux_per_count, truth.time_s, Flow())
