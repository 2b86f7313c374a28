"""Pictures for people, from the cameras whose pixels an `ideal` sensor never takes."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from cranelab.core.camera import SpreaderCamera
from cranelab.core.errors import MachineError
from cranelab.core.signals import Frame, Health, Observation
from cranelab.core.units import Pixels
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec, true_mount
from cranelab.sim.realise.yard import scene_with_masts
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth

_WIDTH_PX = 480


class Viewfinder:
    """Without OpenGL it draws nothing."""

    def __init__(
        self, scenario: Scenario, choice: RendererChoice, resources: ExitStack, *, previews: bool
    ) -> None:
        """With `previews`, it can also draw every camera's view before its first frame."""
        config, self._cameras = scenario.perception, dict[str, SimCamera]()
        every = nominal_config(scenario).mounts.values()
        self._ideal = {
            mount.name
            for mount in every
            if (config.holes if isinstance(mount, SpreaderCamera) else config.people) == "ideal"
        }
        mounts = [mount for mount in every if previews or mount.name in self._ideal]
        if not mounts:
            return
        try:
            renderer = resources.enter_context(Renderer(scene_with_masts(scenario), choice))
        except MachineError:
            return
        for mount in mounts:
            small = replace(mount, lens=mount.lens.scaled(min(_WIDTH_PX / mount.lens.width_px, 1)))
            spec = sensor_spec(scenario, mount.role)
            self._cameras[mount.name] = SimCamera(
                true_mount(scenario, small), spec, renderer, scenario.seed
            )

    def preview(self, name: str, truth: Truth) -> Pixels | None:
        return self._cameras[name].picture(truth) if name in self._cameras else None

    def frame(self, seen: Observation, truth_at: Callable[[float], Truth]) -> Frame | None:
        camera, covered = self._cameras.get(seen.camera), seen.health is Health.BLIND
        if camera is None or seen.camera not in self._ideal or seen.health is Health.FROZEN:
            return None
        image = camera.picture(truth_at(seen.captured_s), covered)
        return Frame(captured_s=seen.captured_s, image=image)
