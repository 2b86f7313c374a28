"""Where the emulator keeps its signals, as a rig file's keys."""

import math
from typing import Any

from cranelab.core.crane import AXIS_NAMES, Axes, AxisSpec
from cranelab.hil.links.link import EMULATOR_URI

Keys = dict[str, Any]

_JOB = ("x_m", "y_m", "top_m", "neighbours_top_m", "length_ft", "gross_kg")
_PLC_UNIT = 5
_HEADROOM = 1.05  # of the speed that the reference's full scale stands for


def modbus_layout(host: str, port: int, axes: Axes, cia402_mode: str = "pv") -> Keys:
    """A unit for each drive, with ABB's map, and a fifth for the PLC. The skew is CiA 402."""

    def bit(register: int, place: int) -> Keys:
        return {"holding": register, "bit": place}

    def real(register: int) -> Keys:
        return {"holding": register, "type": "float32", "scale": 1}

    def drive(name: str, unit: int, spec: AxisSpec) -> Keys:
        length, most = (
            ("deg", math.degrees(spec.max_speed)) if name == "skew" else ("m", spec.max_speed)
        )
        scale = float(f"{_HEADROOM * most / 20_000:.3g}")
        watchdog: Keys = {
            "timeout_ms": {"holding": 21, "type": "uint16", "scale": 1},
            "action": {"holding": 22},
        }
        profile: Keys = {"profile": "abb"}
        if name == "skew":
            watchdog["braked_stop"] = [1]
            profile = {
                "profile": "cia402",
                "mode": cia402_mode,
                "mode_display": {"holding": 23},
                "quick_stop_option": {"holding": 24},
                "disable_operation_option": {"holding": 25},
            }
        else:
            watchdog |= {"trip": [1], "brake_control": {"holding": 23}}
        return {
            **profile,
            "unit": unit,
            **_geometry(name, spec),
            "control": {"holding": 1},
            f"command_{length}ps": {"holding": 2, "type": "int16", "scale": scale},
            "status": {"holding": 4},
            f"speed_{length}ps": {"holding": 5, "type": "int16", "scale": scale},
            "brake_open": bit(6, 0),
            f"position_{length}": {"holding": 7, "type": "int32", "scale": 0.0001},
            "watchdog": watchdog,
        }

    link = {"protocol": "modbus-tcp", "host": host, "port": port, "unit": _PLC_UNIT}
    link |= {"address_base": 1, "word_order": "high-first"}
    named = enumerate(zip(AXIS_NAMES, axes, strict=True), 1)
    return {
        "links": {"crane": link | {"heartbeat": {"out": {"holding": 2}, "back": {"holding": 13}}}},
        "axes": {name: drive(name, unit, spec) for unit, (name, spec) in named},
        "spreader": {
            "landed": [bit(11, corner) for corner in range(4)],
            "locked": [bit(11, 4 + corner) for corner in range(4)],
            "open": [bit(11, 8 + corner) for corner in range(4)],
            "lock": bit(1, 0),
            "unlock": bit(1, 3),
            "rope_load_n": real(14),
            "tilt_deg": [real(16), real(18)],
            "wind_mps": real(20),
        },
        "operator": {"enable": bit(12, 0), "acknowledge": bit(12, 1), "emergency_stop": bit(12, 2)},
        "outputs": {"warning": bit(1, 1), "alarm": bit(1, 2)},
        "job": {name: real(31 + 2 * index) for index, name in enumerate(_JOB)},
    }


def opcua_layout(host: str, port: int, axes: Axes) -> Keys:
    """As crane PLCs have it: direction bits and a magnitude. The skew's speed is signed."""

    def tag(name: str) -> Keys:
        return {"node": f"nsu={EMULATOR_URI};s={name}"}

    def real(name: str) -> Keys:
        return tag(name) | {"scale": 1}

    def drive(name: str, spec: AxisSpec) -> Keys:
        length, own = "deg" if name == "skew" else "m", name.capitalize()
        flags = ("run", "ready", "fault") + ("forward", "reverse") * (name != "skew")
        return {
            "profile": "plain",
            **_geometry(name, spec),
            f"position_{length}": real(f"{own}.Position"),
            f"speed_{length}ps": real(f"{own}.Speed"),
            f"command_{length}ps": real(f"{own}.Command"),
            **{flag: tag(f"{own}.{flag.capitalize()}") for flag in flags},
            "watchdog": {
                "timeout_ms": real("Watchdog.Timeout"),
                "action": tag("Watchdog.Action"),
                "braked_stop": [1],
            },
        }

    def corners(name: str) -> list[Keys]:
        return [tag(f"Spreader.{name}{corner}") for corner in range(1, 5)]

    link: Keys = {"protocol": "opcua", "url": f"opc.tcp://{host}:{port}", "security": "none"}
    link["heartbeat"] = {"out": tag("Heartbeat.Commander"), "back": tag("Heartbeat.Crane")}
    return {
        "links": {"crane": link},
        "axes": {name: drive(name, spec) for name, spec in zip(AXIS_NAMES, axes, strict=True)},
        "spreader": {
            **{name.lower(): corners(name) for name in ("Landed", "Locked", "Open")},
            "lock": tag("Spreader.Lock"),
            "unlock": tag("Spreader.Unlock"),
            "rope_load_n": real("Spreader.RopeLoad"),
            "tilt_deg": [real("Spreader.TiltX"), real("Spreader.TiltY")],
            "wind_mps": real("Wind.Speed"),
        },
        "operator": {
            "enable": tag("Operator.Enable"),
            "acknowledge": tag("Operator.Acknowledge"),
            "emergency_stop": tag("Operator.EmergencyStop"),
        },
        "outputs": {"warning": tag("Guard.Warning"), "alarm": tag("Guard.Alarm")},
        "job": {name: real(f"Job.{name}") for name in _JOB},
    }


def _geometry(name: str, spec: AxisSpec) -> Keys:
    length, ends = ("deg", map(math.degrees, spec.travel)) if name == "skew" else ("m", spec.travel)
    return {"sign": 1, f"zero_{length}": 0, f"travel_{length}": [round(end, 3) for end in ends]}
