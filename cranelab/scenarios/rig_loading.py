"""From a rig file to a valid `Rig` that needs no calibration file beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath, dotted
from cranelab.hil.calibration.lens_files import FOLDS_BACK, read_lens
from cranelab.hil.camera_config import CameraConfig, LensConfig
from cranelab.scenarios.document import Document
from cranelab.scenarios.problems import MAX_SHOWN, explain
from cranelab.scenarios.rig import SPREADER_CAMERAS, Rig

_USUAL_LIMITS = ("speed_mps", "accel_mps2", "lag_ms")
_LIMITS = {
    "skew": ("speed_degps", "accel_degps2", "lag_ms"),
    "hoist": (*_USUAL_LIMITS, "laden_speed_mps"),
}
_GEOMETRY = ("trolley_height_m", "sheave_height_m", "spreader_mass_kg", "sheave_spacing_m")
_FURTHEST_FROM_TWISTLOCK_M = 1.5
_UPRIGHT_COSINE = 0.9  # the detectors look for holes whose length runs down the picture


def load_rig(path: str | Path) -> Rig:
    """Raises `InputError`. No message repeats a value, which might be a secret."""
    path = Path(path)
    document = Document.read(path, "a rig file has sections such as 'axes:'", quotes_text=False)
    document.data.setdefault("name", path.stem[:200])
    try:
        rig = Rig.model_validate(document.data)
        problems = [(at, f"{dotted(at)}: {cause}") for at, cause in _conflicts(rig)]
    except ValidationError as error:
        problems = [explain(detail, Rig, repeat_value=False) for detail in error.errors()]
    document.refuse(problems[:MAX_SHOWN])
    folder = path.absolute().parent
    cameras = {}
    for name, camera in rig.cameras.items():
        try:
            cameras[name] = _with_its_files(camera, folder)
        except InputError as error:
            document.refuse([(("cameras", name, "lens"), f"cameras.{name}.lens: {error}")])
        if not all(0 <= share < 1 for share in cameras[name].beacon_share or ()):
            at = ("cameras", name, "beacon_px")
            document.refuse([(at, f"{dotted(at)}: it is outside the picture")])
    links = {
        name: link.model_copy(update=_anchored(link, link.FILES, folder))
        for name, link in rig.links.items()
    }
    return rig.model_copy(update={"cameras": cameras, "links": links})


def _anchored(section: object, names: tuple[str, ...], folder: Path) -> dict[str, Any]:
    return {name: str(folder / file) for name in names if (file := getattr(section, name))}


def _with_its_files(camera: CameraConfig, folder: Path) -> CameraConfig:
    changes = _anchored(camera, ("source",), folder) if camera.kind == "file" else {}
    if camera.reference:
        changes["reference"] = tuple(str(folder / file) for file in camera.reference)
    if given := camera.lens:
        lens = (
            read_lens(folder / given.file, given.camera, given.size_px)
            if given.file
            else given.model
        )
        if not lens.covers_frame:
            raise InputError(FOLDS_BACK)
        try:
            changes["lens"] = LensConfig.of(lens)
        except ValidationError:
            raise InputError(
                "a frame has 160 to 4096 px a side, and a focal length over 50"
            ) from None
    return camera.model_copy(update=changes)


def _conflicts(rig: Rig) -> Iterator[tuple[KeyPath, str]]:
    yield from rig.conflicts()
    yield from _unstated_limits(rig)
    if rig.axes.skew is None and (rig.crane is None or rig.crane.skew.fitted):
        yield ("axes",), "give skew, or set crane.skew to none if there is no skew drive"
    if rig.axes.skew and rig.crane and not rig.crane.skew.fitted:
        yield ("axes", "skew"), "leave it out, since crane.skew is none"
    hoist = rig.axes.hoist
    if hoist.travel and hoist.travel[0] < 1:
        yield ("axes", "hoist", "travel_m"), "this is the length of the ropes, so at least 1 m"
    if hoist.profile in ("abb", "cia402") and hoist.brake_open is None:
        yield ("axes", "hoist"), "give brake_open: it follows no reference until its brake is open"
    yield from _camera_conflicts(rig)


def _unstated_limits(rig: Rig) -> Iterator[tuple[KeyPath, str]]:
    real = [name for name, axis in rig.by_axis.items() if axis.profile != "sim"]
    missing = [key for key in _GEOMETRY if "hoist" in real and not _states(rig.crane, key)]
    for name in real:
        keys = _LIMITS.get(name, _USUAL_LIMITS)
        missing += [
            f"{name}.{key}" for key in keys if not _states(getattr(rig.crane, name, None), key)
        ]
    if missing:
        yield ("crane",), f"a real crane has no defaults; give {', '.join(missing)}"


def _states(section: Any, key: str) -> bool:
    return bool(section) and key in section.model_fields_set and getattr(section, key) is not None


def _camera_conflicts(rig: Rig) -> Iterator[tuple[KeyPath, str]]:
    sources: dict[str, str] = {}
    for name, camera in rig.cameras.items():
        if camera.kind == "sim":
            continue
        if (other := sources.setdefault(camera.source, name)) != name:
            yield ("cameras", name, "source"), f"it is the same as {other}'s"
        assert camera.position_m is not None
        if name not in SPREADER_CAMERAS:
            if camera.corner:
                yield ("cameras", name, "corner"), "only a spreader's camera has a corner"
            if camera.position_m[2] < 2:
                yield ("cameras", name, "position_m"), "a zone camera stands at least 2 m up"
        elif camera.reference or camera.beacon_px:
            yield ("cameras", name), "reference and beacon_px are only for a zone camera"
        elif max(map(abs, camera.position_m)) > _FURTHEST_FROM_TWISTLOCK_M:
            yield ("cameras", name, "position_m"), "measure it from its own twistlock, in metres"
        elif camera.rotation[2][2] > -0.5:
            yield ("cameras", name, "forward"), "a spreader's camera looks down, along -z"
        elif abs(camera.rotation[0][0]) < _UPRIGHT_COSINE:
            yield ("cameras", name, "right"), "the picture's width must run along x, or against it"
    pair = rig.spreader_cameras
    if len(pair) == 2:
        (x_a, y_a), (x_b, y_b) = pair[0].corner or (1, 1), pair[1].corner or (-1, -1)
        if (x_a, y_a) != (-x_b, -y_b):
            yield ("cameras", "spreader-b", "corner"), "the two cameras must watch diagonal corners"
