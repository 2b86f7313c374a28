"""The nominal config: all that perception and the autopilot are told before a run."""

from dataclasses import dataclass
from functools import cached_property

from cranelab.core.block import BlockLayout
from cranelab.core.camera import Mount
from cranelab.core.crane import CraneSpec
from cranelab.core.job import Job, Landing, Leg, legs
from cranelab.core.site_plan import SitePlan
from cranelab.core.zones import GuardSpec


@dataclass(frozen=True, kw_only=True)
class NominalConfig:
    """It holds no seed and no error. The simulator derives its truth from it."""

    crane: CraneSpec
    block: BlockLayout  # for sight lines
    site: SitePlan  # for clearance
    job: Job
    guard: GuardSpec | None

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        return tuple(legs(self.job, self.site))

    @property
    def first_landing(self) -> Landing:
        return self.legs[0].landing

    @property
    def mounts(self) -> dict[str, Mount]:
        mounts: list[Mount] = [*self.crane.cameras, *(self.guard.cameras if self.guard else ())]
        return {mount.name: mount for mount in mounts}
