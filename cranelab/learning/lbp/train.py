"""Trains the LBP lock-hole detector on rendered views, mining its own mistakes as it goes."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from cranelab.core.camera import SMALLEST_APERTURE_PX
from cranelab.core.seeds import stream
from cranelab.core.signals import Box
from cranelab.core.units import Pixels
from cranelab.learning.checkpoints import Arrays, Checkpoints
from cranelab.learning.lbp import samples
from cranelab.learning.lbp.adaboost import boost
from cranelab.learning.lbp.samples import Labelled
from cranelab.learning.lbp.trial import Trial
from cranelab.learning.lbp.views import random_scenario, views
from cranelab.learning.settings import LbpSettings
from cranelab.learning.training import Progress, refuse_bad_name, write_model
from cranelab.perception.frames import as_grey
from cranelab.perception.holes.lbp import WINDOW_PX
from cranelab.perception.holes.lbp_model import LbpModel

VIEWS_PER_SCENE = 8
_MINING_SHARES = (0.15, 0.35, 0.65)  # of the weak classifiers, in each model that mines


def train_lbp(out: Path, settings: LbpSettings, progress: Progress = lambda *_: None) -> Path:
    """Writes the model to `out`, and returns the path of its card."""
    refuse_bad_name(out, ".npz")
    training = _Training(settings, Checkpoints(out, settings), progress)
    model, counts = training.run()
    best = _trial(model, "Choosing the threshold", settings, progress).scores().best_threshold
    model = replace(model, threshold=float(np.nan_to_num(best)))
    trial = _trial(model, "Testing on new scenes", settings, progress)
    conditions = sorted({image.conditions[0] for image in trial.images})
    card_path = write_model(
        out,
        model.save,
        Path(__file__).with_name("card.md.jinja"),
        settings=asdict(settings),
        counts=counts,
        scores={"all": trial.scores()} | {name: trial.scores(name) for name in conditions},
        smallest_px=SMALLEST_APERTURE_PX,
    )
    training.checkpoints.discard()
    return card_path


def _trial(model: LbpModel, purpose: str, settings: LbpSettings, progress: Progress) -> Trial:
    """Each purpose has scenes of its own."""
    trial, scenes = Trial(model), max(settings.scenes // 6, 1)
    for scene in range(scenes):
        scenario = random_scenario(settings.seed, f"{purpose} {scene}")
        condition = "fog" if scenario.weather.visibility_m < 1000 else scenario.weather.light
        trial.add(views(scenario, VIEWS_PER_SCENE, settings.renderer), condition)
        progress(purpose, scene + 1, scenes)
    return trial


class _Training:
    def __init__(self, settings: LbpSettings, checkpoints: Checkpoints, progress: Progress) -> None:
        self._settings, self.checkpoints, self._progress = settings, checkpoints, progress

    def run(self) -> tuple[LbpModel, dict[str, int]]:
        step, settings = self.checkpoints.step, self._settings
        holes = sum(len(view.holes) for view in self._views("Rendering"))
        first = step("windows", partial(self._first_windows, holes))
        positives, negatives = first["positives"], first["negatives"]
        for index, share in enumerate(_MINING_SHARES):
            rounds = math.ceil(share * settings.weak_classifiers)
            model = LbpModel.from_arrays(
                step(f"model-{index}", partial(self._boost, positives, negatives, rounds))
            )
            mined = step(f"mined-{index}", partial(self._mine, model, index))["windows"]
            negatives = np.concatenate((negatives, mined))
        last = partial(self._boost, positives, negatives, settings.weak_classifiers)
        counts = {
            "views": settings.scenes * VIEWS_PER_SCENE,
            "holes": holes,
            "positives": len(positives),
            "negatives": len(negatives),
            "mined": len(negatives) - len(first["negatives"]),
        }
        return LbpModel.from_arrays(step("model", last)), counts

    def _views(self, doing: str) -> Iterator[Labelled]:
        """One scene in memory at a time."""
        for scene in range(self._settings.scenes):
            arrays = self.checkpoints.step(f"scene-{scene}", partial(self._render, scene))
            for index, grey in enumerate(arrays["greys"]):
                rows = [row for row in arrays["labels"].tolist() if row[0] == index]
                yield Labelled(
                    grey=grey,
                    holes=[Box(*row[2:]) for row in rows if row[1]],
                    ignored=[Box(*row[2:]) for row in rows if not row[1]],
                )
            self._progress(doing, scene + 1, self._settings.scenes)

    def _render(self, scene: int) -> Arrays:
        scenario = random_scenario(self._settings.seed, f"training scene {scene}")
        rendered = list(views(scenario, VIEWS_PER_SCENE, self._settings.renderer))
        labels = [
            (index, hole.whole and hole.box.height_px >= SMALLEST_APERTURE_PX, *hole.box)
            for index, view in enumerate(rendered)
            for hole in view.holes
        ]
        return {
            "greys": np.array([as_grey(view.image) for view in rendered]),
            "labels": np.array(labels),
        }

    def _first_windows(self, holes: int) -> Arrays:
        settings, rng = self._settings, stream(self._settings.seed, "windows")
        positives: list[Pixels] = []
        negatives: list[Pixels] = []
        for view in self._views("Cutting windows"):
            for hole in view.holes * math.ceil(settings.positives / max(holes, 1)):
                # A mirrored casting is the one at the next corner.
                grey = view.grey
                mirrored = hole._replace(x_px=grey.shape[1] - hole.x_px - hole.width_px)
                sample = (
                    (grey, hole)
                    if rng.random() < 0.5
                    else (np.ascontiguousarray(grey[:, ::-1]), mirrored)
                )
                if (window := samples.positive(*sample, rng)) is not None:
                    positives.append(window)
            negatives += samples.random_negatives(view, self._negatives_per_view, rng)
        return {
            "positives": _draw(positives, settings.positives, rng),
            "negatives": _draw(negatives, settings.negatives // 4, rng),
        }

    @property
    def _negatives_per_view(self) -> int:
        return math.ceil(self._settings.negatives / 4 / (self._settings.scenes * VIEWS_PER_SCENE))

    def _boost(self, positives: Pixels, negatives: Pixels, rounds: int) -> Arrays:
        rng = stream(self._settings.seed, f"boosting {rounds}")
        name = f"Boosting {rounds} weak classifiers"
        return asdict(
            boost(
                positives, negatives, rounds, rng, lambda done: self._progress(name, done, rounds)
            )
        )

    def _mine(self, model: LbpModel, index: int) -> Arrays:
        rng = stream(self._settings.seed, f"mining {index}")
        windows = [
            window
            for view in self._views(f"Mining hard negatives, pass {index + 1}")
            for window in samples.hard_negatives(view, model, 4 * self._negatives_per_view, rng)
        ]
        return {"windows": _draw(windows, self._settings.negatives // 4, rng)}


def _draw(windows: list[Pixels], most: int, rng: np.random.Generator) -> Pixels:
    """In their first order, so that the last ones come from scenes of their own."""
    kept = np.sort(rng.permutation(len(windows))[:most])
    return np.array(windows, np.uint8).reshape(-1, WINDOW_PX, WINDOW_PX)[kept]
