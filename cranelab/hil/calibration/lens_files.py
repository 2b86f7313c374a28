"""The lens in a calibration file of OpenCV, ROS or Kalibr."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cranelab.core.camera import Lens
from cranelab.core.errors import InputError
from cranelab.core.numerals import finite_number
from cranelab.core.text import listed
from cranelab.hil.calibration.storage import read_tree

MAX_ERROR_PX = 2.0
FOLDS_BACK = "its distortion folds back inside the frame; calibrate it again"

_MATRIX = ("camera_matrix", "K", "M", "mtx", "intrinsic_matrix", "intrinsics")
_DISTORTION = ("distortion_coefficients", "distortion_coeffs", "dist_coeffs", "dist", "D")
_SIZE = ("image_size", "resolution", "camera_resolution")
_ERROR = ("avg_reprojection_error", "reprojection_error", "rms")
_MODEL = ("distortionmodel", "cameramodel", "distortiontype", "modeltype")
_MODEL_OR_MAKE = ("model", "lensmodel", "cameratype")
_POLYNOMIAL = re.compile(
    r"(pinhole)?(plumbbob|radtan|radialtangential|brownconrady|none)?|rational.*"
)
_FISHEYE = re.compile(r"fisheye|equi|kannala", re.IGNORECASE)
_FISHEYE_FLAGS = ("fisheyemodel", "fisheye", "isfisheye", "usefisheye")
_RECALIBRATE = "calibrate it again with `cranelab calibrate lens`"
_MAX_SKEW_PX = 0.01

Keys = dict[str, Any]


class StatedLens(NamedTuple):
    lens: Lens
    error_px: float | None  # the fit's rms, if the file gives it

    @property
    def unfit(self) -> str:
        """Why the file's own figures rule it out, if they do."""
        if self.error_px is None or self.error_px <= MAX_ERROR_PX:
            return ""
        cause = f"its reprojection error is {self.error_px:.2f} px, over {MAX_ERROR_PX:g} px"
        return f"{cause}, so it is unfit; {_RECALIBRATE}"

    @property
    def faults(self) -> list[str]:
        """Every reason for which a rig would refuse it."""
        return list(filter(None, (self.unfit, "" if self.lens.covers_frame else FOLDS_BACK)))


def read_lens(
    path: Path, camera: int | None = None, size_px: tuple[int, int] | None = None
) -> Lens:
    """`camera` counts from 1, in a file that has several. Raises `InputError`."""
    stated = read_stated(path, camera, size_px)
    if stated.unfit:
        raise InputError(f"{path}: {stated.unfit}")
    return stated.lens


def read_stated(
    path: Path, camera: int | None = None, size_px: tuple[int, int] | None = None
) -> StatedLens:
    """As `read_lens`, however poor the fit that the file states."""
    tree = read_tree(path)
    try:
        keys = _one_camera(tree, camera)
        distortion = _distortion(keys)
        fx, fy, cx, cy = _pinhole(keys)
        width_px, height_px = _size_px(keys, size_px)
        if not (0 < cx < width_px and 0 < cy < height_px):
            cause = f"its centre, ({cx:g}, {cy:g}), is outside a frame of {width_px}×{height_px} px"
            raise ValueError(f"{cause}; give the size that it was calibrated at")
        whole = Lens(
            width_px=width_px,
            height_px=height_px,
            focal_px=(fx, fy),
            centre_px=(cx, cy),
            distortion=distortion,
        )
        lens = _as_captured(whole, keys)
        error_px = _numbers(keys, _ERROR, (1,))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if size_px is not None and tuple(size_px) != (lens.width_px, lens.height_px):
        cause = f"it is for {lens.width_px}×{lens.height_px} px, not {size_px[0]}×{size_px[1]} px"
        raise InputError(f"{path}: {cause}; leave size_px out, or calibrate at that size")
    return StatedLens(lens, error_px[0] if error_px else None)


def as_opencv_yaml(lens: Lens, error_px: float) -> str:
    def matrix(name: str, rows: int, values: list[float]) -> str:
        shape = f"   rows: {rows}\n   cols: {len(values) // rows}\n   dt: d\n"
        return f"{name}: !!opencv-matrix\n{shape}   data: {values}\n"

    return (
        f"%YAML:1.0\n---\nimage_width: {lens.width_px}\nimage_height: {lens.height_px}\n"
        + matrix("camera_matrix", 3, lens.matrix.ravel().tolist())
        + matrix("distortion_coefficients", 1, np.array(lens.distortion).tolist())
        + f"avg_reprojection_error: {error_px:.4f}\n"
    )


def _one_camera(tree: Keys, camera: int | None) -> Keys:
    """OpenCV's stereo files number their keys from 1, and Kalibr its sections from 0."""
    several: dict[int, Keys] = {}
    for key, value in tree.items():
        if re.fullmatch(r"cam\d", key) and isinstance(value, dict):
            several[int(key[-1]) + 1] = value
        elif re.fullmatch(r"(m|k|cameramatrix)[1-9]", key) and not isinstance(value, str):
            own = {name[:-1]: one for name, one in tree.items() if name.endswith(key[-1])}
            several[int(key[-1])] = tree | own
    several = several or {1: tree}
    if camera is None and len(several) == 1:
        return next(iter(several.values()))
    if camera not in several:
        if camera is None:  # no choice would help a file of fisheyes
            _check_model(next(iter(several.values())))
        numbers = " or ".join(map(str, sorted(several)))
        held = "one camera" if len(several) == 1 else f"{len(several)} cameras"
        raise ValueError(f"it holds {held}; give camera as {numbers}")
    return several[camera]


def _check_model(keys: Keys) -> str:
    """The distortion model's name, if the file gives one."""
    names = [str(keys[key]).lower() for key in _MODEL if key in keys]
    names += [str(keys[key]) for key in _MODEL_OR_MAKE if _FISHEYE.search(str(keys.get(key)))]
    if any(str(keys.get(key, "0")).lower() not in ("0", "false") for key in _FISHEYE_FLAGS):
        names.append("fisheye")
    if any(_numbers(keys, ("xi",), (1,)) or ()):
        names.append("omnidirectional, with xi")
    for name in names:
        if not _POLYNOMIAL.fullmatch(re.sub(r"[\W_]", "", name)):
            name = "equidistant (fisheye)" if name in ("equidistant", "equi") else name[:40]
            raise ValueError(f"its model is {name}, and only plumb_bob is read; {_RECALIBRATE}")
    return next((name for name in names if name not in ("", "pinhole")), "")


def _distortion(keys: Keys) -> tuple[float, ...]:
    model = _check_model(keys)
    terms = _numbers(keys, _DISTORTION, (0, 4, 5, 8, 12, 14))
    if model == "none":
        if any(terms or ()):
            raise ValueError("its distortion_model is none, but its coefficients are not 0")
        return (0.0,) * 5
    if terms is None:
        _pinhole(keys)  # the likelier cause, in a file of another kind
        raise ValueError(f"it has no distortion_coefficients among its keys, {listed(keys)}")
    if len(terms) == 4 and not model and any(terms):
        raise ValueError(
            "four distortion_coefficients and no distortion_model may be OpenCV's fisheye, which"
            " is not read; if they are k1, k2, p1 and p2, add distortion_model: plumb_bob"
        )
    if any(terms[5:]):
        name = "rational" if any(terms[5:8]) else "thin prism or tilted"
        raise ValueError(f"its model is {name}, and only plumb_bob is read; {_RECALIBRATE}")
    return (*terms, *[0.0] * 5)[:5]


def _pinhole(keys: Keys) -> tuple[float, float, float, float]:
    values = _numbers(keys, _MATRIX, (4, 9) if "intrinsics" in keys else (9,))
    if values is None:
        needed = "it needs that, distortion_coefficients, image_width and image_height"
        raise ValueError(f"it has no camera_matrix among its keys, {listed(keys)}; {needed}")
    if len(values) == 4:
        fx, fy, cx, cy = values
    else:
        fx, skew_px, cx, below, fy, cy, *last_row = values
        if below or last_row != [0, 0, 1]:
            raise ValueError("camera_matrix should end in the row 0, 0, 1; is it transposed?")
        if abs(skew_px) > _MAX_SKEW_PX:
            cause = f"camera_matrix has a skew of {skew_px:g} px, which is not read"
            raise ValueError(f"{cause}; {_RECALIBRATE}")
    if min(fx, fy) <= 0:
        raise ValueError("camera_matrix has no focal length; the camera is not calibrated")
    return fx, fy, cx, cy


def _size_px(keys: Keys, given_px: tuple[int, int] | None) -> tuple[int, int]:
    sides = [_numbers(keys, (f"image_{side}", side), (1,)) or [] for side in ("width", "height")]
    stated = [*sides[0], *sides[1]] or _numbers(keys, _SIZE, (2,))
    if not stated:
        if given_px is None:
            raise ValueError("it has no image size; give size_px, that of its pictures")
        return given_px
    if len(stated) != 2 or not all(side.is_integer() and 0 < side < 2**16 for side in stated):
        raise ValueError("image_width and image_height should both be whole numbers of pixels")
    width_px, height_px = map(int, stated)
    return width_px, height_px


def _as_captured(whole: Lens, keys: Keys) -> Lens:
    """ROS calibrates the whole sensor, and its frames are a window of that, binned."""
    roi = keys.get("roi")
    roi = roi if isinstance(roi, dict) else {}  # OpenCV's is a list, about undistorted pictures
    left_px, top_px, width_px, height_px = (
        _count(roi, name) for name in ("x_offset", "y_offset", "width", "height")
    )
    across, down = (_count(keys, name) or 1 for name in ("binning_x", "binning_y"))
    if not any((left_px, top_px, width_px, height_px)):
        if across == down == 1:
            return whole
        width_px, height_px = whole.width_px, whole.height_px
    if not (
        across <= width_px <= whole.width_px - left_px
        and down <= height_px <= whole.height_px - top_px
    ):
        window = f"{width_px}×{height_px} px at ({left_px}, {top_px}), binned {across}×{down},"
        raise ValueError(f"its roi of {window} is not within {whole.width_px}×{whole.height_px} px")
    (fx, fy), (cx, cy) = whole.focal_px, whole.centre_px
    return replace(
        whole,
        width_px=width_px // across,
        height_px=height_px // down,
        focal_px=(fx / across, fy / down),
        centre_px=((cx - left_px + 0.5) / across - 0.5, (cy - top_px + 0.5) / down - 0.5),
    )


def _count(keys: Keys, name: str) -> int:
    """0 if the file has none."""
    (value,) = _numbers(keys, (name,), (1,)) or [0.0]
    if value < 0 or not value.is_integer():
        raise ValueError(f"{name} is {value:g}, and should be a whole number")
    return int(value)


def _numbers(keys: Keys, names: tuple[str, ...], counts: tuple[int, ...]) -> list[float] | None:
    """Under the first of `names` that the file has, row by row."""
    name = next((name for name in names if name.lower().replace("_", "") in keys), None)
    if name is None:
        return None
    value = keys[name.lower().replace("_", "")]
    says_empty = value == []  # where a file that was cut short just has nothing
    if isinstance(value, dict):
        if "data" not in value:
            raise ValueError(f"{name} has {listed(value)}, and should be a list or have data")
        value, says_empty = value["data"], "0" in (str(value.get(key)) for key in ("rows", "cols"))
    numbers = [_number(word, name) for word in _words(value)]
    if len(numbers) not in counts or not (numbers or says_empty):
        wanted = " or ".join(str(count) for count in counts if count)
        raise ValueError(f"{name} has {len(numbers)} numbers, and should have {wanted}")
    return numbers


def _words(value: Any) -> list[str]:
    if isinstance(value, list):
        return [word for inner in value for word in _words(inner)]
    return str(value).split()


def _number(word: str, name: str) -> float:
    if (number := finite_number(word)) is None:
        raise ValueError(f"{name} has {word[:40]!r} where a number should be")
    return number
