"""Whether a stream is as prompt as when it was calibrated, from its RTCP sender reports.

Arrival times cannot tell: a stream that is late by a steady amount looks like a prompt one.
"""

import struct
import time
from typing import Any, NamedTuple

import av

REPORT_INTERVAL_S = 10.0  # MediaMTX's; RFC 3550 suggests 5 s
UNPROVEN = "it has reconnected, and no RTCP sender report has yet shown its latency"
_TOLERANCE_S = 0.25
_UNRELATED_S = 60.0  # a clock that is off by more was never set, or has started again
_RTP_HZ = 90_000  # of every video payload
_RTP_WRAP_S = 2**32 / _RTP_HZ
_NTP_TO_UNIX_S = 2_208_988_800
_SETTLING_FRAMES = 2  # FFmpeg's first times after a report are a frame off


class SenderTime(NamedTuple):
    """When a frame was taken, by each of its sender's clocks."""

    ssrc: int
    rtp_s: float
    unix_s: float


class SenderClock:
    """Reads the sender reports of one connection."""

    def __init__(self) -> None:
        self._report: tuple[int, int, int] | None = None
        self._frames = 0

    def time_of(self, packet: "av.Packet[Any]") -> SenderTime | None:
        if packet.has_sidedata("rtcp_sr"):
            self._report = struct.unpack_from("@IQI", packet.get_sidedata("rtcp_sr"))
        if self._report is None or not packet.has_sidedata("prft"):
            return None
        self._frames += 1
        ssrc, ntp, rtp = self._report
        unix_s = struct.unpack_from("@q", packet.get_sidedata("prft"))[0] / 1e6
        rtp_s = rtp / _RTP_HZ + unix_s - (ntp / 2**32 - _NTP_TO_UNIX_S)
        return SenderTime(ssrc, rtp_s, unix_s) if self._frames > _SETTLING_FRAMES else None


class LatencyProof:
    """The calibration vouches for a first connection, unless its reports contradict it.

    Each later one must show, by the sender's clocks, that it is no later than that one was.
    """

    def __init__(self, latency_s: float, *, trusts_wall_clock: bool) -> None:
        """A relay may put its own time in the reports, so that only the RTP clock is a proof."""
        self._latency_s, self._trusts_wall_clock = latency_s, trusts_wall_clock
        self._reference: tuple[float, SenderTime] | None = None  # one frame, by both sides
        self._is_first = True
        self.is_proved = False
        self.trouble = ""  # why its stamps cannot be believed

    def lose_connection(self) -> None:
        self._is_first, self.is_proved, self.trouble = False, False, UNPROVEN

    def note(self, captured_s: float, sent: SenderTime) -> float:
        """How much earlier than `captured_s`, on the monotonic clock, a proof puts the frame."""
        earlier_s = 0.0
        if not self.is_proved:
            earlier_s = self._judge(captured_s, sent)
        if self.is_proved:  # afresh each time, to follow drift and a clock that is stepped
            self._reference = captured_s - earlier_s, sent
        return earlier_s

    def _judge(self, captured_s: float, sent: SenderTime) -> float:
        late_s = self._later_than_before_s(captured_s, sent)
        if late_s is not None:
            self.is_proved = abs(late_s) <= _TOLERANCE_S
            cause = f"its frames come {late_s:.1f} s later than before it reconnected"
            self.trouble = "" if self.is_proved else cause
            return max(late_s, 0.0) if self.is_proved else 0.0
        late_s = captured_s - time.monotonic() + time.time() - sent.unix_s
        # A camera may stamp a frame as late as when it sends it.
        agrees = -self._latency_s - _TOLERANCE_S <= late_s <= _TOLERANCE_S
        is_late = _TOLERANCE_S < late_s < _UNRELATED_S
        self.is_proved = not is_late if self._is_first else agrees and self._trusts_wall_clock
        if self.is_proved:
            self.trouble = ""
        elif is_late:
            self.trouble = (
                f"by its RTCP reports, its frames are {late_s:.1f} s older than latency_ms says;"
                " restart it, set its clock and this computer's by NTP, or raise latency_ms to"
                f" {1000 * (self._latency_s + late_s):.0f}"
            )
        else:
            cause = "its clock is not set" if self._trusts_wall_clock else "trust_rtcp_clock is off"
            self.trouble = f"its stream has restarted, and {cause}, so its latency is unknown"
        return 0.0

    def _later_than_before_s(self, captured_s: float, sent: SenderTime) -> float | None:
        """By the RTP clock if that has run on, or else by the wall clock if it is trusted."""
        if self._reference is None:
            return None
        then_s, then = self._reference
        passed_s = captured_s - then_s
        by_rtp_s = passed_s - (sent.rtp_s - then.rtp_s)
        by_rtp_s = (by_rtp_s + _RTP_WRAP_S / 2) % _RTP_WRAP_S - _RTP_WRAP_S / 2
        if sent.ssrc == then.ssrc and -_TOLERANCE_S <= by_rtp_s <= passed_s + _TOLERANCE_S:
            return by_rtp_s
        by_clock_s = passed_s - (sent.unix_s - then.unix_s)
        is_related = self._trusts_wall_clock and -_TOLERANCE_S <= by_clock_s < _UNRELATED_S
        return by_clock_s if is_related else None
