"""The person detector against the traditional HOG + SVM, the SVM alone, and OpenCV.

It needs the real photographs in the folder that CRANELAB_DATA names, and an idle machine.
"""

import itertools
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numba
import numpy as np

from benchmarks import opencv_peer
from benchmarks.common import DATA
from cranelab.core.signals import Box, Region
from cranelab.core.units import Floats, Pixels
from cranelab.learning.images import image_paths, read_image
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.learning.people.pictures import ground_in_view_m
from cranelab.perception.people import reference
from cranelab.perception.people.cascade import survivors
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.hog import BINS, BODY_PX, FULL_SCALE, Blocks, hog_blocks
from cranelab.perception.people.hog_detector import HogDetector
from cranelab.perception.people.linear import Linear, outputs
from cranelab.perception.people.pyramid import Level, Octaves
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.survey import surveys

# OpenCV's smallest person is the window's own.
AS_OPENCV = Region(box=Box(0, 0, 1280, 720), length_px=(BODY_PX, math.inf))
PEER_SCRIPT = """
cv2.setNumThreads(int(given["threads"]))
clock = time.thread_time if given["threads"] == 1 else time.perf_counter
hog = cv2.HOGDescriptor()
hog.setSVMDetector(cv2.HOGDescriptor_getDefaultHogDetector())
def once(frame):
    started = clock()
    hog.detectMultiScale(frame, winStride=(8, 8), scale=1.05)
    return clock() - started
answer = 1000 * np.mean([min(once(frame) for _ in range(3)) for frame in given["frames"]])
"""


def real_frames() -> list[Pixels]:
    """Three of a container terminal's gate, and three of walkers, enlarged to 720p."""
    gate = image_paths(DATA / "container-gate")[::20]
    walkers = image_paths(DATA / "pets2009-s2l1" / "test")[::30]
    return [
        *map(read_image, gate),
        *(cv2.resize(read_image(it)[:432], (1280, 720)) for it in walkers),
    ]


def opencvs_levels() -> list[Level]:
    """The windows that `detectMultiScale` tries in 720p, at stride 8 and scale 1.05."""
    shrinks = itertools.takewhile(lambda it: 720 / it >= 128, (1.05**n for n in itertools.count()))
    return [
        Level(
            origin_px=(0, 0),
            shrink=shrink,
            wanted=np.ones((round(720 / shrink) // 8 - 15, round(1280 / shrink) // 8 - 7), bool),
        )
        for shrink in shrinks
    ]


def mean_ms(work: Callable, inputs: Sequence, threads: int = 1) -> float:
    """Of the best of three on each input: CPU time for one thread, and else the wall's."""
    clock = time.thread_time if threads == 1 else time.perf_counter

    def once(given: object) -> float:
        started_s = clock()
        work(given)
        return clock() - started_s

    with opencv_threads(threads):
        return 1000 * float(np.mean([min(once(given) for _ in range(3)) for given in inputs]))


def against_opencv(detector: HogDetector, frames: list[Pixels]) -> None:
    camera, survey = next(
        iter(surveys(nominal_config(load_scenario("pick", ["perception.people=hog"]))).items())
    )
    times_ms: dict[str, list[float]] = {}
    for threads in (1, 2):
        ours = replace(detector, threads=threads)
        alike = replace(ours, scale_step=1.05)
        scans = {
            "Ours, the same windows": lambda frame, ours=ours: ours.search(frame, opencvs_levels()),
            "Ours, also past the edges": lambda frame, alike=alike: alike.detect(frame, AS_OPENCV),
            "Ours, defaults: from 48 px": lambda frame, ours=ours: ours.detect(frame, None),
            "Calibrated, the default zones": GroundScan(ours, camera, survey.places_m).people,
            "Calibrated, all the ground": GroundScan(ours, camera, ground_in_view_m(camera)).people,
        }
        peer_ms = opencv_peer.ask(PEER_SCRIPT, frames=frames, threads=threads)
        times_ms.setdefault("OpenCV `detectMultiScale`", []).append(peer_ms)
        for name, scan in scans.items():
            times_ms.setdefault(name, []).append(mean_ms(scan, frames, threads))
    print("| A 720p frame | 1 thread | Faster | 2 threads | Faster |\n|---|---|---|---|---|")
    peers_ms = next(iter(times_ms.values()))
    for name, its_ms in times_ms.items():
        cells = (
            f"{ms:.0f} ms | {peer / ms:.1f}×" for ms, peer in zip(its_ms, peers_ms, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |")


def against_the_svm_alone(detector: HogDetector, frames: list[Pixels]) -> None:
    """With the upright SVM only, since a second one would double the time to beat."""
    cascade, svm = detector.model.cascade, Linear(*(part[:1] for part in detector.model.svm))
    alone_ms, combined_ms, left, count = 0.0, 0.0, 0, 0
    for octaves, level in itertools.product(map(Octaves, frames), opencvs_levels()):
        blocks, wanted = hog_blocks(octaves.pixels(level)), level.wanted
        every = tuple(map(np.ascontiguousarray, wanted.nonzero()))

        def combined(blocks: Blocks, wanted: np.ndarray = wanted) -> None:
            outputs(svm, blocks.vectors, *survivors(cascade, blocks.planes, wanted)[:2])

        alone_ms += mean_ms(lambda it, every=every: outputs(svm, it.vectors, *every), [blocks])
        combined_ms += mean_ms(combined, [blocks])
        left, count = left + survivors(cascade, blocks.planes, wanted)[2], count + wanted.size
    alone_ms, combined_ms = alone_ms / len(frames), combined_ms / len(frames)
    print(
        f"\nClassifying {count // len(frames)} windows: the SVM alone {alone_ms:.1f} ms,"
        f" cascade + SVM {combined_ms:.1f} ms: {alone_ms / combined_ms:.1f}× faster."
        f"\nRejected after each stage: {', '.join(f'{1 - it / count:.1%}' for it in left)}."
    )


def against_the_traditional(detector: HogDetector, frame: Pixels) -> None:
    """On one level of about as many windows as the paper timed."""
    level = Level(origin_px=(0, 0), shrink=0.875, wanted=np.ones((88, 175), bool))
    image, weights = Octaves(frame).pixels(level), reference.trilinear_weights()
    svm, bias = FULL_SCALE * detector.model.svm.weights[0], float(detector.model.svm.biases[0])
    reference.window_scores(image[:128, :64].copy(), weights, svm, bias)
    started_s = time.thread_time()
    reference.window_scores(image, weights, svm, bias)
    traditional_ms = 1000 * (time.thread_time() - started_s)
    ours_ms = mean_ms(lambda frame: detector.search(frame, [level]), [frame])
    print(
        f"\n{level.wanted.size} windows: the traditional HOG + SVM {traditional_ms:.0f} ms,"
        f" ours {ours_ms:.1f} ms: {traditional_ms / ours_ms:.0f}× faster.\n"
    )
    size_px = image.shape[1::-1]
    whole_ms = mean_ms(
        lambda image: reference.blocks(*reference.gradients(image, 0, 0, *size_px), weights),
        [image],
    )
    magnitudes, angles = reference.gradients(image, 0, 0, *size_px)
    lower = np.floor(angles - 0.5)
    pixels = (magnitudes, (lower % BINS).astype(np.uint8), angles - 0.5 - lower)
    every = np.argwhere(np.ones((2, 4, 2, 4)))  # cell and sub-cell, down and then across
    near = every[(every[:, 1] != 3 - 3 * every[:, 0]) & (every[:, 3] != 3 - 3 * every[:, 2])]
    print("| That level's blocks, each once | Time |\n|---|---|")
    for name, vote, pairs in (
        ("Voting alone, 16 interpolations", _vote_by_pixel, every),
        ("Voting alone, 9 interpolations", _vote_by_pixel, near),
        ("Voting alone, 9 of sub-cell histograms", _vote_by_sub_cell, near),
    ):
        its_ms = mean_ms(lambda pairs, vote=vote: vote(*pixels, weights, pairs), [pairs])
        print(f"| {name} | {its_ms:.1f} ms |")
    print(f"| From pixels to normalised blocks, the reference | {whole_ms:.1f} ms |")
    print(f"| From pixels to normalised blocks, ours | {mean_ms(hog_blocks, [image]):.1f} ms |")


@numba.njit
def _vote_by_pixel(
    magnitudes: Floats, bins: Pixels, shares: Floats, weights: Floats, pairs: np.ndarray
) -> Floats:
    blocks = np.zeros((len(bins) // 8 - 1, bins.shape[1] // 8 - 1, 2, 2, BINS + 1))
    for row, column in np.ndindex(blocks.shape[:2]):
        for pair in range(len(pairs)):
            down, sub_down, across, sub_across = pairs[pair]
            for y in range(4 * sub_down, 4 * sub_down + 4):
                for x in range(4 * sub_across, 4 * sub_across + 4):
                    pixel = 8 * row + y, 8 * column + x
                    vote = magnitudes[pixel] * weights[down, y] * weights[across, x]
                    blocks[row, column, down, across, bins[pixel]] += vote * (1 - shares[pixel])
                    blocks[row, column, down, across, bins[pixel] + 1] += vote * shares[pixel]
    return blocks


@numba.njit
def _vote_by_sub_cell(
    magnitudes: Floats, bins: Pixels, shares: Floats, weights: Floats, pairs: np.ndarray
) -> Floats:
    sums = np.zeros((len(bins) // 4, bins.shape[1] // 4, BINS + 1))
    for y, x in np.ndindex(bins.shape):
        sums[y // 4, x // 4, bins[y, x]] += magnitudes[y, x] * (1 - shares[y, x])
        sums[y // 4, x // 4, bins[y, x] + 1] += magnitudes[y, x] * shares[y, x]
    means = weights.reshape(2, 4, 4).sum(axis=2) / 4
    blocks = np.zeros((len(bins) // 8 - 1, bins.shape[1] // 8 - 1, 2, 2, BINS + 1))
    for row, column in np.ndindex(blocks.shape[:2]):
        for pair in range(len(pairs)):
            down, sub_down, across, sub_across = pairs[pair]
            weight = means[down, sub_down] * means[across, sub_across]
            for index in range(BINS + 1):
                vote = weight * sums[2 * row + sub_down, 2 * column + sub_across, index]
                blocks[row, column, down, across, index] += vote
    return blocks


def main() -> None:
    if not DATA.is_dir():
        sys.exit(f"{DATA}: no such folder; set CRANELAB_DATA to the one that holds data/")
    detector, frames = load_people_detector(threads=1), real_frames()
    against_opencv(detector, frames)
    against_the_svm_alone(detector, frames)
    against_the_traditional(detector, frames[-1])


if __name__ == "__main__":
    main()
