"""What the emulator's rig file has in common over every protocol."""

import math
from typing import Any

from cranelab.core.axes import AxisSpec

Data = dict[str, Any]  # a part of a rig file, before it is validated

JOB = ("x_m", "y_m", "top_m", "neighbours_top_m", "length_ft", "gross_kg")


def geometry(name: str, spec: AxisSpec) -> Data:
    length, ends = ("deg", map(math.degrees, spec.travel)) if name == "skew" else ("m", spec.travel)
    return {"sign": 1, f"zero_{length}": 0, f"travel_{length}": [round(end, 3) for end in ends]}
