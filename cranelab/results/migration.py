"""Brings stored results and recordings of an older format up to the newest.

Everything here works on parsed JSON, before any schema has checked it. Format 1 gained keys while
it was in use, so its files may lack them, and each takes the value that such a run had.
"""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

from cranelab.core.probability import LOG_ODDS_PER_MARGIN, to_probability
from cranelab.results.codec import Json

FORMAT: Final = 2


class Migration(NamedTuple):
    """From one format to the newest, for each stored part. Each may change what it is given."""

    result: Callable[[Json], Json]
    scenario: Callable[[Json], Json]
    tick: Callable[[Json], Json]
    truth: Callable[[Json], Json]


def migration_from(stored_format: object, what: str) -> Migration:
    """Raises `ValueError` for a format that this release does not know. `what` names the file."""
    if (migration := _MIGRATIONS.get(str(stored_format))) is not None:
        return migration
    known = f"this cranelab reads formats 1 to {FORMAT}"
    if str(stored_format).isdecimal() and int(str(stored_format)) > FORMAT:
        raise ValueError(f"{what} format {stored_format} is from a newer release, and {known}")
    raise ValueError(f"{what} format {stored_format!r} is unknown; {known}")


def migrated_result(stored: Any) -> Any:
    """What is too malformed to migrate is left for the schema to refuse."""
    if not isinstance(stored, dict):
        return stored
    migration = migration_from(stored.get("format", FORMAT), "result")
    try:
        return migration.result(stored)
    except (KeyError, TypeError, AttributeError):
        return stored | {"format": FORMAT}


def _result_1(stored: Json) -> Json:
    outcome = stored["outcome"]
    mishaps = [outcome] if outcome in ("collision", "missed", "fault") else []
    result = {"mishaps": mishaps, "reason_code": "recorded"} | stored
    return result | {"format": FORMAT, "scenario": _scenario_1(stored["scenario"])}


def _scenario_1(scenario: Json) -> Json:
    """A resolved scenario that has no `errors` was run with none."""
    return {"errors": "none"} | scenario


def _tick_1(tick: Json) -> Json:
    tick["command"] = {"alarm": "off", "power": False, "axes": {}} | tick["command"]
    if telemetry := tick.get("telemetry"):
        telemetry["axes"] = {}
    status = tick["status"] = {"halted": False} | tick["status"]
    status["by_hand"] = status["reason"] == "driven by hand"
    for stated in filter(None, (status, status.get("guard"))):
        if text := stated["reason"]:
            stated["cause"] = {
                "code": "recorded",
                "figures": {},
                "names": {"text": text},
                "causes": [],
            }
    for observation in tick["observations"]:
        for person in observation.setdefault("people", []):
            person["probability"] = to_probability(LOG_ODDS_PER_MARGIN * person["margin"])
    if rig := tick.get("rig"):
        rig.setdefault("stalled", "")
    return tick


def _truth_1(truth: Json) -> Json:
    for touch in truth["touches"]:
        touch.setdefault("by_load", False)
    return {"drives_mps": 0.0, "workers": [], "swing_m": 0.0} | truth


def _unchanged(stored: Json) -> Json:
    return stored


_MIGRATIONS = {
    "1": Migration(_result_1, _scenario_1, _tick_1, _truth_1),
    str(FORMAT): Migration(*[_unchanged] * len(Migration._fields)),
}
