"""The emulator's nodes, as a rig file has them."""

from cranelab.core.axes import MAIN_AXES, Axes, AxisSpec
from cranelab.hil.protocols.link import EMULATOR_URI
from cranelab.hil.servers.layout import JOB, Data, geometry


def layout(host: str, port: int, axes: Axes, cia402_mode: str = "pv") -> Data:
    """Every axis is `plain`, with direction bits and a magnitude. The skew's speed is signed."""

    def tag(name: str) -> Data:
        return {"node": f"nsu={EMULATOR_URI};s={name}"}

    def real(name: str) -> Data:
        return tag(name) | {"scale": 1}

    def drive(name: str, spec: AxisSpec) -> Data:
        length, own = "deg" if name == "skew" else "m", name.capitalize()
        flags = ("run", "ready", "fault", *(() if name == "skew" else ("forward", "reverse")))
        return {
            "profile": "plain",
            **geometry(name, spec),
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

    def corners(name: str) -> list[Data]:
        return [tag(f"Spreader.{name}{corner}") for corner in range(1, 5)]

    link: Data = {"protocol": "opcua", "url": f"opc.tcp://{host}:{port}", "security": "none"}
    link["heartbeat"] = {"out": tag("Heartbeat.Commander"), "back": tag("Heartbeat.Crane")}
    return {
        "links": {"crane": link},
        "axes": {name: drive(name, axes[name]) for name in MAIN_AXES if name in axes},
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
        "job": {name: real(f"Job.{name}") for name in JOB},
    }
