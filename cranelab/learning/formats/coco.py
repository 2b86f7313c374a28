"""COCO JSON, with cranelab's own keys for conditions, scene, camera, posture and centre."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.core.text import listed
from cranelab.core.units import Vec2
from cranelab.learning.formats import shapes
from cranelab.learning.formats.records import (
    Mark,
    Record,
    Records,
    is_ignored,
    number,
    read_bytes,
    stated_size_px,
)

_CAMERA = TypeAdapter(ZoneCamera)
_POLYGONS = TypeAdapter(list[list[float]])
_CORNERS, _CORNER_AND_SIZE = 0, 1


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Image(_Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None
    conditions: tuple[str, ...] | None = None
    scene: str | None = None
    camera: Any = None  # other tools have keys of this name too


class _Annotation(_Entry):
    image_id: str
    category_id: str
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = None
    ignore: bool | None = None
    difficult: Any = None
    attributes: Any = None  # CVAT's
    segmentation: Any = None
    bbox_mode: Any = None  # Detectron2's
    rotation: Any = None
    angle: Any = None
    centre_px: Vec2 | None = None
    posture: Any = None


class _Category(_Entry):
    id: str
    name: str
    supercategory: str | None = None


class _File(_Entry):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read_coco(path: Path) -> Records:
    file = _parse(path)
    _refuse_repeated_ids(path, "images", [image.id for image in file.images])
    _refuse_repeated_ids(path, "categories", [category.id for category in file.categories])
    names = {category.id: category.name for category in file.categories}
    records = {
        image.id: Record(
            place=f"{path}: images[{index}]",
            source=path,
            names=(image.file_name,),
            size_px=stated_size_px(image.width, image.height),
            conditions=tuple(dict.fromkeys(name.strip() for name in image.conditions or ())),
            scene=image.scene,
            camera=_camera(image, f"{path}: images[{index}].camera"),
        )
        for index, image in enumerate(file.images)
    }
    if file.annotations and all(map(_is_cvat_mask, file.annotations)):
        cause = "CVAT wrote every mask as a crowd, so none would be scored"
        raise InputError(f"{path}: {cause}; export the task as CVAT for images")
    for index, entry in enumerate(file.annotations):
        place = f"{path}: annotations[{index}]"
        if entry.image_id not in records:
            raise InputError(f"{place}: no image has the id {entry.image_id}")
        if entry.category_id not in names:
            raise InputError(f"{place}: no category has the id {entry.category_id}")
        records[entry.image_id].marks.append(
            Mark(
                place=place,
                category=names[entry.category_id],
                box=_box(entry, place),
                ignore=is_ignored(vars(entry)) or is_ignored(_attributes(entry)),
                centre_px=entry.centre_px,
                crouching=entry.posture == "crouching",
            )
        )
    # Roboflow adds an empty category, named after the project, as the parent of the real ones.
    parents = {
        entry.supercategory for entry in file.categories if entry.supercategory != entry.name
    }
    return Records(list(records.values()), [name for name in names.values() if name not in parents])


def not_coco(path: Path) -> str:
    """What a JSON file is instead, to follow its name in a message."""
    return _other_kind(_load(path))


def _attributes(entry: _Annotation) -> dict[str, Any]:
    return entry.attributes if isinstance(entry.attributes, dict) else {}


def _is_cvat_mask(entry: _Annotation) -> bool:
    is_mask = bool(entry.iscrowd) and isinstance(entry.segmentation, dict)
    return is_mask and "occluded" in _attributes(entry)


def _box(entry: _Annotation, place: str) -> Box:
    if entry.bbox_mode not in (None, _CORNERS, _CORNER_AND_SIZE):
        cause = f"bbox_mode is {str(entry.bbox_mode)[:40]}"
        raise InputError(f"{place}: {cause}, and must be 0 for corners or 1 for COCO's own")
    if entry.rotation or entry.angle:
        key = "rotation" if entry.rotation else "angle"
        cure = "write it as attributes.rotation, in degrees about the box's middle"
        raise InputError(f"{place}: COCO gives {key} no unit or pivot; {cure}")
    box = shapes.between(*entry.bbox) if entry.bbox_mode == _CORNERS else Box(*entry.bbox)
    rotation = str(_attributes(entry).get("rotation") or 0)
    rotation_deg = number(rotation, place, "attributes.rotation")
    if not rotation_deg or isinstance(entry.segmentation, dict):  # a mask's box is its bounds
        return box
    try:
        polygons = _POLYGONS.validate_python(entry.segmentation or [])
    except ValidationError:
        raise InputError(f"{place}.segmentation: neither polygons nor a mask") from None
    if len(outline := [coordinate for polygon in polygons for coordinate in polygon]) >= 6:
        bounds = shapes.around_points(outline)
        # Some tools write the box's own corners there, and as unrotated as the box is.
        if len(set(outline[::2])) > 2 or not np.allclose(bounds, box, atol=0.5):
            return bounds
    return shapes.around_rotated(box, rotation_deg)


def _camera(image: _Image, place: str) -> ZoneCamera | None:
    if not (isinstance(image.camera, dict) and {"lens", "rotation"} <= image.camera.keys()):
        return None
    try:
        camera = _CAMERA.validate_python(image.camera)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{place}.{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    lens, rotation = camera.lens, np.array(camera.rotation)
    if not (
        len(lens.distortion) == 5
        and np.isfinite([*lens.centre_px, *lens.distortion, *camera.position_m]).all()
        and all(0 < focal_px <= 20 * lens.width_px for focal_px in lens.focal_px)
        and np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3)
    ):
        raise InputError(f"{place}: its lens, position or rotation is not that of a camera")
    if (lens.width_px, lens.height_px) != (image.width, image.height):
        raise InputError(f"{place}: its lens is for another width and height than the image's")
    return camera


def _load(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: not JSON: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not usable JSON: {error}") from error


def _other_kind(document: Any) -> str:
    first = document[0] if isinstance(document, list) and document else document
    keys = listed(first if isinstance(first, dict) else ())
    found = (
        f"is a list, whose first entry has {keys}" if isinstance(document, list) else f"has {keys}"
    )
    return f"{found}, where COCO has images, annotations and categories"


def _parse(path: Path) -> _File:
    document = _load(path)
    if not isinstance(document, dict) or not _File.model_fields.keys() <= document.keys():
        raise InputError(f"{path}: not COCO labels: it {_other_kind(document)}")
    try:
        return _File.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        raise InputError(f"{path}: {place[1:]}: {first['msg']}") from error


def _refuse_repeated_ids(path: Path, key: str, ids: list[str]) -> None:
    seen: dict[str, int] = {}
    for index, id_ in enumerate(ids):
        if seen.setdefault(id_, index) != index:
            raise InputError(f"{path}: {key}[{index}]: {key}[{seen[id_]}] has the id {id_} too")
