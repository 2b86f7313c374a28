"""The report's plots as data, with a bounded number of points however long the run was."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from cranelab.core.crane import PICK_TOLERANCE_M
from cranelab.core.job import Landing
from cranelab.core.reasons import Code
from cranelab.core.signals import Tick
from cranelab.core.units import TICK_S, Vec2, Vec3
from cranelab.core.zones import from_load_m
from cranelab.results.report.marks import Abort, Span, landings
from cranelab.results.result import Result
from cranelab.results.scorer import corner_error_m
from cranelab.scenarios.layout import first_landing
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.truth import Truth

MAX_POINTS = 2000  # in one line
_UNKNOWN = (math.nan, math.nan, math.nan)

Colour = Literal["x", "y", "skew", "z", "ink", "warm", "bad"]  # named in page.css
_CAMERAS: dict[str, Colour] = {
    "spreader-a": "x",
    "spreader-b": "y",
    "zone-a": "z",
    "zone-b": "skew",
    "zone-c": "ink",
    "zone-d": "warm",
}
Points = tuple[list[float], list[float | None]]  # times, and values with None for a gap


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    points: Points
    colour: Colour
    dashed: bool = False
    marker: Literal["circle", "line-ew"] | None = None  # in place of a line through the points


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    unit: str
    lines: list[Line]
    note: str = ""
    logarithmic: bool = False
    levels: dict[str, float] = field(default_factory=dict)  # labelled horizontal lines
    ceiling: float | None = None  # greater values are left off the top


def plots(
    result: Result, recording: Iterable[tuple[Tick, Truth | None]], aborts: Sequence[Abort] = ()
) -> list[Plot]:
    landing = (
        nominal_config(result.scenario, result.rig.mission).first_landing
        if result.rig
        else first_landing(result.scenario)
    )
    scored = not (
        result.rig and result.rig.estimated
    )  # a twin that no camera sees is not the crane
    captured_s = dict.fromkeys(_CAMERAS, math.nan)

    def sample(tick: Tick, truth: Truth | None) -> tuple[float, dict[str, float]]:
        captured_s.update({view.camera: view.captured_s for view in tick.observations})
        ages = {f"{name} age": 1000 * (tick.now_s - at_s) for name, at_s in captured_s.items()}
        known = _true_signals(landing, truth) if truth and scored else {}
        return tick.now_s, _signals(landing, tick) | ages | known

    samples = itertools.starmap(sample, recording)
    of = thinned(samples, count=round(result.duration_s / TICK_S) + 1)

    def true_and_estimated(name: str, signal: str, colour: Colour) -> list[Line]:
        return [
            Line(f"{name} true".strip(), of[signal], colour),
            Line(f"{name} estimated".strip(), of[f"estimated {signal}"], colour, dashed=True),
        ]

    def drive(name: str, colour: Colour) -> list[Line]:
        return [
            Line(name, of[f"{name} speed"], colour),
            Line(f"{name} command", of[f"{name} command"], colour, dashed=True),
        ]

    def for_each_landing(plot: Plot) -> list[Plot]:
        """The next target is metres away, which would flatten a landing's millimetres."""
        return [_during(plot, span) for span in landings(result)]

    chosen = [
        *_abort_plots(aborts, of["contact bound"]),
        *for_each_landing(
            Plot(
                "Error at the worst twistlock",
                "mm",
                [
                    *true_and_estimated("", "corner", "ink"),
                    Line("bound at contact", of["contact bound"], "warm"),
                ],
                logarithmic=True,
                levels={"tolerance": 1000 * PICK_TOLERANCE_M},
            )
        ),
        Plot(
            "Height",
            "m",
            true_and_estimated("", "height", "z"),
            note="of the spreader, or of its load, above the stack",
            levels={"safe height": landing.safe_height_m},
        ),
        *for_each_landing(
            Plot(
                "Position error",
                "mm",
                true_and_estimated("x", "x", "x") + true_and_estimated("y", "y", "y"),
                note="spreader minus target",
            )
        ),
        Plot(
            "Sway",
            "mm",
            [Line("x", of["sway x"], "x"), Line("y", of["sway y"], "y")],
            note=(
                "estimated, from where the spreader would hang at rest"
                if result.rig and result.rig.estimated
                else "spreader minus trolley, the wind's push included"
            ),
        ),
        Plot(
            "Commands and drive speeds",
            "m/s",
            drive("trolley", "x") + drive("gantry", "y") + drive("hoist", "z"),
            note="a positive hoist speed lowers",
        ),
        *for_each_landing(Plot("Skew error", "deg", true_and_estimated("", "skew", "skew"))),
        Plot("Skew command and drive speed", "deg/s", drive("skew", "skew")),
    ]
    if result.metrics.get("guard_stops") is not None:
        nearest = true_and_estimated("", "person", "ink")
        lines = [*nearest, Line("danger zone", of["danger"], "y")]
        chosen.insert(0, Plot("Nearest person", "m", lines, note="over the ground, to the load"))
    if any(of["wind"][1]):
        chosen.append(Plot("Wind at the load", "m/s", [Line("speed", of["wind"], "ink")]))
    if result.rig:
        ages = [
            Line(name, of[f"{name} age"], colour)
            for name, colour in _CAMERAS.items()
            if name in result.rig.cameras
        ]
        chosen.append(Plot("Age of the newest view", "ms", ages, note="as the autopilot had it"))
        for plot in chosen:
            plot.lines[:] = [line for line in plot.lines if set(line.points[1]) != {None}]
    return [plot for plot in chosen if plot.lines]


def _during(plot: Plot, span: Span) -> Plot:
    if not span.name:
        return plot

    def cut(line: Line) -> Line:
        times_s, values = line.points
        kept = slice(bisect_left(times_s, span.from_s), bisect_left(times_s, span.to_s))
        return replace(line, points=(times_s[kept], values[kept]))

    return replace(plot, title=f"{plot.title}, {span.name}", lines=list(map(cut, plot.lines)))


def _abort_plots(aborts: Sequence[Abort], contact_bound: Points) -> Iterator[Plot]:
    """One for each cause, with the figure behind it and its limit at each abort."""
    by_cause: dict[tuple[Code, str], list[tuple[float, float, float]]] = {}
    for abort in aborts:
        if one := abort.crossing:
            by_cause.setdefault((one.code, one.figure), []).append(
                (abort.time_s, one.value, one.limit)
            )
    for (code, figure), crossings in by_cause.items():
        times_s, values, limits = (list(column) for column in zip(*crossings, strict=True))
        quantity, _, unit = figure.rpartition("_")
        title = f"Aborts: {code.replace('_', ' ')}"
        at_aborts = Line(f"{quantity} at an abort", (times_s, [*values]), "bad", marker="circle")
        if code is Code.CONTACT_ERROR:  # the one such figure that every tick has
            lines = [Line("bound at contact", contact_bound, "warm"), at_aborts]
            yield Plot(title, unit, lines, levels={"limit": limits[0]}, ceiling=1.5 * max(values))
        else:
            limit = Line("limit", (times_s, [*limits]), "ink", marker="line-ew")
            yield Plot(title, unit, [limit, at_aborts])


def thinned(samples: Iterable[tuple[float, dict[str, float]]], count: int) -> dict[str, Points]:
    """Cut about `count` samples into stretches, and keep each signal's extremes in each."""
    stretch = math.ceil(2 * count / MAX_POINTS)
    remaining = iter(samples)
    kept: dict[str, Points] = {}
    while batch := list(itertools.islice(remaining, stretch)):
        for name in batch[0][1]:
            times_s, values = kept.setdefault(name, ([], []))
            column = [signals[name] for _, signals in batch]
            for index in _extremes(column):
                times_s.append(round(batch[index][0], 3))
                value = column[index]
                values.append(float(f"{value:.5g}") if math.isfinite(value) else None)
    return kept


def _extremes(column: Sequence[float]) -> list[int]:
    known = [index for index, value in enumerate(column) if math.isfinite(value)] or [0]
    return sorted({min(known, key=column.__getitem__), max(known, key=column.__getitem__)})


def _signals(landing: Landing, tick: Tick) -> dict[str, float]:
    """In the plots' units, with NaN for what was not known."""
    status, command, drives, guard = tick.status, tick.command, tick.telemetry, tick.status.guard
    estimate = status.estimate.error if status.estimate else _UNKNOWN
    sway = status.estimate.sway if status.estimate else _UNKNOWN
    speed, load = (drives.speed, drives.position) if drives else (_UNKNOWN, _UNKNOWN)
    tracked_m = (one.position_m for one in (guard.people if guard else ()))
    return {
        **dict.fromkeys(("person", "corner", "x", "y", "skew", "height"), math.nan),
        "estimated person": _nearest_m(landing, load, tracked_m),
        "danger": guard.danger_m if guard else math.nan,
        "estimated corner": 1000 * _or_nan(status.corner_error_m),
        "contact bound": 1000 * _or_nan(status.contact_error_m),
        "estimated x": 1000 * estimate[0],
        "estimated y": 1000 * estimate[1],
        "estimated skew": math.degrees(estimate[2]),
        "sway x": 1000 * sway[0],
        "sway y": 1000 * sway[1],
        "estimated height": _or_nan(status.height_m),
        "trolley command": command.x_mps,
        "gantry command": command.y_mps,
        "skew command": math.degrees(command.skew_radps),
        "hoist command": command.payout_mps,
        "trolley speed": speed[0],
        "gantry speed": speed[1],
        "skew speed": math.degrees(speed[2]),
        "hoist speed": drives.payout_mps if drives else math.nan,
        "wind": drives.wind_mps if drives else math.nan,
    }


def _true_signals(landing: Landing, truth: Truth) -> dict[str, float]:
    (spreader, target), trolley = truth.approach, truth.trolley
    load = (*spreader.position_m[:2], spreader.heading_rad)
    return {
        "person": _nearest_m(
            landing, load, (worker.pose.position_m[:2] for worker in truth.workers)
        ),
        "corner": 1000 * corner_error_m(landing.container, spreader, target),
        "x": 1000 * (spreader.position_m[0] - target.position_m[0]),
        "y": 1000 * (spreader.position_m[1] - target.position_m[1]),
        "skew": math.degrees(spreader.heading_rad - target.heading_rad),
        "sway x": 1000 * (spreader.position_m[0] - trolley.position_m[0]),
        "sway y": 1000 * (spreader.position_m[1] - trolley.position_m[1]),
        "height": spreader.position_m[2] - landing.top_m,
        "wind": math.hypot(*truth.wind_mps),
    }


def _nearest_m(landing: Landing, load: Vec3, places_m: Iterable[Vec2]) -> float:
    half_m = landing.container.half_extent_m
    return min((from_load_m(half_m, load, at_m) for at_m in places_m), default=math.nan)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
