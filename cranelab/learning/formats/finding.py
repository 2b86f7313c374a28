"""Where the image is that a label file means. Exports rarely keep their paths true."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePath, PureWindowsPath

from cranelab.core.errors import InputError
from cranelab.learning.formats.records import Record
from cranelab.learning.images import SUFFIXES, image_paths

_USUAL_FOLDERS = ("images", "../images", "../JPEGImages", "../../images")


class ImageFinder:
    """Looks in `images` if it is given, and otherwise where labelling tools put images."""

    def __init__(self, images: Path | None) -> None:
        if images is not None and not images.is_dir():
            raise InputError(f"{images}: no such folder")
        self._images = images
        self._by_stem: dict[Path, dict[str, list[Path]]] = {}
        self._folders: dict[Path, list[Path]] = {}

    def find(self, record: Record) -> Path | None:
        for name in map(_as_path, record.names):
            for folder in self._folders_for(record.source.parent):
                if name.suffix and os.path.isfile(folder / name):
                    return folder / name
                if found := self._search(folder, name, record):
                    return found
        return None

    def expected(self, record: Record) -> Path:
        """What to call an image that was not found."""
        return (self._images or record.source.parent) / _as_path(record.names[-1])

    def _folders_for(self, labels: Path) -> list[Path]:
        if self._images:
            return [self._images]
        if labels not in self._folders:
            usual = (Path(os.path.normpath(labels / name)) for name in _USUAL_FOLDERS)
            paired = paired_folder(labels)  # beyond it lie other splits, with the same names
            folders = (paired, labels) if paired else (labels, *usual)
            self._folders[labels] = [folder for folder in folders if folder.is_dir()]
        return self._folders[labels]

    def _search(self, folder: Path, name: PurePath, record: Record) -> Path | None:
        if folder not in self._by_stem:
            self._by_stem[folder] = defaultdict(list)
            for path in image_paths(folder):
                self._by_stem[folder][_composed(path.stem)].append(path)
        has_suffix = name.suffix.lower() in SUFFIXES
        found = self._by_stem[folder].get(_composed(name.stem if has_suffix else name.name), [])
        if has_suffix:
            found = [path for path in found if path.suffix.lower() == name.suffix.lower()]
        # A name that says cam1/a.jpg must not be given cam2/a.jpg while there is a cam1/.
        if name.parent.name and os.path.isdir(folder / name.parent):
            found = [path for path in found if path.parent == folder / name.parent]
        if len(found) > 1:
            wanted = name.parent.name or record.source.parent.name
            found = [path for path in found if path.parent.name == wanted] or found
        if len(found) > 1:
            raise InputError(
                f"{record.place}: could mean {found[0]} or {found[1]}; "
                "name a folder that holds only one of them with --images"
            )
        return found[0] if found else None


def paired_folder(labels: Path) -> Path | None:
    """images/ for labels/, or images/train/ for labels/train/."""
    labels = labels.absolute()
    if labels.name == "labels":
        paired = labels.with_name("images")
    elif labels.parent.name == "labels":
        paired = labels.parent.with_name("images") / labels.name
    else:
        return None
    return paired if paired.is_dir() else None


def _composed(name: str) -> str:
    """macOS stores a file name's accents as separate characters, and a label file does not."""
    return unicodedata.normalize("NFC", name)


def _as_path(name: str) -> PurePath:
    """Either slash divides, and a drive letter means nothing here."""
    windows = PureWindowsPath(name)
    return PurePath(*windows.parts[1:]) if windows.drive else PurePath(windows.as_posix())
