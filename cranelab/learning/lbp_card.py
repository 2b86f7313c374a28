"""The card that goes with a trained LBP model, and the figures on it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from jinja2 import Template

from cranelab.core.camera import SMALLEST_APERTURE_PX
from cranelab.learning.hole_views import HoleView, random_scenario, views
from cranelab.perception.lbp_detector import LbpDetector, same_hole
from cranelab.perception.lbp_model import LbpModel
from cranelab.perception.pyramid import whole_frame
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
    template = Template(Path(__file__).with_suffix(".md.jinja").read_text("utf-8"))
    return template.render(
        settings=settings, counts=counts, scores=scores, smallest_px=SMALLEST_APERTURE_PX
    )
