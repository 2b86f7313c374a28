"""The emulator's registers, as a rig file has them."""

import math

from cranelab.core.axes import MAIN_AXES, Axes, AxisSpec
from cranelab.hil.servers.layout import JOB, Data, geometry

_PLC_UNIT = 5
_HEADROOM = 1.05  # of the speed that the reference's full scale stands for


def layout(host: str, port: int, axes: Axes, cia402_mode: str = "pv") -> Data:
    """A unit for each drive, with ABB's map, and a fifth for the PLC. The skew is CiA 402."""

    def bit(register: int, place: int) -> Data:
        return {"holding": register, "bit": place}

    def real(register: int) -> Data:
        return {"holding": register, "type": "float32", "scale": 1}

    def drive(name: str, unit: int, spec: AxisSpec) -> Data:
        length, top_speed = (
            ("deg", math.degrees(spec.max_speed)) if name == "skew" else ("m", spec.max_speed)
        )
        scale = float(f"{_HEADROOM * top_speed / 20_000:.3g}")
        watchdog: Data = {
            "timeout_ms": {"holding": 21, "type": "uint16", "scale": 1},
            "action": {"holding": 22},
        }
        profile: Data = {"profile": "abb"}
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
            **geometry(name, spec),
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
    return {
        "links": {"crane": link | {"heartbeat": {"out": {"holding": 2}, "back": {"holding": 13}}}},
        "axes": {
            name: drive(name, unit, axes[name])
            for unit, name in enumerate(MAIN_AXES, 1)
            if name in axes
        },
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
        "job": {name: real(31 + 2 * index) for index, name in enumerate(JOB)},
    }
