"""A scene loaded into OpenGL, and the draw calls for one view of it."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Pixels
from cranelab.sim.figure import BONES, bones, build_of
from cranelab.sim.fog import extinction_per_m
from cranelab.sim.render import shadows, textures
from cranelab.sim.render.context import Shader, shader
from cranelab.sim.render.lighting import Lighting
from cranelab.sim.render.mesh import LAYOUT, Material
from cranelab.sim.render.pieces import Carrier, Piece, block_m, pieces, placements
from cranelab.sim.render.view import View, moved
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth

if TYPE_CHECKING:
    from moderngl import Context, Texture, VertexArray

_SMALL_M = 0.3
_UNBENT = np.tile(np.eye(4, dtype=np.float32), (BONES, 1)).tobytes()


class Painter:
    """All is in the frame of the block of containers. The context must be current."""

    def __init__(self, gl: "Context", scene: Scene) -> None:
        self._gl, self._resources, self._scene = gl, ExitStack(), scene
        self._builds = [build_of(scene.seed, index) for index in range(scene.workers)]
        self._stacks_m, self._spreader_m = scene.yard.stacks_m, shadows.spreader_boxes_m(scene)
        self._pieces = pieces(scene)
        self._bounds_m = np.array([piece.bounds_m for piece in self._pieces])
        self._carriers = np.array([piece.carrier for piece in self._pieces])
        self._flattened = np.array([piece.material is Material.SHADOW for piece in self._pieces])
        stacks = [(top.row, top.bay) for top in scene.yard.stack_tops]
        # A stack cannot shade its own faces, and a foot's shadow is missed only on a roof.
        self._own = np.array([[piece.stack == one for one in stacks] for piece in self._pieces])
        is_small = np.ptp(self._spreader_m, axis=1).max(axis=1) < _SMALL_M
        self._trifles = np.outer([piece.is_low for piece in self._pieces], is_small)
        self._workers = np.array([-1 if one.worker is None else one.worker for one in self._pieces])
        self._lighting: Lighting | None = None
        rng = stream(scene.seed, "textures")
        self._textures = [self._upload(textures.grime(rng)), self._upload(textures.atlas(rng))]
        self._arrays: dict[tuple[int, Shader], VertexArray] = {}

    def close(self) -> None:
        self._resources.close()

    def paint(self, view: View, truth: Truth, lighting: Lighting) -> None:
        """Into the framebuffer in use."""
        if lighting is not self._lighting:
            self._lighting, self._steady = lighting, _steady_uniforms(self._scene, lighting)
        gl, toward_source = self._gl, lighting.toward_source
        placed = placements(self._scene, truth)
        bounds_m = moved(self._bounds_m, placed[self._carriers])
        bounds_m[self._flattened] = shadows.cast_m(bounds_m[self._flattened], toward_source)
        shown = np.flatnonzero(view.shows(bounds_m) & (self._workers < len(truth.workers)))
        lit_m = view.crop(bounds_m[shown])
        to_spreader = np.linalg.inv(placed[Carrier.SPREADER])
        from_spreader = to_spreader[:3, :3] @ toward_source
        by_stacks = shadows.casters(self._stacks_m, lit_m, toward_source, self._own[shown])
        by_spreader = shadows.casters(
            self._spreader_m, moved(lit_m, to_spreader), from_spreader, self._trifles[shown]
        )
        uniforms = self._steady | _packed(
            to_clip=view.to_clip.T,
            to_spreader=to_spreader.T,
            eye=view.eye_m,
            pixel_rad=view.pixel_rad,
            spreader_per_ray=shadows.per_ray(from_spreader),
        )
        matrices = [matrix.T.astype(np.float32).tobytes() for matrix in placed]
        skeletons: dict[int | None, bytes] = {None: _UNBENT}
        gl.fbo.depth_mask = True
        red, green, blue = np.frombuffer(self._steady["airlight"], np.float32)
        gl.fbo.clear(red, green, blue)
        gl.enable_only(gl.DEPTH_TEST | gl.CULL_FACE)
        gl.front_face = "cw"  # rows are drawn top first, which mirrors the picture
        gl.blend_func = gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE  # type: ignore[assignment]
        for unit, texture in enumerate(self._textures):
            texture.use(unit)
        ready: set[Shader] = set()
        blending = None
        for index, stacks, spreader in zip(shown.tolist(), by_stacks, by_spreader, strict=True):
            piece = self._pieces[index]
            if piece.material.blends and piece.material is not blending:
                blending = piece.material
                gl.enable(gl.BLEND)
                # A shadow's layers hide each other, so that they darken the floor only once.
                gl.fbo.depth_mask = blending is Material.SHADOW
            own = shader(gl, piece.material, len(stacks), len(spreader))
            if own not in ready:
                own.write(uniforms)
                ready.add(own)
            slabs = stacks.tobytes() + spreader.tobytes()
            own.write(
                {"to_block": matrices[piece.carrier], "slabs": slabs + bytes(len(slabs) % 16)}
            )
            if piece.material in (Material.ROUNDED, Material.SHADOW):
                if piece.worker not in skeletons:
                    skeletons[piece.worker] = self._skeleton(piece, truth)
                floor_m = self._floor_m(placed[piece.carrier, :3, 3])
                own.write({"bones": skeletons[piece.worker]} | _packed(floor_m=floor_m))
            self._array(index, own).render()

    def _skeleton(self, piece: Piece, truth: Truth) -> bytes:
        assert piece.worker is not None
        frames = bones(self._builds[piece.worker], truth.workers[piece.worker])
        return frames.transpose(0, 2, 1).astype(np.float32).tobytes()

    def _floor_m(self, feet_m: Floats) -> Floats:
        """The least and greatest x and y of the roof or the ground that these feet stand on."""
        if feet_m[2] < 1:
            return np.array((-1e4, -1e4, 1e4, 1e4))
        roofs_m = self._stacks_m[..., :2]
        return roofs_m[np.abs(roofs_m.mean(axis=1) - feet_m[:2]).sum(axis=1).argmin()]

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

    def _array(self, index: int, own: Shader) -> "VertexArray":
        if (index, own) not in self._arrays:
            vertices = self._pieces[index].vertices
            corners = np.arange(0, len(vertices), 4)[:, None] + (0, 1, 2, 0, 2, 3)
            layout = " ".join(f"{length}f" for length in LAYOUT.values())
            array = self._gl.vertex_array(
                own.program,
                [(self._keep(self._gl.buffer(vertices)), layout, *LAYOUT)],
                index_buffer=self._keep(self._gl.buffer(corners.astype(np.int32))),
                skip_errors=True,  # a material's program drops the attributes that it does not use
            )
            self._arrays[index, own] = self._keep(array)
        return self._arrays[index, own]


def _steady_uniforms(scene: Scene, light: Lighting) -> dict[str, bytes]:
    low_m, high_m = block_m(scene.yard)[:, :2]
    return {"atlas": np.int32(1).tobytes()} | _packed(
        toward_source=light.toward_source,
        block_per_ray=shadows.per_ray(light.toward_source),
        source_light=light.source_lux / light.brightest_lux,
        per_reach_m2=light.source_reach_m**-2,
        sky_light=light.sky_lux / light.brightest_lux,
        airlight=light.airlight_lux / light.brightest_lux,
        extinction_per_m=extinction_per_m(light.visibility_m),
        wetness=scene.wetness,
        spreader_half_m=scene.yard.size.half_extent_m,
        block_m=((low_m + high_m) / 2, (high_m - low_m) / 2),
    )


def _packed(**uniforms: Any) -> dict[str, bytes]:
    return {name: np.asarray(value, np.float32).tobytes() for name, value in uniforms.items()}
