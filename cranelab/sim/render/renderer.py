"""Draws the yard through a pinhole, as linear light."""

import itertools
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Pixels
from cranelab.sim.fog import extinction_per_m
from cranelab.sim.render import shadows, textures
from cranelab.sim.render.context import open_context, program
from cranelab.sim.render.edges import smooth_edges
from cranelab.sim.render.lighting import lighting
from cranelab.sim.render.mesh import LAYOUT, Material
from cranelab.sim.render.pieces import Carrier, Piece, block_m, pieces, placements, stacks_m
from cranelab.sim.render.view import View, moved
from cranelab.sim.scene import RendererChoice, Scene
from cranelab.sim.truth import Pose, Truth

if TYPE_CHECKING:
    from moderngl import Framebuffer, Texture, VertexArray

_FULL_SCALE = 65535


class Renderer:
    """Use it as a context manager. All inside is in the frame of the block of containers."""

    def __init__(self, scene: Scene, choice: RendererChoice = "auto") -> None:
        self._gl = open_context(choice)
        self._scene, self.lighting = scene, lighting(scene)
        self._resources = ExitStack()
        self._targets: dict[tuple[int, int], Framebuffer] = {}
        yard = scene.yard
        self._to_block = np.linalg.inv(Pose.level((*yard.offset_m, 0), yard.skew_rad).matrix)
        self._stacks_m, self._spreader_m = stacks_m(yard), shadows.spreader_boxes_m(scene)
        self._pieces = pieces(scene)
        self._bounds_m = np.array([piece.bounds_m for piece in self._pieces])
        self._carriers = np.array([piece.carrier for piece in self._pieces])
        self._steady_uniforms = self._light_uniforms()
        rng = stream(scene.seed, "textures")
        with self._gl:
            self.name: str = self._gl.info["GL_RENDERER"]
            self._textures = [self._upload(textures.grime(rng)), self._upload(textures.atlas(rng))]
            self._arrays = [self._load(piece) for piece in self._pieces]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._gl:
            self._resources.close()

    @property
    def lux_per_count(self) -> float:
        """A count in `draw`'s answer, as the light that a white surface would need to give it."""
        return self.lighting.brightest_lux / _FULL_SCALE

    def draw(
        self, truth: Truth, pinhole: Lens, to_world: Floats, near_m: float = 0.04
    ) -> NDArray[np.uint16]:
        """Height × width × 4 counts: R, G, B, and a channel of no meaning to the caller."""
        view = View(pinhole, self._to_block @ to_world, near_m)
        light = np.empty((pinhole.height_px, pinhole.width_px, 4), np.uint16)
        with self._gl:
            target = self._target((pinhole.width_px, pinhole.height_px))
            target.use()
            target.clear(*self._steady_uniforms["airlight"], 0.0)
            for unit, texture in enumerate(self._textures):
                texture.use(unit)
            self._draw_pieces(view, placements(truth, self._to_block), 1 / pinhole.focal_px[0])
            target.read_into(light, components=4, dtype="nu2")
        smooth_edges(light)
        return light

    def _draw_pieces(self, view: View, to_block: Floats, pixel_rad: float) -> None:
        gl, toward_source = self._gl, self.lighting.toward_source
        bounds_m = moved(self._bounds_m, to_block[self._carriers])
        shown = np.flatnonzero(view.shows(bounds_m))
        lit_m = view.crop(bounds_m[shown])
        to_spreader = np.linalg.inv(to_block[Carrier.SPREADER])
        from_spreader = to_spreader[:3, :3] @ toward_source
        stack_counts, stack_slabs = shadows.casters(self._stacks_m, lit_m, toward_source)
        counts, slabs = shadows.casters(self._spreader_m, moved(lit_m, to_spreader), from_spreader)
        uniforms = self._steady_uniforms | {
            "to_clip": view.to_clip.T.ravel(),
            "to_spreader": to_spreader.T.ravel(),
            "eye": view.eye_m,
            "pixel_rad": pixel_rad,
            "spreader_per_ray": shadows.per_ray(from_spreader),
        }
        matrices = np.ascontiguousarray(to_block.transpose(0, 2, 1), np.float32)
        gl.front_face = "cw"  # rows are drawn top first, which mirrors the picture
        gl.blend_func = gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE
        for material, rows in itertools.groupby(
            enumerate(shown), lambda row: self._pieces[row[1]].material
        ):
            is_decal, shader = material is Material.DECAL, program(gl, material)
            gl.enable_only(gl.DEPTH_TEST | gl.CULL_FACE | gl.BLEND * is_decal)
            gl.fbo.depth_mask = not is_decal
            members: dict[str, Any] = {name: shader[name] for name in shader}
            for name in uniforms.keys() & members.keys():
                members[name].value = uniforms[name]
            for row, index in rows:
                members["to_block"].write(matrices[self._carriers[index]])
                members["stack_count"].value = stack_counts[row]
                members["stack_slabs"].write(stack_slabs[row])
                members["spreader_count"].value = counts[row]
                members["spreader_slabs"].write(slabs[row])
                self._arrays[index].render()
        gl.fbo.depth_mask = True

    def _light_uniforms(self) -> dict[str, Any]:
        light, (low_m, high_m) = self.lighting, block_m(self._scene.yard)[:, :2]
        return {
            "grime": 0,
            "atlas": 1,
            "toward_source": light.toward_source,
            "block_per_ray": shadows.per_ray(light.toward_source),
            "source_light": light.source_lux / light.brightest_lux,
            "source_reach_m": light.source_reach_m,
            "sky_light": light.sky_lux / light.brightest_lux,
            "airlight": light.airlight_lux / light.brightest_lux,
            "extinction_per_m": extinction_per_m(self._scene.visibility_m),
            "spreader_half_m": self._scene.yard.size.half_extent_m,
            "block_m": (*(low_m + high_m) / 2, *(high_m - low_m) / 2),
        }

    def _keep(self, resource: Any) -> Any:
        self._resources.callback(resource.release)
        return resource

    def _upload(self, image: Pixels) -> "Texture":
        height_px, width_px, channels = np.atleast_3d(image).shape
        texture = self._keep(self._gl.texture((width_px, height_px), channels, image))
        texture.build_mipmaps()
        # Blending two levels would cost Mesa twice as much, and the lens blurs the difference.
        texture.filter = self._gl.LINEAR_MIPMAP_NEAREST, self._gl.LINEAR
        return texture

    def _load(self, piece: Piece) -> "VertexArray":
        corners = np.arange(0, len(piece.vertices), 4)[:, None] + (0, 1, 2, 0, 2, 3)
        layout = " ".join(f"{length}f" for length in LAYOUT.values())
        array = self._gl.vertex_array(
            program(self._gl, piece.material),
            [(self._keep(self._gl.buffer(piece.vertices)), layout, *LAYOUT)],
            index_buffer=self._keep(self._gl.buffer(corners.astype(np.int32))),
            skip_errors=True,  # a material's program drops the attributes that it does not use
        )
        return self._keep(array)

    def _target(self, size_px: tuple[int, int]) -> "Framebuffer":
        if size_px not in self._targets:
            colour = self._keep(self._gl.texture(size_px, 4, dtype="nu2"))
            depth = self._keep(self._gl.depth_renderbuffer(size_px))
            self._targets[size_px] = self._keep(self._gl.framebuffer(colour, depth))
        return self._targets[size_px]
