"""Draws the yard through a pinhole, as linear light."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.units import Floats
from cranelab.sim.render.context import open_context
from cranelab.sim.render.edges import smooth_edges
from cranelab.sim.render.lighting import Lighting, lighting
from cranelab.sim.render.painter import Painter
from cranelab.sim.render.view import View
from cranelab.sim.scene import RendererChoice, Scene
from cranelab.sim.truth import Truth

if TYPE_CHECKING:
    from moderngl import Framebuffer

Light = NDArray[np.uint16]  # height × width × 4: R, G, B, and a channel of no meaning outside


@dataclass(slots=True)
class _Order:
    size_px: tuple[int, int]
    view: View
    truth: Truth
    light: Light | None = None


class Renderer:
    """Use it as a context manager."""

    def __init__(self, scene: Scene, choice: RendererChoice = "auto") -> None:
        self._gl = open_context(choice)
        self.scene, self._lit = scene, lru_cache(maxsize=2)(partial(lighting, scene))
        self._resources = ExitStack()
        self._targets: dict[tuple[int, int], Framebuffer] = {}
        self._orders: deque[_Order] = deque()
        with self._gl:
            self.name: str = self._gl.info["GL_RENDERER"]
            self._painter = Painter(self._gl, scene)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._gl:
            self._gl.finish()
            self._painter.close()
            self._resources.close()

    def lighting(self, truth: Truth) -> Lighting:
        return self._lit(self.scene.air(truth))

    def order(
        self, truth: Truth, pinhole: Lens, to_world: Floats, near_m: float = 0.04
    ) -> Callable[[], Light]:
        """Start a view, and return what collects it. OpenGL draws in the meantime."""
        view = View(pinhole, self.scene.yard.from_world @ to_world, near_m)
        order = _Order((pinhole.width_px, pinhole.height_px), view, truth)
        self._orders.append(order)
        if len(self._orders) == 1:
            with self._gl:  # leaving it flushes the commands, which sets Mesa's threads going
                self._start(order)
        return partial(self._collect, order)

    def _start(self, order: _Order) -> None:
        if order.size_px not in self._targets:
            colour = self._gl.texture(order.size_px, 4, dtype="nu2")
            depth = self._gl.depth_renderbuffer(order.size_px)
            self._targets[order.size_px] = self._gl.framebuffer(colour, depth)
            for resource in (colour, depth, self._targets[order.size_px]):
                self._resources.callback(resource.release)
        self._targets[order.size_px].use()
        if (workers := len(order.truth.workers)) > self.scene.workers:  # one has appeared
            self.scene = replace(self.scene, workers=workers)
            self._painter.close()
            self._painter = Painter(self._gl, self.scene)
        self._painter.paint(order.view, order.truth, self.lighting(order.truth))

    def _collect(self, wanted: _Order) -> Light:
        # Only one is ever under way, because reading any back waits for all.
        while wanted.light is None:
            order = self._orders.popleft()
            order.light = np.empty((*order.size_px[::-1], 4), np.uint16)
            with self._gl:
                self._targets[order.size_px].read_into(order.light, components=4, dtype="nu2")
                if self._orders:
                    self._start(self._orders[0])
            smooth_edges(order.light)
        return wanted.light
