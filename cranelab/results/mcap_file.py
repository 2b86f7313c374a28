"""An MCAP file's records with whatever is damaged in it, and a whole copy of those that are left.

The library's readers need an index, or else pass over zeroed bytes and stop without a word. This
file also runs as a program, and so imports nothing of cranelab's.
"""

import contextlib
import io
import os
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC, Writer

_HEAD = struct.Struct("<BQ")  # a record's opcode and length
_CRC_BYTES, _INDEX_HEAD_BYTES = 4, 6
# Every chunk of ours names its compression, after two times, a size and a checksum.
_ZSTD, _ZSTD_AT = struct.pack("<I", 4) + b"zstd", _HEAD.size + 3 * 8 + _CRC_BYTES
_BLOCK_BYTES, _MAX_CHUNK_BYTES = 1 << 20, 1 << 30
_UNFINISHED = "cranelab.unfinished"  # the metadata that marks a killed run's file


class Damage(NamedTuple):
    what: str
    # Otherwise the messages that were read are all as they were written, from the first on.
    spoils_messages: bool = False


def new_writer(file: IO[bytes]) -> Writer:
    writer = Writer(file, enable_data_crcs=True)
    writer.start(library="cranelab")
    return writer


def records(path: Path) -> Iterator[McapRecord | Damage]:
    """Metadata, schemas, channels and messages in the file's order; none if it is no MCAP file.

    After damage it goes on with the next sound chunk.
    """
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            return
        walk = _Walk(file)
        while not walk.has_ended:
            try:
                found = walk.step()
            except OSError:
                raise
            except Exception:  # the parser and each compression library have their own
                found = walk.skip_damage()
            yield from found


class _Walk:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, os.fstat(file.fileno()).st_size
        self._at = len(MCAP0_MAGIC)
        self._crc: int | None = zlib.crc32(MCAP0_MAGIC)  # of its section, unless some was skipped
        self._in_index = self.has_ended = False

    def step(self) -> list[McapRecord | Damage]:
        opcode, body = self._read(self._at)
        found = [] if self._in_index else _parsed(opcode, body)
        whole = _HEAD.pack(opcode, len(body)) + body
        if opcode == Opcode.DATA_END:
            if not self._has_crc(body, b""):
                found.append(Damage("its checksum is wrong", spoils_messages=True))
            self._in_index, self._crc = True, 0
        elif opcode == Opcode.FOOTER:
            if not self._has_crc(body, whole[:-_CRC_BYTES]):
                raise ValueError("the index's checksum is wrong")
            if self._file.read(len(MCAP0_MAGIC) + 1) != MCAP0_MAGIC:
                raise ValueError("it does not end after its footer")
            self.has_ended = True
        elif self._crc is not None:
            self._crc = zlib.crc32(whole, self._crc)
        self._at += len(whole)
        return found

    def skip_damage(self) -> list[McapRecord | Damage]:
        first, self._crc = self._at, None
        following = None if self._in_index else self._sound_chunk_after(first)
        if following is not None:
            self._at = following
            damage = Damage(f"bytes {first} to {following} cannot be read", spoils_messages=True)
            return [damage, *self._indexed_channels()]
        self.has_ended = True
        self._file.seek(-len(MCAP0_MAGIC), os.SEEK_END)
        if self._in_index:
            return [Damage("its index cannot be read")]
        if self._size > len(MCAP0_MAGIC) and self._file.read() == MCAP0_MAGIC:
            return [Damage(f"nothing can be read from byte {first} on", spoils_messages=True)]
        return [Damage(f"it is cut short at byte {first}")]

    def _read(self, at: int) -> tuple[int, bytes]:
        self._file.seek(at)
        opcode, length = _HEAD.unpack(self._file.read(_HEAD.size))
        if not opcode or length > min(self._size - at - _HEAD.size, _MAX_CHUNK_BYTES):
            raise ValueError("this is no record")
        return opcode, self._file.read(length)

    def _has_crc(self, body: bytes, covered: bytes) -> bool:
        """A stored 0 means that none was computed."""
        stored = int.from_bytes(body[-_CRC_BYTES:], "little")
        return not stored or self._crc is None or stored == zlib.crc32(covered, self._crc)

    def _sound_chunk_after(self, at: int) -> int | None:
        for start in range(at + 1 + _ZSTD_AT, self._size, _BLOCK_BYTES):
            self._file.seek(start)
            block, offset = self._file.read(_BLOCK_BYTES + len(_ZSTD) - 1), -1
            while (offset := block.find(_ZSTD, offset + 1)) >= 0:
                with contextlib.suppress(Exception):
                    opcode, body = self._read(start + offset - _ZSTD_AT)
                    if opcode == Opcode.CHUNK and _parsed(opcode, body):
                        return start + offset - _ZSTD_AT
        return None

    def _indexed_channels(self) -> list[McapRecord]:
        """The index repeats them, in case the chunk that announced them is lost."""
        self._file.seek(0)
        with contextlib.suppress(Exception):
            if summary := make_reader(self._file).get_summary():
                return [*summary.schemas.values(), *summary.channels.values()]
        return []


def _parsed(opcode: int, body: bytes) -> list[McapRecord | Damage]:
    stream = ReadDataStream(io.BytesIO(body))
    match opcode:
        case Opcode.CHUNK:
            if (chunk := Chunk.read(stream)).uncompressed_size > _MAX_CHUNK_BYTES:
                raise ValueError("this is no chunk")
            return [*breakup_chunk(chunk, validate_crc=True)]
        case Opcode.METADATA:
            metadata = Metadata.read(stream)
            return [Damage("its run was killed") if metadata.name == _UNFINISHED else metadata]
        case Opcode.MESSAGE_INDEX:  # older recordings have no checksum that covers it
            offsets = [offset for _, offset in struct.iter_unpack("<QQ", body[_INDEX_HEAD_BYTES:])]
            if len(set(offsets)) < len(offsets):
                return [Damage("a chunk's index is spoilt")]
        case Opcode.SCHEMA:
            return [Schema.read(stream)]
        case Opcode.CHANNEL:
            return [Channel.read(stream)]
        case Opcode.MESSAGE:
            return [Message.read(stream, len(body))]
    return []


def copy_whole(source: Path, file: IO[bytes], *, unfinished: bool = False) -> list[Damage]:
    """Writes all that can be read, with an index. Returns what was damaged."""
    writer, damage = new_writer(file), []
    schemas, channels = {0: 0}, dict[int, int]()  # the copy's numbers, by the source's
    for one in records(source):
        if isinstance(one, Damage):
            damage.append(one)
        elif isinstance(one, Metadata):
            writer.add_metadata(one.name, one.metadata)
        elif isinstance(one, Schema) and one.id not in schemas:
            schemas[one.id] = writer.register_schema(one.name, one.encoding, one.data)
        elif isinstance(one, Channel) and one.id not in channels:
            schema_id = schemas.get(one.schema_id, 0)
            channels[one.id] = writer.register_channel(
                one.topic, one.message_encoding, schema_id, one.metadata
            )
        elif isinstance(one, Message) and one.channel_id in channels:
            writer.add_message(
                channels[one.channel_id], one.log_time, one.data, one.publish_time, one.sequence
            )
    if unfinished:
        writer.add_metadata(_UNFINISHED, {})
    writer.finish()
    return damage


class Sealer:
    """Finishes a file if this process dies before `dismiss`, as viewers refuse an unfinished one.

    Until then it is only a shell that waits, in a session of its own.
    """

    def __init__(self, path: Path) -> None:
        program = [sys.executable, "-P", __file__, str(path.absolute())]
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _ || exec "$@"', "cranelab-sealer", *program],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

    def dismiss(self) -> None:
        if self._shell.returncode is None:
            self._shell.communicate(b"\n")


def _seal(path: Path) -> None:
    """The file stays as it is unless the whole copy could be written."""
    copy = path.with_name(f".{path.name}.sealing")
    try:
        with contextlib.suppress(OSError), copy.open("xb") as file:
            damage = copy_whole(path, file, unfinished=True)
            file.flush()
            os.fsync(file.fileno())
            if damage and not any(one.spoils_messages for one in damage):
                copy.replace(path)
    finally:
        copy.unlink(missing_ok=True)


if __name__ == "__main__":
    _seal(Path(sys.argv[1]))
