"""Run a detector over an image, a folder or a video, and write what it finds."""

import json
import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cranelab.core.errors import InputError
from cranelab.core.signals import Detection
from cranelab.learning import videos
from cranelab.learning.drawing import annotated, jpeg
from cranelab.learning.images import (
    files_below,
    folder_contents,
    image_paths,
    is_image,
    page_count,
    read_image,
)
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.learning.outputs import new_files
from cranelab.perception.registry import DEFAULTS, LoadedDetector, load_detector
from cranelab.results.mp4 import write_video

OnProgress = Callable[[int, int | None], None]  # done, and the total if it is known

_PICTURES, _VIDEO = ".annotated", ".annotated.mp4"


@dataclass(frozen=True, slots=True, kw_only=True)
class Detected:
    out: Path
    annotated: Path  # a folder of pictures, or a video
    frames: int
    holes: int = 0
    people: int = 0
    problems: tuple[str, ...]  # each names a file that could not be read in full
    videos: tuple[Path, ...] = ()  # those in a folder, which were not searched


@dataclass(frozen=True, slots=True)
class _Frame:
    file: Path
    number: int
    total: int
    detections: list[Detection]
    time_s: float | None = None


def detect_holes(
    source: Path | str,
    *,
    detector: str | Path = DEFAULTS["holes"],
    min_score: float | None = None,
    dehaze: bool = False,
    threads: int | None = None,
    out: Path | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Detected:
    """`min_score` defaults to the model's threshold. Raises `InputError` if nothing is readable."""
    load = partial(load_detector, detector, "holes", dehaze=dehaze)
    return _detect("holes", Path(source), load, min_score, threads, out, on_progress)


def detect_people(
    source: Path | str,
    *,
    detector: str | Path = DEFAULTS["people"],
    min_score: float | None = None,
    threads: int | None = None,
    out: Path | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Detected:
    """As `detect_holes`."""
    load = partial(load_detector, detector, "people")
    return _detect("people", Path(source), load, min_score, threads, out, on_progress)


def _detect(
    subject: str,
    source: Path,
    load: Callable[..., LoadedDetector],
    min_score: float | None,
    threads: int | None,
    out: Path | None,
    on_progress: OnProgress,
) -> Detected:
    if not (source.is_dir() or source.is_file()):
        raise InputError(f"{source}: no such image, folder or video")
    if min_score is not None and math.isnan(min_score):
        raise InputError("--min-score must be a number, or all")
    is_video = source.is_file() and (
        source.suffix.lower() in videos.SUFFIXES or not is_image(source)
    )
    problems: list[str] = []
    frames = found = 0
    with new_files(out, "detections", _VIDEO if is_video else _PICTURES) as (out, beside):
        loaded = load(min_score=min_score, threads=threads)
        searched = (_in_video if is_video else _in_images)(source, loaded, beside, problems)
        with opencv_threads(threads), closing(searched), out.open("w", encoding="utf-8") as file:
            file.write("[")
            for frame in searched:
                for row in _rows(frame):
                    file.write(f"{',' if found else ''}\n  {row}")
                    found += 1
                frames += 1
                on_progress(min(frames + len(problems), frame.total), frame.total)
            file.write("\n]\n")
        if not frames:
            raise InputError("\n".join(problems))
    counts = {subject: found}
    films = files_below(source, videos.SUFFIXES) if source.is_dir() else []
    return Detected(
        out=out,
        annotated=beside,
        frames=frames,
        problems=tuple(problems),
        videos=tuple(path for path in films if not path.name.endswith(_VIDEO)),
        **counts,
    )


def _rows(frame: _Frame) -> Iterator[str]:
    for detection in frame.detections:
        row = {
            "file": str(frame.file),
            "frame": frame.number,
            **({} if frame.time_s is None else {"time_s": round(frame.time_s, 4)}),
            "bbox": [round(float(side_px), 2) for side_px in detection.box],
            "score": float(detection.score),
        }
        yield json.dumps(row)


def _in_images(
    source: Path, loaded: LoadedDetector, pictures: Path, problems: list[str]
) -> Generator[_Frame, None, None]:
    root, paths = (source, _originals(source)) if source.is_dir() else (source.parent, [source])
    for path in paths:
        try:
            image = read_image(path)
            if (pages := page_count(path)) > 1:
                problems.append(f"{path}: it holds {pages} pictures, and only the first was read")
        except InputError as error:
            problems.append(str(error))
            continue
        detections = loaded.detect(image, None)
        picture = pictures / path.relative_to(root)
        while picture.suffix.lower() != ".jpg" or picture.exists():  # a.png keeps clear of a.jpg
            picture = picture.with_name(f"{picture.name}.jpg")
        picture.parent.mkdir(parents=True, exist_ok=True)
        picture.write_bytes(jpeg(annotated(image, detections, loaded.threshold)))
        yield _Frame(path, 0, len(paths), detections)


def _originals(folder: Path) -> list[Path]:
    """Without the pictures that an earlier command drew there."""
    paths = [
        path
        for path in image_paths(folder)
        if not any(parent.suffix == _PICTURES for parent in path.relative_to(folder).parents)
    ]
    if not paths:
        found = f"holds no images, but {folder_contents(folder)}"
        raise InputError(f"{folder}: {found}; a video is named by its own file")
    return paths


def _in_video(
    source: Path, loaded: LoadedDetector, film: Path, problems: list[str]
) -> Generator[_Frame, None, None]:
    with videos.read_video(source) as video, write_video(film, video.rate_hz) as write:
        try:
            for image, number, time_s in video.frames:
                detections = loaded.detect(image, None)
                shown_s = float(number / video.rate_hz) if time_s is None else time_s
                write(annotated(image, detections, loaded.threshold), shown_s)
                yield _Frame(source, number, video.count, detections, time_s)
        except InputError as error:
            problems.append(str(error))
