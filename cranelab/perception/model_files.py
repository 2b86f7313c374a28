"""A model's file, which may be damaged, too large, or for another task, and its manifest.

A file is NumPy arrays (.npz) or an ONNX network (.onnx). Its suffix says no more than that: the
manifest inside names the task and the detector.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cranelab.core.errors import InputError

FORMAT = 2
SHIPPED = Path(__file__).parent / "models"
METADATA_KEY = "cranelab"  # of an ONNX file: JSON with the manifest and the detector's settings
MAX_ARRAY_BYTES = 16 * 2**20  # unpacked
MAX_NETWORK_BYTES = 512 * 2**20

Task = Literal["holes", "people"]
Arrays = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")

_DAMAGE = (  # of the archive, and then of an array
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(KeyError, ValueError, TypeError, OverflowError, MemoryError),
)


class Manifest(NamedTuple):
    task: str
    detector: str  # its name in the registry

    def as_stored(self) -> dict[str, Any]:
        return {"format": FORMAT, **self._asdict()}

    def require_task(self, task: str, source: object) -> None:
        if self.task != task:
            raise InputError(f"{source}: is a model for {self.task[:40]}, not for {task}")

    def require(self, wanted: "Manifest", source: object) -> None:
        self.require_task(wanted.task, source)
        if self.detector != wanted.detector:
            raise InputError(f"{source}: is a {self.detector[:40]} model, not {wanted.detector}")


class Network(NamedTuple):
    session: Any  # ONNX Runtime's
    manifest: Manifest
    metadata: dict[str, Any]


def not_a_model(path: Path, cause: object) -> InputError:
    return InputError(f"{path}: not a model from 'cranelab train': {cause}")


def read_manifest(path: Path) -> Manifest:
    if path.suffix.lower() == ".onnx":
        return open_network(path, threads=1, optimise=False).manifest
    with _open_arrays(path) as (_, manifest):
        return manifest


def write_arrays(path: Path, manifest: Manifest, arrays: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **manifest.as_stored(), **arrays)


def read_arrays(
    path: Path,
    wanted: Manifest,
    build: Callable[[Arrays], Model],
    is_sound: Callable[[Model], bool],
) -> Model:
    with _open_arrays(path) as (arrays, manifest):
        manifest.require(wanted, path)
        model = build(arrays)
    if not is_sound(model):
        raise not_a_model(path, "its arrays do not fit")
    return model


def open_network(path: Path, threads: int | None = None, *, optimise: bool = True) -> Network:
    import onnxruntime  # slow to import, and a scenario's validation needs the registry

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every size of image
    options.log_severity_level = 4
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with _reading(path):
        _limit_size(path, path.stat().st_size, MAX_NETWORK_BYTES)
        content = path.read_bytes()
        try:
            session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise not_a_model(path, error) from None
        if (text := session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)) is None:
            raise not_a_model(path, "missing metadata")
        metadata = json.loads(text)
        return Network(session, _manifest(path, metadata, Manifest("holes", "yolo")), metadata)


@contextmanager
def _open_arrays(path: Path) -> Iterator[tuple[Arrays, Manifest]]:
    with _reading(path):
        with zipfile.ZipFile(path) as archive:
            _limit_size(path, sum(entry.file_size for entry in archive.infolist()), MAX_ARRAY_BYTES)
        with np.load(path, allow_pickle=False) as arrays:
            format_1 = (
                Manifest("people", "hog") if "subject" in arrays else Manifest("holes", "lbp")
            )
            yield arrays, _manifest(path, arrays, format_1)


def _manifest(path: Path, stored: Mapping[str, Any], format_1: Manifest) -> Manifest:
    """Format 1 has no manifest, but had so few detectors that the kind of file tells."""
    stored_format = int(stored["format"])
    if stored_format == 1:
        return format_1
    if stored_format != FORMAT:
        cause = f"this release reads model formats 1 to {FORMAT}, not {stored_format}"
        raise InputError(f"{path}: {cause}")
    if missing := [key for key in Manifest._fields if key not in stored]:
        raise not_a_model(path, f"its manifest names no {missing[0]}")
    return Manifest(*(str(stored[key]) for key in Manifest._fields))


def _limit_size(path: Path, size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes >> 20} MiB")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise not_a_model(path, error) from None
