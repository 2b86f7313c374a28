"""A YOLO model's ONNX file: the network, with its anchors and threshold as metadata."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import onnxruntime
from pydantic import BaseModel, Field, ValidationError

from cranelab.core.errors import InputError
from cranelab.core.units import Floats, Pixels
from cranelab.perception.yolo_heads import STRIDES_PX

SHIPPED_MODEL = Path(__file__).parent / "models" / "holes-yolo.onnx"
METADATA_KEY = "cranelab"
MAX_BYTES = 512 * 2**20

Length = Annotated[float, Field(gt=0, lt=1e5)]


class YoloInfo(BaseModel):
    format: Literal[1] = 1
    backbone: str
    anchors_px: list[tuple[Length, Length]] = Field(min_length=5, max_length=5)
    threshold: float = Field(gt=0, lt=1)


class YoloModel:
    def __init__(self, path: Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would keep a plan for every size of image
        options.log_severity_level = 4
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.info = YoloInfo.model_validate_json(metadata.get(METADATA_KEY, ""))
            shapes = [head.shape for head in self.heads(np.zeros((64, 32, 3), np.uint8))]
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "metadata"
            raise InputError(
                f"{path}: not a model from this release's 'cranelab train': bad or missing {place}"
            ) from None
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise InputError(f"{path}: not a model from 'cranelab train': {error}") from None
        if shapes != [(15, 4, 2), (10, 2, 1)]:
            raise InputError(f"{path}: not a model from 'cranelab train': its heads do not fit")

    def heads(self, image: Pixels) -> list[Floats]:
        return [head[0] for head in self._session.run(None, {"image": padded(image)[None]})]


def padded(image: Pixels) -> Pixels:
    """To whole cells of the coarser head, with grey at the right and below."""
    below_px, right_px = (-size_px % STRIDES_PX[-1] for size_px in image.shape[:2])
    if below_px == right_px == 0:
        return np.ascontiguousarray(image)
    return np.pad(image, ((0, below_px), (0, right_px), (0, 0)), constant_values=114)
