"""The part of a rig file that says where every signal is."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, model_validator

from cranelab.core.fields import KeyPath, Pair, Section, Whole, dotted, lower_case
from cranelab.hil.axis_config import CIA402_SETTINGS, AxesConfig
from cranelab.hil.links import AnyLinkConfig
from cranelab.hil.tags import AREAS, Flag, Tag, Value

_WRITTEN = {
    *("command", "control", "forward", "reverse", "run"),
    *("lock", "unlock", "warning", "alarm", "out", "tag"),
}
# Anything else must be measured.
_MAY_BE_FIXED = {"tilt_deg", "wind_mps", "timeout_ms", "action"}
_READ_ONCE = {"watchdog", "job", *CIA402_SETTINGS}

Corners = Annotated[
    tuple[Flag, ...],
    BeforeValidator(lambda flags: [flags] if isinstance(flags, dict) else flags),
    Field(min_length=1, max_length=4),
]


class Group(Section):
    """Its tags take their link and unit from it."""

    link: str | None = None
    """The link of its tags that name none. A lone link need not be named."""
    unit: Whole | None = None
    """The Modbus unit of its tags that name none."""


class SpreaderConfig(Group):
    landed: Corners
    """On while a landed pin is pressed: one flag for all four corners, or a list of them."""
    locked: Corners
    """On while a twistlock is locked: one flag, or a list."""
    open: Corners
    """On while a twistlock is open: one flag, or a list."""
    lock: Flag | None = None
    """An output: the request to lock. Off asks for nothing. Without it, the driver locks."""
    unlock: Flag | None = None
    """An output: the request to unlock. Arming needs it beside `lock`."""
    rope_load_n: Value
    """The ropes' whole load, the spreader included."""
    tilt_deg: Pair[Value]
    """Two numbers: the tilt about the spreader's x, and about its y."""
    wind_mps: Value
    """From the anemometer. If it is `fixed`, give the strongest wind that you will work in."""


class OperatorConfig(Group):
    enable: Flag
    """Held for as long as the crane may move."""
    acknowledge: Flag | None = None
    """A button that lets the crane go on after a stop. It acts as it rises."""
    emergency_stop: Flag | None = None
    """On while the emergency stop is pressed. Only a bench may be armed without it."""


class OutputConfig(Group):
    warning: Flag | None = None
    """On for a person in the warning zone."""
    alarm: Flag | None = None
    """On for a person in the danger zone."""


class JobConfig(Group):
    x_m: Value
    """The slot's middle, along the trolley's travel."""
    y_m: Value
    """The slot's middle, along the gantry's travel."""
    top_m: Value
    """The container's top, above the ground."""
    neighbours_top_m: Value
    """The top of the highest stack beside it, above the ground."""
    length_ft: Value
    """The container's length: 20, 40 or 45."""
    gross_kg: Value
    """The container's weight, with its cargo."""


class Wire(NamedTuple):
    path: KeyPath
    tag: Tag
    written: bool
    once: bool  # read at the start, and not in each cycle


def _sim_is_none(data: Any) -> Any:
    if data is None or (isinstance(data, str) and lower_case(data) != "sim"):
        raise ValueError("give its signals, or sim")
    return None if isinstance(data, str) else data


class Wiring(Section):
    links: dict[str, AnyLinkConfig] = Field(default={}, max_length=16)
    """The connections to drives and PLCs, each under a name of your choice."""
    axes: AxesConfig
    """Where each axis is read and commanded."""
    spreader: Annotated[SpreaderConfig | None, BeforeValidator(_sim_is_none)]
    """The spreader's signals, or `sim`."""
    operator: Annotated[OperatorConfig | None, BeforeValidator(_sim_is_none)]
    """The operator's signals, or `sim`, who always holds the enable."""
    outputs: OutputConfig = OutputConfig()
    """The guard's lamps or horns."""
    job: JobConfig | None = None
    """Where the PLC gives the container to pick. It is read once, at the start."""

    @model_validator(mode="before")
    @classmethod
    def _tags_inherit(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(links := data.get("links") or {}, dict):
            return data
        only = next(iter(links)) if len(links) == 1 else None
        filled = {
            name: _inherited(data[name], links, only, None)
            for name in ("axes", "spreader", "operator", "outputs", "job")
            if name in data
        }
        links = {name: _with_own_tags(link, links, name) for name, link in links.items()}
        return data | filled | {"links": links}

    def stored(self) -> dict[str, Any]:
        """As a rig file would have it."""
        data = self.model_dump(mode="json", exclude_none=True)
        return {"spreader": "sim", "operator": "sim"} | data

    def wires(self) -> Iterator[Wire]:
        for name in Wiring.model_fields:
            yield from _wires(getattr(self, name), (name,), "")

    def conflicts(self) -> Iterator[tuple[KeyPath, str]]:
        """What no one section can see."""
        wires = list(self.wires())
        if problems := [
            (one.path, cause) for one in wires if (cause := self._address_problem(one))
        ]:
            yield from problems
            return
        yield from self._overlaps([wire for wire in wires if wire.tag.fixed is None])

    def _address_problem(self, wire: Wire) -> str:
        tag = wire.tag
        if tag.fixed is not None:
            allowed = _MAY_BE_FIXED & set(wire.path) or wire.path[0] == "job"
            return "" if allowed else f"{dotted(wire.path)} cannot be fixed; it must be a signal"
        if tag.link not in self.links:
            return f"give a link; the links are {', '.join(self.links) or 'missing'}"
        link = self.links[tag.link]
        if tag.area not in link.AREAS:
            return f"on {link.protocol}, a tag has {' or '.join(link.AREAS)}, not {tag.area}"
        try:
            link.check_address(tag.address, written=wire.written)
        except ValueError as error:
            return str(error)
        return ""

    def _overlaps(self, wires: list[Wire]) -> Iterator[tuple[KeyPath, str]]:
        """A word that is written is written whole, so only other output bits may share it."""
        owners: dict[tuple[object, ...], list[Wire]] = {}
        for wire in sorted(wires, key=lambda wire: not wire.written):
            address = wire.tag.address
            for cell in address.cells:
                others = owners.setdefault((self.links[address.link].place, cell), [])
                if clash := next((one for one in others if not _share(one, wire)), None):
                    yield wire.path, f"{address} is also written as {dotted(clash.path)}"
                    break
                if wire.written:
                    others.append(wire)


def _share(first: Wire, second: Wire) -> bool:
    bits = {getattr(wire.tag, "bit", None) for wire in (first, second)} - {None}
    return second.written and len(bits) == 2 and first.tag.address == second.tag.address


def _wires(part: object, path: KeyPath, field: str) -> Iterator[Wire]:
    if isinstance(part, Tag):
        yield Wire(path, part, written=field in _WRITTEN, once=bool(_READ_ONCE & {*path[::2]}))
    elif isinstance(part, Section):
        for name, info in type(part).model_fields.items():
            yield from _wires(getattr(part, name), (*path, info.alias or name), name)
    elif isinstance(part, dict | tuple):
        for key, inner in part.items() if isinstance(part, dict) else enumerate(part):
            yield from _wires(inner, (*path, key), field)


def _with_own_tags(link: Any, links: dict[str, Any], name: str) -> Any:
    if not isinstance(link, dict):
        return link
    sections = link.keys() & {"heartbeat", "access"}
    return link | {key: _inherited(link[key], links, name, None) for key in sections}


def _inherited(part: Any, links: dict[str, Any], link: Any, unit: Any) -> Any:
    if isinstance(part, list):
        return [_inherited(inner, links, link, unit) for inner in part]
    if not isinstance(part, dict):
        return part
    if part.get("link") is not None and lower_case(part["link"]) != link:
        link, unit = lower_case(part["link"]), None
    unit = part.get("unit", unit)
    if not part.keys() & AREAS:
        return {key: _inherited(inner, links, link, unit) for key, inner in part.items()}
    of_link = links.get(link) if isinstance(link, str) else None
    if unit is None and isinstance(of_link, dict):
        unit = of_link.get("unit")
    return part | {"link": link, "unit": unit}
