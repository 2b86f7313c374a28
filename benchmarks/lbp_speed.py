"""The LBP scan against OpenCV's cascade, and a region against the whole frame. One thread."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename

from benchmarks import opencv_peer
from benchmarks.common import FIRST_SEED, OUT
from cranelab.core.signals import Box, Region
from cranelab.learning.lbp.views import views
from cranelab.perception.frames import as_grey
from cranelab.perception.holes.lbp import APERTURE_PX, WINDOW_PX
from cranelab.perception.holes.measurer import region_around
from cranelab.perception.holes.pyramid import SCALE_STEP
from cranelab.perception.registry import load_detector
from cranelab.scenarios import load_scenario

LEVELS = 14  # from the frame's own scale, with the same 24 px window for both
PEER_SCRIPT = """
cv2.setNumThreads(1)
cascade = cv2.CascadeClassifier(str(given["cascade"]))
step, largest = float(given["step"]), int(given["largest_px"])
def once(frame):
    started = time.thread_time()
    cascade.detectMultiScale(frame, step, maxSize=(largest, largest))
    return time.thread_time() - started
answer = 1000 * np.mean([min(once(frame) for _ in range(3)) for frame in given["frames"]])
"""


def best_ms(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(3):
        started_s = time.thread_time()
        work()
        times_s.append(time.thread_time() - started_s)
    return 1000 * min(times_s)


def opencv_ms(frames: np.ndarray) -> float:
    OUT.mkdir(exist_ok=True)
    largest_px = WINDOW_PX * SCALE_STEP ** (LEVELS - 0.5)
    # scikit-image carries OpenCV's stock face cascade, with one tag misspelt.
    cascade = Path(lbp_frontal_face_cascade_filename()).read_text().replace("featuhre", "feature")
    (OUT / "cascade.xml").write_text(cascade)
    path = str(OUT / "cascade.xml")
    return opencv_peer.ask(
        PEER_SCRIPT, cascade=path, frames=frames, step=SCALE_STEP, largest_px=largest_px
    )


def main() -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + 10)
    seen = [view for seed in seeds for view in views(load_scenario("pick", seed=seed), 4, "mesa")]
    cv2.setNumThreads(1)
    frames, detector = np.array([as_grey(view.image) for view in seen]), load_detector("lbp")
    lengths_px = (APERTURE_PX * SCALE_STEP**-0.5, APERTURE_PX * SCALE_STEP ** (LEVELS - 0.5))
    whole = Region(box=Box(0, 0, 640, 480), length_px=lengths_px)
    whole_ms = np.mean(
        [best_ms(lambda frame=frame: detector.detect(frame, whole)) for frame in frames]
    )
    regions = [
        (frame, region_around(hole.box, margin=1.0))
        for frame, view in zip(frames, seen, strict=True)
        for hole in view.holes
        if hole.whole
    ]
    region_ms = [best_ms(lambda pair=pair: detector.detect(*pair)) for pair in regions]
    print("| Scan | Time a frame |\n|---|---|")
    print(f"| OpenCV's cascade, whole frame | {opencv_ms(frames):.1f} ms |")
    print(f"| Ours, whole frame | {whole_ms:.1f} ms |")
    print(f"| Ours, one region | {np.mean(region_ms):.2f} ms |")
    print(f"| Ours, a region for every hole in view | {np.sum(region_ms) / len(frames):.2f} ms |")


if __name__ == "__main__":
    main()
