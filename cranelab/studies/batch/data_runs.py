"""Runs a case that is an `eval` or a `replay`."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cranelab.core.containers import SIZES
from cranelab.core.errors import InputError
from cranelab.core.signals import Tick
from cranelab.results.folder import REPORT, recording_at
from cranelab.results.recording import Recording
from cranelab.results.result import within
from cranelab.scenarios.data_cases import DataCase, Eval, EvalConfig, Replay

Figures = tuple[dict[str, Any], str]  # the metrics, and what they come to in words


def run_on_data(
    case: DataCase, out: Path | None, on_progress: Callable[..., None]
) -> dict[str, Any]:
    """The fields of its record. With `out`, its page goes there."""
    config = case.plan
    if isinstance(config, EvalConfig):
        outcome, (figures, reason) = "evaluated", _evaluate(config.eval, out, on_progress)
    else:
        with contextlib.chdir(case.folder):
            outcome, (figures, reason) = "replayed", _replay(config.replay, out, on_progress)
    metrics = {name: figures[name] for name in config.METRICS}
    checks = [
        check
        for name, bounds in config.expect.items()
        for check in within(name, metrics[name], bounds)
    ]
    passed = all(check.passed for check in checks)
    return {
        "passed": passed,
        "outcome": outcome,
        "reason": reason,
        "metrics": metrics,
        "checks": checks,
    }


def _evaluate(config: Eval, out: Path | None, on_progress: Callable[..., None]) -> Figures:
    from cranelab.learning.eval_page.page import write_evaluation
    from cranelab.learning.evaluation import evaluate_holes, evaluate_people

    of_holes = config.subject == "holes"
    evaluation = (evaluate_holes if of_holes else evaluate_people)(
        config.labels,
        detector=config.model or config.detector or ("yolo" if of_holes else "hog"),
        threads=1,
        iou=config.iou,
        category=config.category,
        images=Path(config.images) if config.images else None,
        on_progress=on_progress,
    )
    if evaluation.problems:
        raise InputError("\n".join(evaluation.problems[:10]))
    if out:
        write_evaluation(evaluation, out / "eval.json", out / REPORT)
    scores = evaluation.overall.scores
    found = f"found {scores.found} of {scores.labels} {config.subject}"
    return evaluation.overall.as_json(), f"{found}; false hits: {scores.false_hits}"


def _replay(config: Replay, out: Path | None, on_progress: Callable[..., None]) -> Figures:
    from cranelab.runtime.replay import replay

    found_again = False

    def on_tick(then: Tick, now: Tick) -> None:
        nonlocal found_again
        on_progress()
        for old, new in zip(then.observations, now.observations, strict=False):
            if old is not new and (old.holes or old.people) and (new.holes or new.people):
                found_again = True

    ticks, differences = replay(
        config.recording,
        config.set,
        perception=config.perception,
        rig=config.rig,
        out=out and out / REPORT,
        on_tick=on_tick,
    )

    def largest(unit: str) -> float:
        return max((one.largest or 0.0 for one in differences if one.unit == unit), default=0.0)

    size = SIZES[Recording(recording_at(Path(config.recording))).scenario.yard.container]
    # Skew counts by how fast it moves a twistlock.
    change_mps = max(largest("m/s"), largest("rad/s") * math.hypot(*size.corner_hole_m((1, 1))))
    differing = {one.signal: one.ticks for one in differences}
    metrics = {
        "differing_signals": len(differences),
        "speed_change_mps": change_mps if math.isfinite(change_mps) else None,
        "phase_ticks": differing.get("phase", 0),
        "guard_ticks": differing.get("guard", 0),
        "moved_mm": largest("mm moved") if found_again else None,
    }
    if not differences:
        return metrics, f"all {ticks} ticks give the same commands"
    first = differences[0]
    return metrics, f"{first.signal} differs from {first.spans_s[0][0]:.2f} s: {first.first}"
