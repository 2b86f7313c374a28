"""A YOLO model's ONNX file: the network, with its anchors and threshold as metadata."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from cranelab.core.units import Floats, Pixels
from cranelab.perception.holes.yolo_heads import STRIDES_PX
from cranelab.perception.model_files import Manifest, not_a_model, open_network

MANIFEST = Manifest("holes", "yolo")

Length = Annotated[float, Field(gt=0, lt=1e5)]


class YoloInfo(BaseModel):
    backbone: str
    anchors_px: list[tuple[Length, Length]] = Field(min_length=5, max_length=5)
    threshold: float = Field(gt=0, lt=1)


class YoloModel:
    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._session, manifest, metadata = open_network(path, threads)
        manifest.require(MANIFEST, path)
        try:
            self.info = YoloInfo.model_validate(metadata)
            shapes = [head.shape for head in self.heads(np.zeros((64, 32, 3), np.uint8))]
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise not_a_model(path, f"bad or missing {place}") from None
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise not_a_model(path, error) from None
        if shapes != [(15, 4, 2), (10, 2, 1)]:
            raise not_a_model(path, "its heads do not fit")

    def heads(self, image: Pixels) -> list[Floats]:
        return [head[0] for head in self._session.run(None, {"image": padded(image)[None]})]


def padded(image: Pixels) -> Pixels:
    """To whole cells of the coarser head, with grey at the right and below."""
    below_px, right_px = (-size_px % STRIDES_PX[-1] for size_px in image.shape[:2])
    if below_px == right_px == 0:
        return np.ascontiguousarray(image)
    return np.pad(image, ((0, below_px), (0, right_px), (0, 0)), constant_values=114)
