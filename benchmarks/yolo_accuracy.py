"""The shipped YOLO on unseen rendered scenes, with and without dehazing.

Give a COCO file of real photographs, and folders of others without holes, to count those too.
"""

import sys
from pathlib import Path

from benchmarks.common import RAIN, unseen_images
from cranelab.learning.evaluation import evaluate_holes
from cranelab.learning.images import image_paths, read_image
from cranelab.learning.scoring import summarise
from cranelab.perception.registry import load_detector

SETS = {
    "mixed": (1200, ()),
    "night": (300, ("weather.light=night",)),
    "10m-fog": (300, ("weather.visibility_m=10",)),
    "rain": (300, RAIN),
}


def rendered() -> None:
    print("| Set | Images | Holes | AP50 | Precision | Recall | IoU | Centre | Dehazed | No JPEG |")
    print("|---" * 10 + "|")
    for name, (count, overrides) in SETS.items():
        labels = unseen_images(name, count, overrides)
        plain, dehazed = (
            evaluate_holes(labels, threads=1, dehaze=dehaze) for dehaze in (False, True)
        )
        assert not plain.problems
        scores = plain.overall.scores
        raw = [trial for trial in plain.trials if "compressed" not in trial.image.conditions]
        print(
            f"| {name} | {scores.images} | {scores.labels} | {scores.ap:.3f}"
            f" | {scores.precision:.3f} | {scores.recall:.3f} | {scores.mean_iou:.2f}"
            f" | {scores.centre_error_px:.1f} px | {dehazed.overall.ap50:.3f}"
            f" | {summarise([t.image for t in raw], [t.matches for t in raw], 1).ap:.3f} |",
            flush=True,
        )


def photographs(labels: Path, without_holes: list[Path]) -> None:
    scores = evaluate_holes(labels, iou=0.3).overall.scores
    print(
        f"\n{labels}: {scores.found} of {scores.labels} found,"
        f" {scores.false_hits} false in {scores.images} images"
    )
    detector = load_detector("yolo")
    for folder in without_holes:
        hits = [len(detector.detect(read_image(path), None)) for path in image_paths(folder)]
        print(f"{folder}: {sum(hits)} false in {len(hits)} images")


if __name__ == "__main__":
    rendered()
    if paths := [Path(argument) for argument in sys.argv[1:]]:
        photographs(paths[0], paths[1:])
