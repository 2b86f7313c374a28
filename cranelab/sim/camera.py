"""Simulated cameras: the renderer behind a lens and a sensor."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cranelab.core.camera import SpreaderCamera, ZoneCamera, mounting
from cranelab.core.pose import Pose
from cranelab.core.seeds import stream
from cranelab.core.signals import Frame
from cranelab.core.units import Floats, Pixels
from cranelab.sim.optics import Flow, Optics, SensorSpec
from cranelab.sim.rain import add_drops
from cranelab.sim.render.lighting import Lighting
from cranelab.sim.render.renderer import Light, Renderer
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Air, Truth

_COVER_LEAKS = 0.002  # of the sky's light: a rag over the lens is not quite black
_FIXED_NEAR_M = 0.5
_CLEAR_DAY = Air(visibility_m=20_000.0, light="day")
_AS_NEW = SensorSpec(max_exposure_s=0.01, read_noise_e=0.0)


class SimCamera:
    """It keeps its auto-exposure from one picture to the next, so ask for them in time order."""

    def __init__(
        self, mount: SpreaderCamera | ZoneCamera, spec: SensorSpec, renderer: Renderer, seed: int
    ) -> None:
        self._lens, self._mounting = mount.lens, mounting(mount)
        self._is_fixed = isinstance(mount, ZoneCamera)
        self._renderer = renderer
        self._optics = Optics(mount.lens, spec, stream(seed, f"noise {mount.name}"))
        self._rain_rng = stream(seed, f"rain {mount.name}")
        self._reference_rng = stream(seed, f"reference {mount.name}")

    def picture(self, truth: Truth, covered: bool = False, knock_rad: float = 0.0) -> Pixels:
        return self.expose(truth, covered, knock_rad)()

    def reference_picture(self, truth: Truth) -> Pixels:
        """A fixed camera's view as it was calibrated: on a clear day, through a clean window."""
        truth = replace(truth, air=_CLEAR_DAY, workers=())
        optics = Optics(self._lens, _AS_NEW, self._reference_rng)
        light = self._renderer.order(truth, optics.pinhole, self._mounting, _FIXED_NEAR_M)()
        return optics.develop(light, self._renderer.lighting(truth).lux_per_count, 0.0, Flow())

    def expose(self, truth: Truth, covered: bool, knock_rad: float = 0.0) -> Callable[[], Pixels]:
        """Start a picture, and return what develops it."""
        renderer, to_world, flow, near_m = self._renderer, self._mounting, Flow(), _FIXED_NEAR_M
        if knock_rad:
            half_rad = knock_rad / 2
            to_world = (
                to_world @ Pose((0, 0, 0), (0, math.sin(half_rad), 0, math.cos(half_rad))).matrix
            )
        if not self._is_fixed:
            to_world = truth.spreader.matrix @ to_world
            flow, near_m = self._flow(truth, to_world), 0.04
        pinhole = self._optics.pinhole
        lighting = renderer.lighting(truth)
        cover = partial(self._under_cover, lighting)
        light = cover if covered else renderer.order(truth, pinhole, to_world, near_m)

        def develop() -> Pixels:
            seen = light()
            rain = partial(
                self._rain, seen, truth, to_world, 0.0 if covered else renderer.scene.rain_mmph
            )
            return self._optics.develop(seen, lighting.lux_per_count, truth.time_s, flow, rain)

        return develop

    def _rain(
        self, light: Light, truth: Truth, to_world: Floats, rain_mmph: float, exposure_s: float
    ) -> None:
        if rain_mmph:
            lighting = self._renderer.lighting(truth)
            add_drops(
                light,
                self._optics.pinhole,
                rain_mmph=rain_mmph,
                down=-to_world[2, :3],
                clear_m=to_world[2, 3] - (0 if self._is_fixed else truth.approach[1].position_m[2]),
                exposure_s=exposure_s,
                glow_counts=(0.7 * lighting.sky_lux + 0.3 * lighting.source_lux)
                / lighting.lux_per_count,
                rng=self._rain_rng,
            )

    def _under_cover(self, lighting: Lighting) -> Light:
        leak = _COVER_LEAKS * lighting.sky_lux.mean() / lighting.lux_per_count
        return np.full((self._lens.height_px, self._lens.width_px, 4), leak, np.uint16)

    def _flow(self, truth: Truth, to_world: Floats) -> Flow:
        """Of the roofs at the target's level, which is where sharpness matters."""
        arm_m = to_world[:3, 3] - truth.spreader.position_m
        spin_radps = np.array(truth.spin_radps)
        velocity_mps = truth.velocity_mps + np.cross(spin_radps, arm_m)
        right_mps, down_mps, ahead_mps = (velocity_mps @ to_world[:3, :3]).tolist()
        pitch_radps, yaw_radps, _ = (spin_radps @ to_world[:3, :3]).tolist()
        range_m = max((truth.approach[1].position_m[2] - to_world[2, 3]) / to_world[2, 2], 0.1)
        focal_px = self._optics.pinhole.focal_px[0]
        return Flow(
            shift_pxps=(
                -focal_px * (right_mps / range_m + yaw_radps),
                -focal_px * (down_mps / range_m - pitch_radps),
            ),
            zoom_per_s=ahead_mps / range_m,
        )


class CameraFeed:
    """A `Camera`: frames at its shutter's rate and latency, with the shutter's faults."""

    def __init__(
        self, camera: SimCamera, shutter: Shutter, truth_at: Callable[[float], Truth]
    ) -> None:
        self._camera, self._shutter, self._truth_at = camera, shutter, truth_at
        self._frame: Frame | None = None
        self._under_way: dict[float, Callable[[], Pixels]] = {}

    def latest(self, now_s: float) -> Frame | None:
        faults, captured_s = self._shutter.faults, self._shutter.newest_capture_s(now_s)
        develop = None
        if captured_s is not None:
            develop = self._under_way.get(captured_s) or self._expose(captured_s)
        # The next frame is drawn during its latency, while this one is developed and searched.
        next_s = self._shutter.next_capture_s
        if next_s < now_s and next_s not in self._under_way:
            self._under_way = {next_s: self._expose(next_s)}
        if captured_s is not None and develop is not None:
            self._frame = faults.frame(
                captured_s, lambda _: Frame(captured_s=captured_s, image=develop())
            )
        return self._frame

    def _expose(self, captured_s: float) -> Callable[[], Pixels]:
        truth, active = self._truth_at(captured_s), self._shutter.faults.at(captured_s)
        if active.frozen:  # it is needed only if there is no earlier picture to repeat
            return partial(self._camera.picture, truth, active.covered, active.knock_rad)
        return self._camera.expose(truth, active.covered, active.knock_rad)
