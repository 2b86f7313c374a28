"""Detectors that find nothing, for showing that the `smoke` scenarios can fail."""

from cranelab.core.signals import Detection


class NoHoles:
    def detect(self, image: object, region: object) -> list[Detection]:
        return []


class NoPeople(NoHoles):
    """Its cameras are healthy, so the guard takes the zones to be clear."""
