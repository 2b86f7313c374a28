"""`run.mcap`: every tick and the truth beside it, streamed to disk and back."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from foxglove_schemas_protobuf.FrameTransforms_pb2 import FrameTransforms
from foxglove_schemas_protobuf.Log_pb2 import Log
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema
from pydantic import BeforeValidator, ConfigDict, TypeAdapter

from cranelab.core.errors import InputError
from cranelab.core.signals import Phase, Status, Tick
from cranelab.results import foxglove
from cranelab.scenarios import Scenario
from cranelab.sim.truth import Truth

FORMAT = "1"
_METADATA = "cranelab"
_TICKS_PER_TRANSFORM = 5  # they are only for looking at; /truth has every pose


def _adapter(kind: Any) -> TypeAdapter[Any]:
    # JSON has no NaN, and a replay needs it back. pydantic takes a config only around a dataclass.
    return TypeAdapter(kind | None, config=ConfigDict(ser_json_inf_nan="strings"))


_TICK = _adapter(Annotated[Tick, BeforeValidator(lambda fields: {"telemetry": None} | fields)])
_TRUTH = _adapter(Truth)


class Recorder:
    """Writes a new file, never over an old one. Give `record` to a `Simulation` as `on_tick`."""

    def __init__(self, path: Path, scenario: Scenario) -> None:
        self._file = path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start(library="cranelab")
        self._writer.add_metadata(
            _METADATA, {"format": FORMAT, "scenario": scenario.model_dump_json()}
        )
        self._channels = {
            "/truth": self._json_channel("/truth", Truth),
            "/tick": self._json_channel("/tick", Tick),
            "/tf": self._protobuf_channel("/tf", FrameTransforms),
            "/log": self._protobuf_channel("/log", Log),
        }
        self._ticks = 0
        self._status: Status | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._file:
            self._writer.finish()

    def record(self, tick: Tick, truth: Truth) -> None:
        time_ns = round(tick.now_s * 1e9)
        self._add("/truth", time_ns, _to_json(_TRUTH, truth))
        self._add("/tick", time_ns, _to_json(_TICK, tick))
        if self._ticks % _TICKS_PER_TRANSFORM == 0:
            self._add("/tf", time_ns, foxglove.transforms(truth, time_ns).SerializeToString())
        for source, text, warning in _news(self._status, tick.status, truth):
            line = foxglove.log(source, text, time_ns, warning=warning)
            self._add("/log", time_ns, line.SerializeToString())
        self._ticks += 1
        self._status = tick.status

    def _add(self, topic: str, time_ns: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns, self._ticks)

    def _json_channel(self, topic: str, kind: type) -> int:
        schema = json.dumps(foxglove.json_schema(kind)).encode()
        schema_id = self._writer.register_schema(f"cranelab.{kind.__name__}", "jsonschema", schema)
        return self._writer.register_channel(topic, "json", schema_id)

    def _protobuf_channel(self, topic: str, kind: type) -> int:
        return self._writer.register_channel(topic, "protobuf", register_schema(self._writer, kind))


class Recording:
    """Iterates over `(Tick, Truth)` from the disk. A file that was cut short just ends early."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            metadata = next(
                record.metadata
                for record in self._records()
                if isinstance(record, Metadata) and record.name == _METADATA
            )
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except StopIteration:
            raise InputError(f"{path}: not a cranelab recording") from None
        if (found := metadata.get("format")) != FORMAT:
            raise InputError(f"{path}: recording format {found}; this cranelab reads {FORMAT}")
        self.scenario = Scenario.model_validate_json(metadata["scenario"])

    def __iter__(self) -> Iterator[tuple[Tick, Truth]]:
        topics: dict[int, str] = {}
        chunks = (record for record in self._records() if isinstance(record, Chunk))
        for record in (record for chunk in chunks for record in self._unpack(chunk)):
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message) and topics[record.channel_id] == "/truth":
                truth = _TRUTH.validate_json(record.data)
            elif isinstance(record, Message) and topics[record.channel_id] == "/tick":
                yield _TICK.validate_json(record.data), truth

    def _records(self) -> Iterator[McapRecord]:
        # In file order rather than by the index, which a killed run never wrote.
        with self.path.open("rb") as file:
            size = self.path.stat().st_size
            try:
                for record in StreamReader(file, emit_chunks=True).records:
                    if file.tell() < size:  # whatever reaches the end is not followed by a footer
                        yield record
            except (McapError, struct.error, UnicodeDecodeError):
                return

    def _unpack(self, chunk: Chunk) -> list[McapRecord]:
        try:
            return breakup_chunk(chunk, validate_crc=True)
        except Exception as error:  # each compression library has its own
            raise InputError(f"{self.path}: the recording is damaged ({error})") from None


def _to_json(adapter: TypeAdapter[Any], signal: Tick | Truth) -> bytes:
    # A user's controller may answer in NumPy's number types.
    return adapter.dump_json(
        signal, exclude_none=True, warnings=False, fallback=lambda number: number.item()
    )


def _news(before: Status | None, status: Status, truth: Truth) -> Iterator[tuple[str, str, bool]]:
    """Source, text, and whether it is a warning, of each thing that changed in this tick."""
    if before is None or (status.phase, status.reason) != (before.phase, before.reason):
        text = f"{status.phase}: {status.reason}" if status.reason else status.phase.value
        yield "sequence", text, status.phase in (Phase.HOLD, Phase.FAULT)
    guard, guard_before = status.guard, before.guard if before else None
    if guard and (guard_before is None or guard.state is not guard_before.state):
        yield "guard", guard.reason or guard.state.value, guard.state.stops
    for rule in status.overrides:
        if before is None or rule not in before.overrides:
            yield "supervisor", rule, True
    for touch in truth.touches:
        yield "contact", touch.what, not touch.on_target
