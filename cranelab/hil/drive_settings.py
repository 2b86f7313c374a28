"""Whether a drive's own settings let it stop: its watchdog, and CiA 402's mode and option codes."""

from collections.abc import Iterator

from cranelab.hil.axis_config import CIA402_SETTINGS, AxisConfig, Watchdog
from cranelab.hil.findings import Finding
from cranelab.hil.profiles import CIA402_MODES, Abb
from cranelab.hil.protocols.address import Values
from cranelab.hil.signals import is_set, number, raw
from cranelab.hil.wiring import Wiring

MAX_TIMEOUT_MS = 250
_ABB_LOSS_TIME = 100 * 58 + 16 - 1  # on the wire, the 16-bit register of parameter 58.16
# Quick stops on the normal ramp, on their own ramp or at the current limit, which then either
# disable the drive or hold it. 0 coasts.
_POWERED_QUICK_STOPS = (1, 2, 3, 5, 6, 7)
_DISABLE_ON_THE_RAMP = 1


def drive_settings(
    name: str, config: AxisConfig, wiring: Wiring, values: Values, *, bench: bool
) -> Iterator[Finding]:
    assert config.watchdog is not None
    is_abb = config.profile == "abb"
    found, fix = _timeout(config.watchdog, wiring, values, is_abb=is_abb)
    if not fix:
        effect, fix = _action(config.watchdog, values, is_abb=is_abb, bench=bench)
        found += f": {effect}"
    yield Finding(f"{name} watchdog", found, fix)
    if config.profile == "cia402":
        yield Finding(f"{name} mode", *_cia402(config, values))


def _timeout(
    watchdog: Watchdog, wiring: Wiring, values: Values, *, is_abb: bool
) -> tuple[str, str]:
    """What was found, and what to fix."""
    tag, timeout_ms = watchdog.timeout_ms, number(watchdog.timeout_ms, values)
    found = f"{timeout_ms:g} ms, action {raw(watchdog.action, values):g}"
    if tag.fixed is not None or watchdog.action.fixed is not None:
        found += ", as the rig file states"
    link = wiring.links[tag.address.link] if tag.fixed is None else None
    if is_abb and link and link.register_index(tag.address) == _ABB_LOSS_TIME:
        return found, (
            "58.16's 16-bit register may count whole seconds, so 2 s could pass for 200 ms;"
            " read its 32-bit one: {holding: 431632, type: uint32, scale: 100}"
        )
    if not 0 < timeout_ms <= MAX_TIMEOUT_MS:
        return found, f"set the drive's own timeout to at most {MAX_TIMEOUT_MS} ms; 0 turns it off"
    return found, ""


def _action(watchdog: Watchdog, values: Values, *, is_abb: bool, bench: bool) -> tuple[str, str]:
    action = raw(watchdog.action, values)
    if is_abb and action not in Abb.TRIPS:
        return "it runs on", "set the communication loss action to Fault"
    if is_abb or action in watchdog.trip:
        if watchdog.brake_control and is_set(watchdog.brake_control, values):
            return "a trip, with no ramp: the brake drops at speed", ""
        fix = "turn its brake control on, and name that setting in watchdog.brake_control"
        return "a trip, with no ramp and no brake known: it may coast", "" if bench else fix
    if action in watchdog.braked_stop:
        return "a braked stop", ""
    return "not known to stop it", "set the action to one that is in braked_stop, or in trip"


def _cia402(config: AxisConfig, values: Values) -> tuple[str, str]:
    if missing := [key for key in ("mode", *CIA402_SETTINGS) if getattr(config, key) is None]:
        return "how it starts and stops is not known", f"give {', '.join(missing)}"
    shown, quick_stop, disable = (raw(getattr(config, key), values) for key in CIA402_SETTINGS)
    found = f"0x6061 is {shown:g}, 0x605A is {quick_stop:g} and 0x605C is {disable:g}"
    fixes = []
    if shown != (wanted := CIA402_MODES[config.mode].MODE):
        fixes.append(f"mode {config.mode} is {wanted}: set the drive's 0x6060, or correct mode")
    if quick_stop not in _POWERED_QUICK_STOPS:
        fixes.append("its quick stop may coast: set 0x605A to 2")
    if disable != _DISABLE_ON_THE_RAMP:
        fixes.append("disabling it at speed may coast: set 0x605C to 1")
    return f"{config.mode}; {found}", "; ".join(fixes)
