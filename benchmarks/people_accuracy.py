"""The shipped person detector on unseen rendered scenes, and on real test photographs.

Name the parts to run, or none for all. `photographs` needs the folder that CRANELAB_DATA names.
"""

import itertools
import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import opencv_peer
from benchmarks.common import DATA, unseen_images
from cranelab.core.signals import Box, Detection
from cranelab.core.units import Pixels
from cranelab.learning.evaluation import Figures, Trial, evaluate_people, figures_of, match_image
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage, load_labels
from cranelab.learning.people.pictures import Picture, ground_in_view_m, upright
from cranelab.perception.frames import clipped
from cranelab.perception.people import reference
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.people.forest import Forest
from cranelab.perception.people.fusion import fuse
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.hog import FULL_SCALE, hog_blocks
from cranelab.perception.people.hog_detector import (
    MIN_MARGIN,
    HogDetector,
    bodies_in,
    body_box,
)
from cranelab.perception.people.linear import outputs
from cranelab.perception.people.model import PeopleModel
from cranelab.perception.people.pyramid import Octaves, levels, whole_frame

COUNT = 300
PEDESTRIANS = ("penn-fudan", "pets2009-s2l1")
LIGHTS = ("day", "night")
ONE_POLE = ("yard.container=40ft", "cameras.zone.poles=[{at_m: [11, 19.6], aim_m: [-1.3, 1.4]}]")
STOCK_SCRIPT = """
hog = cv2.HOGDescriptor()
hog.setSVMDetector(cv2.HOGDescriptor_getDefaultHogDetector())
def windows(frame, least):
    found = hog.detectMultiScale(frame, winStride=(8, 8), scale=1.05, groupThreshold=least)[0]
    return np.reshape(found, (-1, 4)).tolist()
answer = [windows(frame, int(given["least"])) for frame in given.values() if frame.ndim == 3]
"""


def by_light(light: str) -> Path:
    return unseen_images(light, COUNT, (f"weather.light={light}",), subject="people")


def only(
    labels: Path, wanted: Callable[[dict], bool]
) -> Iterator[tuple[LabelledImage, list[dict]]]:
    """The other people become ignore regions. Each image comes with its labels as written."""
    written = json.loads(labels.read_text())["annotations"]
    for number, image in enumerate(load_labels(labels, subject="people"), 1):
        its = [label for label in written if label["image_id"] == number]
        kept = (
            replace(label, ignore=label.ignore or not wanted(each))
            for label, each in zip(image.labels, its, strict=True)
        )
        yield replace(image, labels=tuple(kept)), its


def on_the_ground(label: dict) -> bool:
    return label["feet_m"][2] < 0.5


def realism() -> None:
    print("From the poles:")
    _stock_finds(by_light("day"))
    print("From 2.5 m up and nearly level:")
    low = "cameras.zone.poles=[{at_m: [0, 32], height_m: 2.5, aim_m: [0, 0]}]"
    _stock_finds(unseen_images("level", 96, ("weather.light=day", low), subject="people"))


def _stock_finds(labels: Path) -> None:
    def plain_to_see(label: dict) -> bool:
        whole = label["visible_share"] == 1
        return whole and label["posture"] != "crouching" and label["bbox"][3] > 110

    images = [image for image, _ in only(labels, plain_to_see)]
    images = [
        it for it in images if "day" in it.conditions and not all(x.ignore for x in it.labels)
    ]
    frames = [Picture(image=read_image(image.path), labels=image.labels) for image in images]
    views = [upright(frame, image.camera) for frame, image in zip(frames, images, strict=True)]
    print("| OpenCV's stock detector | Whole, upright workers over 110 px, by day |\n|---|---|")
    for name, pictures, least in (
        ("Its defaults", frames, 2),
        ("Any window over its threshold", frames, 0),
        ("Its defaults, on frames redrawn upright", views, 2),
    ):
        arrays = {f"frame_{index}": picture.image for index, picture in enumerate(pictures)}
        answers, trials = opencv_peer.ask(STOCK_SCRIPT, least=least, **arrays), []
        for image, picture, its in zip(images, pictures, answers, strict=True):
            labels = zip(image.labels, picture.labels, strict=True)
            moved = tuple(replace(label, box=there.box) for label, there in labels)
            bodies = [Box.around(Box(*box).centre_px, box[2] / 2, 0.75 * box[3]) for box in its]
            found = [Detection(box=box, score=1) for box in bodies]
            trials.append(match_image("people", replace(image, labels=moved), found))
        scores = figures_of("people", trials, 0).scores
        print(f"| {name} | {scores.found} of {scores.labels}: {scores.recall:.1%} |", flush=True)
    print()


def rendered() -> None:
    detector = load_people_detector(threads=1)
    print(
        "| Light | Scan | Workers | Found | Detections false | AP50 | Images with one: found"
        " | Without: false hit | Paper's AP |\n|---|---|---|---|---|---|---|---|---|"
    )
    errors_m, sigmas = [], []
    for light in LIGHTS:
        _print_rendered(light, "whole frame", evaluate_people(by_light(light), threads=1).overall)
        trials = []
        for image, written in only(by_light(light), on_the_ground):
            scan = GroundScan(detector, image.camera, ground_in_view_m(image.camera), motion=False)
            people = {one.margin: one for one in scan.people(read_image(image.path), 0.0)}
            found = [Detection(box=Box(*one.box_px), score=one.margin) for one in people.values()]
            trials.append(match_image("people", image, found))
            for hit in trials[-1].matches:
                if hit.label_index is not None and hit.detection.score >= 0:
                    one = people[hit.detection.score]
                    errors_m.append(math.dist(one.position_m, written[hit.label_index]["feet_m"]))
                    sigmas.append(errors_m[-1] / one.sigma_m)
        _print_rendered(light, "calibrated", figures_of("people", trials, 0))
    median_m, max_m = np.quantile(errors_m, (0.5, 0.95))
    print(
        f"\nFeet are placed within {median_m:.2f} m (median) and {max_m:.2f} m (95%);"
        f" {np.mean(np.less(sigmas, 2)):.1%} lie within two of their sigmas.\n"
    )


def kinds() -> None:
    """Who is missed by day, when the whole frame is scanned."""
    labels, found = by_light("day"), defaultdict(list)
    evaluation = evaluate_people(labels, threads=1)
    for trial, (_, written) in zip(evaluation.trials, only(labels, bool), strict=True):
        hits = {
            it.label_index for it in trial.matches if it.detection.score >= evaluation.threshold
        }
        for index, label in enumerate(written):
            if not label["iscrowd"]:
                posture = "Crouching" if label["posture"] == "crouching" else "Upright"
                shown = "whole" if label["visible_share"] == 1 else "partly hidden or out of frame"
                found[f"{posture}, {shown}"].append(index in hits)
    print("| Workers by day | Found |\n|---|---|")
    for kind, its in sorted(found.items(), reverse=True):
        print(f"| {kind} | {sum(its)} of {len(its)}: {np.mean(its):.1%} |")
    print()


def _print_rendered(light: str, scan: str, figures: Figures) -> None:
    scores, paper = figures.scores, figures.by_paper
    print(
        f"| {light} | {scan} | {scores.labels} | {scores.recall:.1%} | {1 - scores.precision:.1%}"
        f" | {figures.ap50:.3f} | {paper.images_found_share:.1%} of {paper.images_with_people}"
        f" | {paper.images_false_share:.1%} of {paper.images_without_people}"
        f" | {paper.centred_ap:.3f} |",
        flush=True,
    )


def motion(labels: Path | None = None) -> None:
    """One fixed camera; workers, trucks and the spreader are elsewhere in each of its frames."""
    detector = load_people_detector(threads=1)
    images = [
        it
        for it, _ in only(
            labels or unseen_images("fixed", COUNT, ONE_POLE, "people"), on_the_ground
        )
    ]
    trials: dict[bool, list[Trial]] = {False: [], True: []}
    for _, (first, *rest) in itertools.groupby(images, lambda image: image.scene):
        places_m = ground_in_view_m(first.camera)
        scans = {cue: GroundScan(detector, first.camera, places_m, motion=cue) for cue in trials}
        for image in (first, *rest):
            frame = read_image(image.path)
            for cue, scan in scans.items():
                found = [
                    Detection(box=Box(*it.box_px), score=it.margin) for it in scan.people(frame)
                ]
                trials[cue].append(match_image("people", image, found))
    print(f"| Motion cue, {len(images)} frames | Found | False at margin 0 | -0.25 | -0.5 |")
    print("|---|---|---|---|---|")
    for cue, its in trials.items():
        scores = [figures_of("people", its, margin).scores for margin in (0, -0.25, -0.5)]
        false_hits = " | ".join(str(each.false_hits) for each in scores)
        found = f"{scores[0].found} of {scores[0].labels}"
        print(f"| {'with' if cue else 'without'} | {found} | {false_hits} |")
    print()


def traditional_blocks(pixels: Pixels) -> Pixels:
    """Sharing them between windows changes no value."""
    gradients = reference.gradients(pixels, 0, 0, *pixels.shape[1::-1])
    blocks = reference.blocks(*gradients, reference.trilinear_weights())
    return np.round(FULL_SCALE * blocks).astype(np.uint8)


def svm_alone(model: PeopleModel, blocks_of: Callable, image: Pixels) -> list[Detection]:
    octaves, bodies, scores = Octaves(image), [], []
    for level in levels(image, whole_frame(image)):
        vectors = blocks_of(octaves.pixels(level))
        rows, columns = map(np.ascontiguousarray, level.wanted.nonzero())
        by_posture = outputs(model.svm, vectors, rows, columns)
        best = by_posture.max(axis=1)
        kept = (best >= model.svm_floor) & (model.svm_share * best >= MIN_MARGIN)
        postures = by_posture[kept].argmax(axis=1)
        bodies.append(bodies_in(model, level, vectors, rows[kept], columns[kept], postures))
        scores.append(model.svm_share * best[kept])
    fused, its_scores, _ = fuse(np.concatenate(bodies), np.concatenate(scores))
    return [
        Detection(box=clipped(body_box(body), image), score=score)
        for body, score in zip(fused, its_scores.tolist(), strict=True)
    ]


def photographs() -> None:
    print("| Set | People | AP50 | Precision | Recall | Time an image |\n|---|---|---|---|---|---|")
    for name in (*PEDESTRIANS, "construction-workers"):
        figures = evaluate_people(DATA / name / "test", threads=1).overall
        scores = figures.scores
        print(
            f"| {name} | {scores.labels} | {figures.ap50:.3f} | {scores.precision:.3f}"
            f" | {scores.recall:.3f} | {figures.ms_per_image:.0f} ms |",
            flush=True,
        )
    print()


def baselines() -> None:
    """The same photographs, without the re-scoring trees."""
    model = load_people_detector().model
    no_trees = Forest(*(part[:0] for part in model.forest))
    plain = replace(model, forest=no_trees, svm_share=0.4, threshold=0.0)
    fast = HogDetector(model=plain, min_score=-math.inf)
    detectors = {
        "Traditional HOG + SVM": partial(svm_alone, plain, traditional_blocks),
        "Optimized HOG + SVM": partial(svm_alone, plain, lambda it: hog_blocks(it).vectors),
        "Optimized HOG, cascade + SVM": partial(fast.detect, region=None),
    }
    sets = [load_labels(DATA / name / "test", subject="people") for name in PEDESTRIANS]
    print(f"| AP50 | {' | '.join(PEDESTRIANS)} |\n|---|---|---|")
    for name, detect in detectors.items():
        trials = (
            [match_image("people", it, detect(read_image(it.path))) for it in its] for its in sets
        )
        cells = (f"{figures_of('people', its, 0).ap50:.3f}" for its in trials)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


PARTS = {part.__name__: part for part in (realism, rendered, kinds, motion, photographs, baselines)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"{', '.join(unknown)}: the parts are {', '.join(PARTS)}")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
