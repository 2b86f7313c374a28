"""Heights and times that the sequence plans with and the supervisor enforces."""

from cranelab.core.crane import Landing
from cranelab.core.signals import Telemetry

SAFE_CLEARANCE_M = 1.0
COMMIT_HEIGHT_M = 0.42
TOUCHDOWN_MPS = 0.2
MAX_UNSEEN_S = 1.0  # from the last sight of the holes until the twistlocks' points reach them
UNSEEN_FLOOR_M = -0.15  # it gives up here, if the container is lower than the job says
STALE_AFTER_S = 0.5  # without a report of the target from either camera
MAX_FRAME_AGE_S = 1.0  # an older frame is no news
TELEMETRY_MAX_AGE_S = 0.1
COMMAND_LIFE_S = 0.1


def safe_height_m(landing: Landing) -> float:
    """Above the target, where the spreader can swing freely over the stacks beside it too."""
    return max(landing.neighbours_top_m - landing.top_m, 0.0) + SAFE_CLEARANCE_M


def usable(telemetry: Telemetry | None, now_s: float) -> Telemetry | None:
    fresh = telemetry and telemetry.is_fresh(now_s, TELEMETRY_MAX_AGE_S)
    return telemetry if telemetry and fresh and telemetry.rope_length_m > 0 else None
