"""The four backbones, each trained for the same number of steps on the same crops."""

import os

from cranelab.learning.settings import YoloSettings

os.environ["OMP_NUM_THREADS"] = "1"  # two train side by side

import time

import numpy as np

from benchmarks.common import cache_folder, resumed, unseen_images
from cranelab.learning.evaluation import evaluate_holes
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.perception.registry import load_detector

BACKBONES = ("resnet50", "vgg15", "vgg10", "slim")
STEPS, BATCH = 400, 8
TRAINING_IMAGES, TEST_IMAGES = 240, 120


def train_and_test(index: int) -> dict[str, float]:
    from cranelab.learning.yolo.train import train_yolo

    backbone = BACKBONES[index]
    path = cache_folder("backbone-models") / f"{backbone}.onnx"
    if not path.exists():
        data = unseen_images("backbone-training", TRAINING_IMAGES)
        train_yolo(
            path,
            YoloSettings(data=data, backbone=backbone, steps=STEPS, batch=BATCH, validations=1),
        )
    scores = evaluate_holes(
        unseen_images("backbone-test", TEST_IMAGES), detector=str(path), threads=1
    ).overall.scores
    return {"ap": scores.ap, "iou": scores.mean_iou}


def frame_ms(name: str) -> float:
    detector, times_s = load_detector(name, threads=1), []
    frame = np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8)
    with opencv_threads(1):
        for _ in range(11):
            started_s = time.thread_time()
            detector.detect(frame, None)
            times_s.append(time.thread_time() - started_s)
    return 1000 * float(np.median(times_s))


def main() -> None:
    unseen_images("backbone-training", TRAINING_IMAGES)
    unseen_images("backbone-test", TEST_IMAGES)
    rows = resumed("backbones", train_and_test, range(len(BACKBONES)))
    print("| Backbone | File | AP50 | IoU | A frame |")
    print("|---|---|---|---|---|")
    for backbone, row in zip(BACKBONES, rows, strict=True):
        path = cache_folder("backbone-models") / f"{backbone}.onnx"
        print(
            f"| {backbone} | {path.stat().st_size / 1e6:.1f} MB | {row['ap']:.2f}"
            f" | {row['iou']:.2f} | {frame_ms(str(path)):.1f} ms |"
        )
    print(f"\nThe shipped model: {frame_ms('yolo'):.1f} ms a frame")


if __name__ == "__main__":
    main()
