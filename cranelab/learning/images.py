"""Users' image files, as upright 8-bit RGB."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, ImageSequence, UnidentifiedImageError

from cranelab.core.errors import InputError
from cranelab.core.text import listed
from cranelab.core.units import Pixels

MAX_PIXELS = 64_000_000
SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"),
    *(".jpe", ".pnm", ".pbm", ".gif"),
    *(".heic", ".heif", ".avif"),  # not read, but named as unreadable rather than passed over
)

# Some of Pillow's other formats run programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_SENSOR_BITS = (8, 10, 12)
_TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"


def read_image(path: Path | str) -> Pixels:
    """Turned as its EXIF tag says, which is how labelling tools show it. Alpha is dropped."""
    with _opened(path) as image:
        is_deep = any(";16" in str(tile.args) for tile in image.tile) and image.format != "BMP"
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            raise InputError(f"{path}: floating-point pixels have no scale; save 8 or 16 bits")
        if image.mode.startswith("I"):  # Pillow would clip these at 255
            return np.dstack([_grey_of_16_bits(path, image)] * 3)
        pixels = np.array(image.convert("RGB"))
    # Pillow keeps only the high bytes.
    if is_deep and 0 < pixels.max() < 2 ** _SENSOR_BITS[-1] >> 8:
        cause = "its 16-bit colours are all under 4096, and would be read as black"
        raise InputError(f"{path}: {cause}; scale them up, or save 8 bits")
    return pixels


def _grey_of_16_bits(path: Path | str, image: Image.Image) -> Pixels:
    values = np.asarray(image)
    least, peak = int(values.min()), int(values.max())
    if least < 0 or peak >= 2**16:
        raise InputError(f"{path}: its values run from {least} to {peak}; save 8 or 16 bits")
    # Industrial cameras save their 10 or 12 bits as they are, which as 16 would be all but black.
    bits = next((bits for bits in _SENSOR_BITS if peak < 2**bits), 16)
    grey = (values >> (bits - 8)).astype(np.uint8)
    white_is_zero = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
    return ~grey if white_is_zero and image.format == "TIFF" else grey


def is_image(path: Path) -> bool:
    """By its name, or else by its content."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with _opened(path):
            return True
    except InputError:
        return False


def page_count(path: Path) -> int:
    """`read_image` gives the first. A camera's previews and thumbnails are not counted."""
    with _opened(path) as image:
        if image.format == "TIFF":
            pages = ImageSequence.Iterator(image)
            return sum(
                not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1 for page in pages
            )
        return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def image_size_px(path: Path) -> tuple[int, int]:
    """The width and height of what `read_image` returns."""
    with _opened(path) as image:
        width_px, height_px = image.size
        if image.format == "TIFF":  # Pillow gives its size already turned
            return width_px, height_px
        turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return (height_px, width_px) if turned else (width_px, height_px)


def exif_orientation(path: Path) -> int:
    """1 for a picture that is stored as it is shown."""
    with _opened(path) as image:
        return image.getexif().get(ExifTags.Base.Orientation) or 1


def image_paths(folder: Path | str) -> list[Path]:
    """The images in a folder and below it, in order of name."""
    return files_below(Path(folder), SUFFIXES)


def files_below(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Leaves out what is hidden, such as the ._name.jpg that macOS puts beside each file."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [
            Path(parent, name)
            for name in names
            if name.lower().endswith(suffixes) and not name.startswith(".")
        ]
    return sorted(found)


def folder_contents(folder: Path) -> str:
    """How many files of each kind lie in a folder and below it, for a message."""
    kinds = Counter(
        path.suffix.lower() or "without a suffix" for path in files_below(folder, ("",))
    )
    return listed(f"{count} {kind}" for kind, count in kinds.most_common())


def refuse_if_too_large(path: Path | str, width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise InputError(f"{path}: {width_px}×{height_px} px is {_TOO_LARGE}")


@contextmanager
def _opened(path: Path | str) -> Iterator[ImageFile.ImageFile]:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        raise InputError(f"{path}: no such image file")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            refuse_if_too_large(path, *image.size)
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path}: cannot be read as an image: {error}") from error
