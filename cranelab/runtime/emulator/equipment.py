"""How the emulator's drives and cameras are set up, where real ones differ."""

from dataclasses import dataclass
from typing import Literal

from cranelab.hil.servers.drive import WatchdogKind


@dataclass(frozen=True, slots=True, kw_only=True)
class Equipment:
    watchdog: WatchdogKind = "commands"
    cia402_mode: Literal["pv", "vl"] = "pv"
    # Of every stream, which then has a clock drawn in. Without one, the quantiser is constant.
    bit_rate_kbps: int | None = None


USUAL = Equipment()
