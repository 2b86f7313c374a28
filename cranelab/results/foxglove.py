"""What Foxglove needs in order to show a recording: schemas that it can parse, and its messages."""

import math

from foxglove_schemas_protobuf.FrameTransforms_pb2 import FrameTransforms
from foxglove_schemas_protobuf.Log_pb2 import Log
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera
from cranelab.core.nominal import NominalConfig
from cranelab.core.pose import Pose
from cranelab.core.signals import Tick
from cranelab.results.codec import Json
from cranelab.sim.truth import Truth


def parseable(schema: Json) -> Json:
    """A JSON Schema without its arrays of arrays, for which Foxglove refuses a channel."""
    if "items" in schema:
        return schema | {"items": parseable(schema["items"])}
    if "properties" not in schema:
        return schema
    fields = schema["properties"].items()
    kept = {name: parseable(field) for name, field in fields if not _is_nested_array(field)}
    return schema | {"properties": kept}


class Transforms:
    """The crane's parts in the frame `world`, and each camera under the name that its images have.

    Foxglove's camera frames are OpenCV's, as ours are.
    """

    def __init__(self, nominal: NominalConfig) -> None:
        self._spec = nominal.crane
        self._cameras = [
            (
                "spreader" if isinstance(mount, SpreaderCamera) else "world",
                name,
                Pose(mount.position_m, tuple(Rotation.from_matrix(mount.rotation).as_quat())),
            )
            for name, mount in nominal.mounts.items()
        ]

    def at(self, tick: Tick, truth: Truth | None, time_ns: int) -> FrameTransforms:
        parts = self._measured(tick)
        if truth is not None:
            parts = {"spreader": truth.spreader, "target": truth.target, "trolley": truth.trolley}
        message = FrameTransforms()
        for parent, name, pose in [("world", *part) for part in parts.items()] + self._cameras:
            frame = message.transforms.add(parent_frame_id=parent, child_frame_id=name)
            frame.timestamp.FromNanoseconds(time_ns)
            frame.translation.x, frame.translation.y, frame.translation.z = pose.position_m
            frame.rotation.x, frame.rotation.y, frame.rotation.z, frame.rotation.w = pose.quaternion
        return message

    def _measured(self, tick: Tick) -> dict[str, Pose]:
        """From the encoders, and the estimated sway while there is one."""
        drives, estimate = tick.telemetry, tick.status.estimate
        if drives is None or not drives.is_fresh(tick.now_s, math.inf):
            return {}
        (x_m, y_m, skew_rad), sway = drives.position, estimate.sway if estimate else (0, 0, 0)
        feet_m = self._spec.feet_height_m(drives.rope_length_m, drives.rope_load_n)
        return {
            "spreader": Pose.level((x_m + sway[0], y_m + sway[1], feet_m), skew_rad + sway[2]),
            "trolley": Pose.level((x_m, y_m, self._spec.trolley_height_m), skew_rad),
        }


def log(source: str, text: str, time_ns: int, *, warning: bool) -> Log:
    message = Log(name=source, message=text, level=Log.WARNING if warning else Log.INFO)
    message.timestamp.FromNanoseconds(time_ns)
    return message


def _is_nested_array(schema: Json) -> bool:
    return schema.get("items", {}).get("type") == "array"
