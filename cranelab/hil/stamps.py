"""When a stream's frames were taken."""

import math

_DRIFT = 2e-4  # a camera's clock may run this much slower than ours


class Stamps:
    """Arrival, less the calibrated latency, less however much later than usual this frame came."""

    def __init__(self, latency_s: float) -> None:
        self._latency_s = latency_s
        self._min_transit_s, self._arrived_s = (
            math.inf,
            0.0,
        )  # of arrival minus the stream's own time
        self.late_s = 0.0

    def captured_s(self, arrived_s: float, stream_s: float | None) -> float:
        if stream_s is not None:
            allowed_s = self._min_transit_s + _DRIFT * (arrived_s - self._arrived_s)
            self._min_transit_s, self._arrived_s = min(allowed_s, arrived_s - stream_s), arrived_s
            self.late_s = arrived_s - stream_s - self._min_transit_s
        return arrived_s - self._latency_s - self.late_s

    def correct(self, earlier_s: float) -> None:
        """Its promptest frame has been found to be this late."""
        self._min_transit_s -= earlier_s
