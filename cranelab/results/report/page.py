"""The page: everything that it shows is gathered here, and laid out by page.html.jinja."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import asdict
from importlib.resources import files
from pathlib import PurePath

import cv2
from plotly.offline import get_plotlyjs

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.crane import PICK_TOLERANCE_M
from cranelab.core.errors import MachineError
from cranelab.core.signals import Tick
from cranelab.results import repeat
from cranelab.results.event_log import TOUCHDOWN
from cranelab.results.recording import Recording
from cranelab.results.report import marks
from cranelab.results.report.plan import Plan
from cranelab.results.report.plots import plots
from cranelab.results.report.video import Video, film
from cranelab.results.result import Result, figure
from cranelab.results.scorer import corner_offsets_m
from cranelab.results.templates import page_template
from cranelab.scenarios import Scenario
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.layout import first_landing
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth

_HEADLINES = (  # metric, label, unit, decimals
    ("corner_error_mm", "Worst twistlock", "mm", 1),
    ("time_s", "Time to contact", "s", 1),
    ("touchdown_speed_mps", "Touchdown speed", "m/s", 2),
    ("residual_sway_mm", "Residual sway", "mm", 1),
    ("lowest_height_m", "Lowest height", "m", 2),
    ("attempts", "Attempts", "", 0),
)
_GUARD_HEADLINES = (
    ("guard_stops", "Guard stops", "", 0),
    ("closest_moving_m", "Closest, moving", "m", 1),
)
_PLAN_PX = (900, 640)
_MAX_CHANGES_STATED = 3  # of one condition, in the heading
_MAX_MARKS = 300  # of each kind: every plot draws them all


def report_html(
    result: Result,
    recording: Recording,
    renderer: RendererChoice = "auto",
    on_progress: Callable[[float], None] = lambda time_s: None,
    on_video: Callable[[Video], None] = lambda video: None,
    command: str | None = None,
) -> str:
    """`on_progress` is given the video's time on the run's clock. `command` repeats the run."""
    try:
        video, no_video = film(result, recording, renderer, on_progress), ""
    except MachineError as error:
        video, no_video = None, str(error)
    if video:
        on_video(video)
    if (rig := result.rig) and not command:
        command = f"cranelab replay {recording.path.name}"
    template = page_template(
        __package__, figure=figure, base64=lambda raw: base64.b64encode(raw).decode()
    )
    aborts = list(marks.aborts(tick for tick, _ in recording))
    has_guard_metrics = result.metrics.get("guard_stops") is not None
    return template.render(
        result=result,
        scenario=result.scenario,
        headlines=_HEADLINES + _GUARD_HEADLINES if has_guard_metrics else _HEADLINES,
        weather=_weather(result),
        aborts=aborts,
        changes={f"changes.{index}": one for index, one in enumerate(result.scenario.changes)},
        plan_png=b"" if rig else _plan_png(result.scenario, recording.with_truth()),
        video=video,
        no_video=no_video,
        twistlocks_mm={} if rig else _twistlocks_mm(result, recording.with_truth()),
        tolerance_mm=1000 * PICK_TOLERANCE_M,
        scenario_yaml=as_yaml(result.scenario.model_dump(mode="json", exclude_none=True)),
        drawn_yaml=as_yaml(result.drawn),
        rig=rig,
        rig_yaml=as_yaml(rig.mission.rig.stored()) if rig else "",
        command=command or repeat.command(result.scenario, renderer),
        data={
            "plots": [asdict(plot) for plot in plots(result, recording, aborts)],
            "phases": [asdict(span) for span in marks.phases(result)],
            "aborts": [asdict(one) for one in aborts[:_MAX_MARKS]],
            "changes": [asdict(one) for one in marks.changes(result)[:_MAX_MARKS]],
            "faults": [
                {"from_s": began_s, "to_s": began_s + (fault.for_s or result.duration_s)}
                for fault, began_s in result.faults_began()
            ],
            "contacts_s": [event.time_s for event in result.events if event.kind == "contact"],
            "duration_s": result.duration_s,
            "speedup": video.speedup if video else 1,
        },
        css=(files(__package__) / "page.css").read_text("utf-8"),
        script=(files(__package__) / "page.js").read_text("utf-8"),
        plotly=get_plotlyjs(),
    )


def _plan_png(scenario: Scenario, recording: Iterable[tuple[Tick, Truth]]) -> bytes:
    if not scenario.is_guarded:
        return b""
    image = Plan(scenario, _PLAN_PX).whole_run(recording)
    return cv2.imencode(".png", image[..., ::-1])[1].tobytes()


def _weather(result: Result) -> list[str]:
    """Each condition at the start, and then what it was changed to."""
    config, changed = result.scenario.weather, marks.changes(result)
    bearing_deg = result.drawn.get("weather.wind_from_deg", config.wind_from_deg)
    wind = f"wind {figure(config.wind_mps)} m/s"
    if config.wind_file:
        wind = f"wind from {PurePath(config.wind_file).name}"
    elif config.wind_mps and bearing_deg is not None:
        wind += f" from {bearing_deg:.0f}°"
    at_start = {
        "wind_mps": wind,
        "visibility_m": f"visibility {figure(config.visibility_m)} m",
        "light": f"light: {config.light}",
    }
    facts = []
    for key, first in at_start.items():
        later = [f"{one.text} at {one.time_s:.1f} s" for one in changed if one.key == key]
        if len(later) > _MAX_CHANGES_STATED:
            later = [f"{len(later) - 1} changes", later[-1]]
        facts.append(" → ".join([first, *later]))
    return facts


def _twistlocks_mm(
    result: Result, recording: Iterable[tuple[Tick, Truth]]
) -> dict[tuple[int, int], tuple[float, float]]:
    """Each one's offset from its hole at touchdown, by its corner's signs; empty without one."""
    landed_s = max((one.time_s for one in result.events if one.detail == TOUCHDOWN), default=None)
    if landed_s is None:
        return {}
    touch, truth = next(
        (touch, truth)
        for _, truth in recording
        for touch in truth.touches
        if round(touch.time_s, 6) == landed_s
    )
    offsets_m = corner_offsets_m(
        first_landing(result.scenario).container, touch.spreader, truth.approach[1]
    )
    return {
        signs: (1000 * x_m, 1000 * y_m)
        for signs, (x_m, y_m) in zip(CORNER_SIGNS, offsets_m, strict=True)
    }
