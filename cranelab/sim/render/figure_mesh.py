"""A worker's body and clothes: elliptical rings along each bone, joined by smooth quads."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cranelab.core.pose import transform
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec3
from cranelab.sim.figure import ANKLE, FOREARM, SHIN, THIGH, TRUNK, UPPER_ARM, Bone, bones, build_of
from cranelab.sim.render.mesh import columns, rounded
from cranelab.sim.truth import Worker

# In sRGB, the common ones twice.
_HI_VIS = ((215, 230, 30), (250, 105, 20)) * 2 + ((120, 215, 50), (210, 40, 35))
_CLOTH = (
    *((30, 38, 66), (34, 34, 37), (52, 74, 112)) * 2,
    *((96, 98, 102), (132, 116, 86), (56, 70, 48), (30, 80, 160), (120, 36, 34), (205, 205, 200)),
)
_HELMETS = ((235, 235, 230), (240, 200, 25)) * 2 + ((30, 85, 185), (200, 35, 30), (245, 120, 25))
_SKIN = ((232, 190, 165), (205, 155, 120), (160, 112, 80), (98, 66, 48))
_HAIR = ((25, 22, 20), (70, 48, 32), (150, 120, 70), (150, 150, 150))
_TAPE, _BOOTS = (0.6, 0.6, 0.6), (0.025, 0.02, 0.017)

# Height, how far forward, half depth and half width, as shares of the stature; then the colour of
# the band above it.
Ring = tuple[float, float, float, float, Vec3]


@lru_cache(maxsize=64)
def figure(seed: int, worker: int) -> Floats:
    """Vertices laid out as `LAYOUT`, each in its bone's frame."""
    build, rng = build_of(seed, worker), stream(seed, f"clothes of worker {worker}")

    def pick(colours: Sequence[Vec3]) -> Vec3:
        srgb = np.multiply(colours[int(rng.integers(len(colours)))], rng.uniform(0.85, 1.05))
        red, green, blue = ((srgb / 255) ** 2.2).tolist()
        return red, green, blue

    skin, hair, bright, shirt, trousers = map(pick, (_SKIN, _HAIR, _HI_VIS, _CLOTH, _CLOTH))
    outfit = rng.choice(("vest", "jacket", "overalls", "plain"), p=(0.45, 0.2, 0.15, 0.2))
    vest, tape = (shirt, shirt) if outfit == "plain" else (bright, _TAPE)
    sleeve = bright if outfit in ("jacket", "overalls") else shirt
    cuff = skin if sleeve is shirt and rng.random() < 0.3 else sleeve
    trousers, leg_tape = (bright, _TAPE) if outfit == "overalls" else (trousers, trousers)
    hand = skin if rng.random() < 0.5 else pick(_CLOTH)
    hem, belly = rng.uniform(-0.06, 0.03), 0.02 * (build.girth - 0.9)
    parts: list[tuple[int, Sequence[Ring]]] = [
        (Bone.PELVIS, _pelvis(trousers)),
        (Bone.TRUNK, _trunk(hem, belly, vest, tape, shirt)),
        (Bone.HEAD, _head(skin, hair)),
    ]
    if rng.random() < 0.8:
        parts.append((Bone.HEAD, _helmet(pick(_HELMETS))))
    for side in (0, 1):
        parts += [
            (bone + side, rings)
            for bone, rings in (
                (Bone.UPPER_ARM, _limb(UPPER_ARM, 0.034, 0.028, sleeve, sleeve)),
                (Bone.FOREARM, _limb(FOREARM, 0.028, 0.02, cuff, cuff)),
                (Bone.FOREARM, _hand(hand)),
                (Bone.THIGH, _limb(THIGH, 0.056, 0.039, trousers, trousers)),
                (Bone.SHIN, _limb(SHIN, 0.039, 0.03, trousers, leg_tape)),
                (Bone.FOOT, _boot()),
            )
        ]
    meshes = []
    for layer, (bone, rings) in enumerate(parts):
        girth = 1 if bone == Bone.HEAD else build.girth ** (1 if bone <= Bone.TRUNK else 0.6)
        rings_m = np.array([ring[:4] for ring in rings]) * build.stature_m * (1, 1, girth, girth)
        meshes.append(rounded(rings_m, [ring[4] for ring in rings], bone, layer, rng))
    return np.vstack(meshes)


def surface_m(seed: int, index: int, worker: Worker) -> Floats:
    """Points all over the body, in the world."""
    vertices = figure(seed, index)[::4]
    frames = bones(build_of(seed, index), worker)[vertices[:, columns("in_fill")][:, 0].astype(int)]
    own_m = (frames[:, :3, :3] @ vertices[:, :3, None])[..., 0] + frames[:, :3, 3]
    return transform(worker.pose.matrix, own_m)


def _pelvis(cloth: Vec3) -> list[Ring]:
    return [
        (-0.065, 0, 0.03, 0.05, cloth),
        (-0.02, -0.005, 0.064, 0.097, cloth),
        (0.07, 0, 0.056, 0.085, cloth),
    ]


def _trunk(hem: float, belly: float, vest: Vec3, tape: Vec3, shirt: Vec3) -> list[Ring]:
    return [
        (hem, 0, 0.072, 0.11, vest),
        (0.08, belly, 0.064 + belly, 0.095, tape),
        (0.105, belly, 0.065 + belly, 0.095, vest),
        (0.155, 0.004, 0.069, 0.098, tape),
        (0.18, 0.005, 0.071, 0.102, vest),
        (0.255, 0, 0.06, 0.112, vest),
        (TRUNK - 0.008, -0.004, 0.044, 0.088, shirt),
        (TRUNK + 0.018, -0.004, 0.03, 0.036, shirt),
    ]


def _head(skin: Vec3, hair: Vec3) -> list[Ring]:
    return [
        (0, 0, 0.03, 0.03, skin),
        (0.035, 0.004, 0.031, 0.031, skin),
        (0.052, 0.014, 0.046, 0.037, skin),
        (0.105, 0.008, 0.057, 0.046, hair),
        (0.135, 0.005, 0.053, 0.044, hair),
        (0.16, 0.004, 0.033, 0.028, hair),
        (0.168, 0.004, 0.002, 0.002, hair),
    ]


def _helmet(shell: Vec3) -> list[Ring]:
    return [
        (0.113, 0.017, 0.08, 0.062, shell),
        (0.123, 0.007, 0.066, 0.056, shell),
        (0.155, 0.005, 0.056, 0.048, shell),
        (0.177, 0.004, 0.033, 0.028, shell),
        (0.184, 0.004, 0.002, 0.002, shell),
    ]


def _limb(length: float, top: float, bottom: float, cloth: Vec3, band: Vec3) -> list[Ring]:
    """It hangs from its joint, and is rounded at both ends so that a bent one shows no gap."""
    sections = (
        (-length - 0.7 * bottom, 0.3 * bottom, cloth),
        (-length, bottom, cloth),
        (-0.62 * length, 0.5 * (top + bottom), band),
        (-0.5 * length, 0.53 * (top + bottom), cloth),
        (0, top, cloth),
        (0.7 * top, 0.3 * top, cloth),
    )
    return [(height, 0, radius, 0.94 * radius, colour) for height, radius, colour in sections]


def _hand(colour: Vec3) -> list[Ring]:
    sections = ((-0.085, 0.008), (-0.045, 0.025), (0, 0.015))
    return [(height - FOREARM, 0, radius, 0.6 * radius, colour) for height, radius in sections]


def _boot() -> list[Ring]:
    return [
        (-ANKLE, 0.036, 0.002, 0.002, _BOOTS),
        (-ANKLE, 0.036, 0.08, 0.03, _BOOTS),
        (-0.018, 0.033, 0.074, 0.029, _BOOTS),
        (0.015, 0, 0.032, 0.026, _BOOTS),
    ]
