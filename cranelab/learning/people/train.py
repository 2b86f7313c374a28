"""Trains the person detector, mining its own mistakes as it goes."""

import hashlib
import math
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX
from cranelab.core.errors import InputError
from cranelab.core.seeds import stream
from cranelab.core.units import Pixels
from cranelab.learning.checkpoints import Arrays, Checkpoints
from cranelab.learning.evaluation import figures_by_condition, figures_of
from cranelab.learning.images import image_size_px
from cranelab.learning.labels import LabelledImage, load_labels
from cranelab.learning.people import boosting, linear, trial
from cranelab.learning.people.sampling import Sampler
from cranelab.learning.people.sources import Sources, crop_paths, read_crop
from cranelab.learning.settings import PEOPLE_COUNT, PeopleSettings
from cranelab.learning.training import (
    Progress,
    background_paths,
    refuse_bad_name,
    refuse_options_without_data,
    rendered_images,
    write_model,
)
from cranelab.perception.people.cascade import Cascade
from cranelab.perception.people.hog import HOG_VALUES
from cranelab.perception.people.linear import Linear
from cranelab.perception.people.model import PeopleModel

MIN_PEOPLE = 10
_MIN_CROUCHING = 100  # windows, for that posture to get an SVM and a box of its own
# For each model that mines: its share of the trees, and the share of the pictures that it sees.
_ROUNDS = ((0.0, 0.04), (0.07, 0.12), (0.15, 0.3), (0.3, 0.75))
_RANDOM_SHARE = 0.27  # of the negatives
_SVM_FLOOR = -1.4  # a little beyond the margin
_SVM_SHARE, _FOREST_SHARE = 1 / 8, 1 / 6  # which put a clear person about 0.5 over the threshold


def train_people(out: Path, settings: PeopleSettings, progress: Progress = lambda *_: None) -> Path:
    """Writes the model to `out`, and returns the path of its card."""
    refuse_bad_name(out, ".npz")
    sources = _given(settings, progress)
    count = (0 if settings.data else PEOPLE_COUNT) if settings.count is None else settings.count
    if not count:
        _refuse_too_few(sources)
    # Labels that were corrected since a stop make it another job.
    job = replace(settings, credit=()), hashlib.sha256(repr(sources).encode()).hexdigest()
    checkpoints = Checkpoints(out, job)
    if count:
        rendered = rendered_images(checkpoints.folder / "data", "people", count, settings, progress)
        sources = replace(sources, images=sources.images + rendered)
    learnt, kept_back = sources.split(settings.seed)
    model, counts = _Training(Sampler(learnt), settings, checkpoints, progress).run()
    total = len(kept_back.images) + len(kept_back.person_crops)
    trials = trial.trials(
        model,
        kept_back,
        stream(settings.seed, "trial"),
        lambda done: progress("Choosing the threshold", done, total),
    )
    figures = {}
    if trials:
        best = figures_of("people", trial.threshold_trials(trials), 0.0).scores.best_threshold
        model = replace(model, threshold=round(best, 3))
        figures = {"all": figures_of("people", trials, model.threshold)}
        figures |= figures_by_condition("people", trials, model.threshold)
    card_path = write_model(
        out,
        model.save,
        Path(__file__).with_name("card.md.jinja"),
        options=_options(settings),
        credits=settings.credit,
        learnt=learnt,
        counts=counts,
        model=model,
        figures={name: its.as_json() for name, its in figures.items()},
        smallest_px=SMALLEST_PERSON_PX,
    )
    checkpoints.discard()
    return card_path


def _given(settings: PeopleSettings, progress: Progress) -> Sources:
    """The user's own, each opened now rather than minutes in."""
    refuse_options_without_data(settings)
    images = [
        image
        for path in settings.data
        for image in load_labels(
            path, subject="people", category=settings.category, images=settings.images
        )
    ]
    images += [LabelledImage(path, ()) for path in background_paths(settings.backgrounds)]
    people, others = crop_paths(settings.crops) if settings.crops else ([], [])
    sources = Sources(images=images, person_crops=people, other_crops=others)
    for done, path in enumerate(paths := sources.paths, 1):
        (image_size_px if done <= len(images) else read_crop)(path)
        progress("Checking the images", done, len(paths))
    return sources


def _refuse_too_few(sources: Sources) -> None:
    if sources.people < MIN_PEOPLE:
        raise InputError(f"training needs {MIN_PEOPLE} people or more, and has {sources.people}")
    if not (sources.images or sources.other_crops):
        raise InputError(
            "training needs pictures without people: --backgrounds, or neg/ in --crops"
        )


def _options(settings: PeopleSettings) -> list[tuple[str, object]]:
    """Files by their last two names alone: a card travels with its model."""
    return [
        (name.replace("_", "-"), Path(*each.parts[-2:]) if isinstance(each, Path) else each)
        for name, value in asdict(replace(settings, credit=())).items()
        for each in (value if isinstance(value, tuple) else [value])
        if each is not None
    ]


class _Training:
    def __init__(
        self,
        sampler: Sampler,
        settings: PeopleSettings,
        checkpoints: Checkpoints,
        progress: Progress,
    ) -> None:
        self._sampler, self._settings, self._progress = sampler, settings, progress
        self._step = checkpoints.step
        self._first = self._step("windows", self._first_windows)
        self._mined: list[Pixels] = []

    def run(self) -> tuple[PeopleModel, dict[str, int]]:
        first = self._first
        upright = (int((first[name] == 0).sum()) for name in ("crouching", "loose_crouching"))
        if min(len(first["negatives"]), *upright) < MIN_PEOPLE:
            raise InputError(
                "too few windows to learn from: people must be whole, upright and"
                f" {SMALLEST_PERSON_PX:g} px tall or more, with room about them that has no one"
            )
        for index, (trees, pictures) in enumerate(_ROUNDS):
            work = partial(self._mine, index, self._model(index, trees), pictures)
            self._mined.append(self._step(f"mined-{index}", work)["windows"])
        counts = {
            "positives": len(first["positives"]),
            "random": len(first["negatives"]),
            "mined": sum(map(len, self._mined)),
        }
        return self._model(len(_ROUNDS), 1.0), counts

    @property
    def _postures(self) -> list[bool]:
        """Whether each is crouching."""
        counts = (self._first[name].sum() for name in ("crouching", "loose_crouching"))
        return [False, True] if min(counts) >= _MIN_CROUCHING else [False]

    def _first_windows(self) -> Arrays:
        settings = self._settings
        return self._sampler.first_windows(
            settings.positives,
            round(_RANDOM_SHARE * settings.negatives),
            stream(settings.seed, "windows"),
            partial(self._progress, "Cutting windows"),
        )

    def _mine(self, index: int, model: PeopleModel, share: float) -> Arrays:
        return self._sampler.mined(
            model,
            round((1 - _RANDOM_SHARE) * self._settings.negatives / len(_ROUNDS)),
            share,
            stream(self._settings.seed, f"mining {index}"),
            partial(self._progress, f"Mining hard negatives, pass {index + 1}"),
        )

    def _model(self, index: int, share: float) -> PeopleModel:
        work = partial(self._fit, index, math.ceil(share * self._settings.weak_classifiers))
        return PeopleModel.from_arrays(self._step(f"model-{index}", work))

    def _fit_box(self) -> Arrays:
        first = self._first
        chosen = (first["loose_crouching"] == posture for posture in self._postures)
        parts = (linear.fit_box(first["loose"][its], first["changes"][its]) for its in chosen)
        return linear.stacked(parts)._asdict()

    def _cascade(
        self, columns: Pixels, rng: np.random.Generator, on_tree: boosting.OnTree
    ) -> Cascade:
        settings = self._settings
        work = partial(
            self._sampler.ordinary, settings.negatives, stream(settings.seed, "ordinary")
        )
        ordinary = self._step("ordinary", work)["windows"]
        counts = [len(self._first["positives"]), len(self._first["negatives"])]
        kinds = np.repeat(np.arange(4), [*counts, sum(map(len, self._mined)), len(ordinary)])
        more = [np.asarray(cv2.transpose(ordinary), np.uint8)] if len(ordinary) else []
        every = np.hstack((columns[:HOG_VALUES], *more))
        return boosting.boost_cascade(every, kinds == 0, kinds == 2, rng, on_tree)

    def _fit(self, index: int, trees: int) -> Arrays:
        first, rng = self._first, stream(self._settings.seed, f"model {index}")
        people = len(first["positives"])
        windows = np.concatenate((first["positives"], first["negatives"], *self._mined))
        is_person = np.arange(len(windows)) < people
        # One plane cannot fit both postures.
        svm = linear.stacked(
            linear.fit_svm(windows[:people][first["crouching"] == posture], windows[people:], rng)
            for posture in self._postures
        )
        columns = np.asarray(cv2.transpose(windows), np.uint8)  # many times as fast as NumPy
        del windows
        in_cascade, stage = sum(boosting.STAGE_TREES), f"Boosting, pass {index + 1}"

        def show(before: int, done: int) -> None:
            self._progress(stage, before + done, in_cascade + trees)

        return PeopleModel(
            cascade=self._cascade(columns, rng, partial(show, 0)),
            svm=svm,
            svm_floor=_SVM_FLOOR,
            forest=boosting.boost_forest(columns, is_person, trees, rng, partial(show, in_cascade)),
            svm_share=_SVM_SHARE,
            forest_share=_FOREST_SHARE,
            box=Linear(**self._step("box", self._fit_box)),
            threshold=0.0,
        ).as_arrays()
