"""The simulated block of containers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cranelab.core.block import BlockLayout, Slot
from cranelab.core.units import Floats


@dataclass(frozen=True, kw_only=True)
class Yard(BlockLayout):
    """The block where it truly stands, with the seed of its paint, its traffic and its workers."""

    seed: int

    @property
    def is_close_packed(self) -> bool:
        """Whether one row shelters the next."""
        return self.row_gap_m <= 1.0

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(top.row, top.bay, tier)
            for top in self.stack_tops
            for tier in range(1, top.tier + 1)
        ] + [self.target] * self.starts_carried

    def top_beside_m(self, row: int) -> float:
        """Of a stack in the target's bay."""
        tiers = [top.tier for top in self.stack_tops if (top.row, top.bay) == (row, 0)]
        return sum(tiers) * self.size.height_m

    def holes_m(self, slots: Iterable[Slot]) -> Floats:
        """World positions (n × 3) of these containers' top apertures."""
        on_roof_m = np.array([(*hole_m, 0.0) for hole_m in self.size.top_holes_m])
        return np.vstack([self.pose(slot).to_world(on_roof_m) for slot in slots])
