"""Anchors by k-means on boxes' sizes, with 1 − IoU as the distance."""

import numpy as np

from cranelab.core.units import Floats

COUNT = 5


def size_iou(sizes: Floats, anchors: Floats) -> Floats:
    """Of each size with each anchor, were they centred on one another."""
    shared = np.minimum(sizes[:, None], anchors).prod(axis=2)
    return shared / (sizes.prod(axis=1)[:, None] + anchors.prod(axis=1) - shared)


def find_anchors(sizes_px: Floats, rng: np.random.Generator) -> Floats:
    """Smallest first. The best of several starts, since k-means finds only a local optimum."""
    found = []
    for _ in range(8):
        anchors = rng.choice(sizes_px, COUNT, replace=len(sizes_px) < COUNT)
        for _ in range(60):
            nearest = size_iou(sizes_px, anchors).argmax(axis=1)
            for index in np.unique(nearest):
                anchors[index] = sizes_px[nearest == index].mean(axis=0)
        found.append(anchors)
    best = max(found, key=lambda anchors: size_iou(sizes_px, anchors).max(axis=1).mean())
    return best[best.prod(axis=1).argsort()]
