"""Random streams: one for each part, so that changing one part leaves the others' draws alone."""

import numpy as np


def stream(seed: int, part: str) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(part.encode())))
