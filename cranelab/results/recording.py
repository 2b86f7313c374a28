"""`run.mcap`: every tick, and the truth or the frames beside it, streamed to disk and back."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from mcap.records import Channel, Message, Metadata, Schema
from mcap_protobuf.schema import register_schema
from pydantic_core import from_json

from cranelab.core.errors import InputError
from cranelab.core.signals import Phase, Status, Tick
from cranelab.results import foxglove, mcap_file
from cranelab.results.channels import TICK, TRUTH
from cranelab.results.codec import Codec, Json
from cranelab.results.mcap_file import Damage
from cranelab.results.migration import FORMAT, migration_from
from cranelab.scenarios import Scenario
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.truth import Truth

_METADATA = "cranelab"
_TICKS_PER_TRANSFORM = 5  # they are only for looking at; /truth has every pose
_TICKS_PER_FLUSH = 50  # a killed run loses no more
_MAX_DAMAGE_NAMED = 5


class Recorder:
    """Writes a new file, never over an old one. Give `record` to a `Simulation` as `on_tick`."""

    def __init__(
        self, path: Path, scenario: Scenario, mission: Mission | None = None, epoch_ns: int = 0
    ) -> None:
        """`epoch_ns` is the log time of the run's time 0."""
        nominal = nominal_config(scenario, mission)
        self._transforms = foxglove.Transforms(nominal)
        self._file, self._epoch_ns = path.open("xb"), epoch_ns
        self._writer = mcap_file.new_writer(self._file)
        metadata = {"format": str(FORMAT), "scenario": scenario.model_dump_json()}
        if mission is not None:
            metadata |= {"mission": mission.model_dump_json(), "epoch_ns": str(epoch_ns)}
        self._writer.add_metadata(_METADATA, metadata)
        self.flush()
        self._sealer = mcap_file.Sealer(path)
        self._channels: dict[str, int] = {}
        self._ticks = 0
        self._status: Status | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            with self._file:
                self._writer.finish()
        finally:
            self._sealer.dismiss()

    def time_ns(self, time_s: float) -> int:
        return self._epoch_ns + round(time_s * 1e9)

    def record(self, tick: Tick, truth: Truth | None) -> None:
        time_ns = self.time_ns(tick.now_s)
        if truth is not None:
            self._add_signal("/truth", time_ns, TRUTH, truth)
        self._add_signal("/tick", time_ns, TICK, tick)
        if self._ticks % _TICKS_PER_TRANSFORM == 0:
            self.add("/tf", time_ns, self._transforms.at(tick, truth, time_ns))
        for source, text, warning in _news(self._status, tick.status, truth):
            self.add("/log", time_ns, foxglove.log(source, text, time_ns, warning=warning))
        self._ticks += 1
        self._status = tick.status
        if self._ticks % _TICKS_PER_FLUSH == 0:
            self.flush()

    def add(self, topic: str, time_ns: int, message: Any) -> None:
        """A Protobuf message."""
        if topic not in self._channels:
            self._channels[topic] = self._protobuf_channel(topic, type(message))
        self._add(topic, time_ns, message.SerializeToString())

    def flush(self) -> None:
        """What has been recorded can be read from here on, even if the process is killed."""
        self._writer.flush()

    def _add_signal(self, topic: str, time_ns: int, codec: Codec, signal: Tick | Truth) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._json_channel(topic, codec)
        self._add(topic, time_ns, codec.encode(signal))

    def _add(self, topic: str, time_ns: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns, self._ticks)

    def _json_channel(self, topic: str, codec: Codec) -> int:
        schema = json.dumps(foxglove.parseable(codec.described)).encode()
        schema_id = self._writer.register_schema(codec.name, "jsonschema", schema)
        return self._writer.register_channel(topic, "json", schema_id)

    def _protobuf_channel(self, topic: str, kind: type) -> int:
        return self._writer.register_channel(topic, "protobuf", register_schema(self._writer, kind))


class DamagedRecording(InputError):
    pass


class Other(NamedTuple):
    """A message that is neither a tick nor the truth."""

    topic: str
    schema: str
    time_s: float
    data: bytes


class Recording:
    """Iterates over `(Tick, Truth)` from the disk. A real rig has a `mission`, and no truth.

    A file that was cut short ends early, and other damage raises `InputError`. Once it has been
    read, `damage` names either.
    """

    def __init__(self, path: str | Path, *, salvage: bool = False) -> None:
        """To `salvage` is to go on past any damage, with the ticks that are left."""
        self.path, self._salvage = Path(path), salvage
        self._damage: list[str] = []
        metadata = self._metadata()
        try:
            self._migration = migration_from(metadata.get("format"), "recording")
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        try:
            scenario = self._migration.scenario(json.loads(metadata["scenario"]))
            self.scenario = Scenario.model_validate(scenario)
            self.mission: Mission | None = None
            if stored := metadata.get("mission"):
                self.mission = Mission.model_validate(json.loads(stored))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: its scenario or rig is damaged, or is newer") from None
        self.epoch_ns = int(metadata.get("epoch_ns", 0))

    def __iter__(self) -> Iterator[tuple[Tick, Truth | None]]:
        for entry in self.entries():
            if not isinstance(entry, Other):
                yield entry

    def with_truth(self) -> Iterator[tuple[Tick, Truth]]:
        return ((tick, truth) for tick, truth in self if truth is not None)

    @property
    def damage(self) -> str:
        """Empty for a whole file."""
        more = ["and more"] if len(self._damage) > _MAX_DAMAGE_NAMED else []
        named = "; ".join(self._damage[:_MAX_DAMAGE_NAMED] + more)
        return f"{self.path}: the recording is damaged: {named}" if named else ""

    def entries(self) -> Iterator[tuple[Tick, Truth | None] | Other]:
        """In the order that they were written in."""
        schemas: dict[int, str] = {}
        channels: dict[int, Channel] = {}
        truth, number, last_s = None, 0, None
        self._damage = []
        for record in mcap_file.records(self.path):
            if isinstance(record, Damage):
                self._note(record, last_s)
            elif isinstance(record, Schema):
                schemas[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif not (isinstance(record, Message) and (channel := channels.get(record.channel_id))):
                continue
            elif channel.topic == "/truth":
                truth = self._decoded(record, TRUTH, self._migration.truth)
            elif channel.topic == "/tick":
                if record.sequence > number:
                    self._note(Damage(f"{record.sequence - number} ticks are missing"), last_s)
                tick = self._decoded(record, TICK, self._migration.tick)
                number, last_s = record.sequence + 1, tick.now_s
                yield tick, truth
            else:
                time_s = (record.log_time - self.epoch_ns) / 1e9
                yield Other(channel.topic, schemas.get(channel.schema_id, ""), time_s, record.data)

    def _decoded(self, message: Message, codec: Codec, migrate: Callable[[Json], Json]) -> Any:
        try:
            return codec.decode(migrate(from_json(message.data)))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            place = f"{self.path}: message {message.sequence} is not a {codec.name}"
            raise InputError(f"{place}: {error}") from None

    def _note(self, damage: Damage, last_s: float | None) -> None:
        where = "before its first tick" if last_s is None else f"after the tick at {last_s:.2f} s"
        self._damage.append(f"{damage.what}, {where}")
        if damage.spoils_messages and not self._salvage:
            raise DamagedRecording(self.damage)

    def _metadata(self) -> dict[str, str]:
        try:
            for record in mcap_file.records(self.path):
                if isinstance(record, Metadata) and record.name == _METADATA:
                    return record.metadata
                if isinstance(record, Damage):
                    self._note(record, None)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        raise InputError(self.damage or f"{self.path}: not a cranelab recording")


def _news(
    before: Status | None, status: Status, truth: Truth | None
) -> Iterator[tuple[str, str, bool]]:
    """Source, text, and whether it is a warning, of each thing that changed in this tick."""
    if status.is_news_after(before):
        text = f"{status.phase}: {status.reason}" if status.reason else status.phase.value
        yield "executor", text, status.halted or status.phase in (Phase.HOLD, Phase.FAULT)
    guard, guard_before = status.guard, before.guard if before else None
    if guard and (guard_before is None or guard.state is not guard_before.state):
        yield "guard", guard.reason or guard.state.value, guard.state.stops
    for rule in status.overrides:
        if before is None or rule not in before.overrides:
            yield "safety filter", rule, True
    for touch in truth.touches if truth else ():
        yield "contact", touch.what, not touch.on_target
