"""The card that goes with a trained LBP model, and the figures on it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from cranelab.learning.hole_views import HoleView, random_scenario, views
from cranelab.perception.lbp_detector import LbpDetector, same_hole
from cranelab.perception.lbp_model import LbpModel
from cranelab.perception.pyramid import SMALLEST_APERTURE_PX, whole_frame
from cranelab.sim.scene import RendererChoice

_VIEWS_PER_SCENE = 8
_FOG_UNDER_M = 1000


def score_on_new_scenes(
    model: LbpModel,
    seed: int,
    scenes: int,
    renderer: RendererChoice,
    progress: Callable[[str, int, int], None],
) -> dict[str, Counter[str]]:
    detector = LbpDetector(model)
    scores: dict[str, Counter[str]] = defaultdict(Counter)
    for scene in range(scenes):
        scenario = random_scenario(seed, f"test scene {scene}")
        weather = scenario.weather
        for view in views(scenario, _VIEWS_PER_SCENE, renderer):
            counts = _count(detector, view)
            scores["all"].update(counts)
            scores["fog" if weather.visibility_m < _FOG_UNDER_M else weather.light].update(counts)
        progress("Testing on new scenes", scene + 1, scenes)
    return dict(sorted(scores.items()))


def _count(detector: LbpDetector, view: HoleView) -> dict[str, int]:
    region = replace(whole_frame(view.image), length_px=(SMALLEST_APERTURE_PX, 180))
    boxes = [detection.box for detection in detector.detect(view.image, region)]
    wanted = [
        hole.box for hole in view.holes if hole.whole and hole.box.height_px >= SMALLEST_APERTURE_PX
    ]
    return {
        "views": 1,
        "holes": len(wanted),
        "found": sum(
            any(
                same_hole(hole, box) and 0.7 < box.height_px / hole.height_px < 1.4 for box in boxes
            )
            for hole in wanted
        ),
        "false": sum(not any(same_hole(hole.box, box) for hole in view.holes) for box in boxes),
    }


def card(
    settings: Mapping[str, object], counts: Mapping[str, int], scores: Mapping[str, Counter[str]]
) -> str:
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    rows = "\n".join(
        f"| {name} | {score['views']} | {score['holes']} | {score['found'] / max(score['holes'], 1):.1%}"
        f" | {score['false'] / score['views']:.2f} |"
        for name, score in scores.items()
    )
    return f"""# LBP/AdaBoost lock-hole detector

It finds the top apertures of ISO corner castings, seen from above, lying along the image's columns
and at least {SMALLEST_APERTURE_PX:.0f} px long. It has seen rendered images only, and is untested on photographs.

    cranelab train holes --detector lbp {options}

## Data

{counts["views"]:,} views rendered by cranelab from the seed, with {counts["holes"]:,} holes labelled by the simulator: all
container sizes, 0.2 to 4.5 m up, by day, at dusk and at night, and in fog down to 12 m. From them
come {counts["positives"]:,} positive and {counts["negatives"]:,} negative windows, {counts["mined"]:,} of those mined from the model's own
mistakes. No outside data is used, so the model is under the project's licence.

## Figures

On rendered scenes that training never saw. The whole frame is scanned at every size, with no
aperture fit; in the loop the hoist's height narrows the sizes, and the fit checks each hit.

| Condition | Views | Holes | Found | False hits a view |
|---|---|---|---|---|
{rows}
"""
