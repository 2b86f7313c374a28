"""The page about a tuning: what it shows is gathered here, and laid out by page.html.jinja."""

from typing import TYPE_CHECKING

import numpy as np
from plotly.graph_objects import Figure, Scatter
from plotly.offline import get_plotlyjs
from plotly.subplots import make_subplots

from cranelab.core.crane_model import HORIZONTAL_AXES
from cranelab.core.units import TICK_S, Floats
from cranelab.results.templates import page_template
from cranelab.scenarios.document import as_yaml
from cranelab.sim.realise.cameras import frame_timing
from cranelab.studies import linear
from cranelab.studies.tuning.analysis import OFFSETS_MM, STEP_M, Analysis, delayed_axes
from cranelab.studies.tuning.runs import COST_S_PER_MM

if TYPE_CHECKING:
    from cranelab.studies.tuning.study import Tuning

_COLOURS = {"before": "#5f6d7b", "after": "#0072b2"}
_SHOWN_RADPS = (0.02, 100.0)


def page_html(tuning: "Tuning") -> str:
    sides = dict(zip(_COLOURS, tuning.analyses, strict=True))
    analyses = {side: one for side, one in sides.items() if not isinstance(one, str)}
    scenario, timing = tuning.before, frame_timing(tuning.before)
    template = page_template(__package__, number=_number)
    return template.render(
        tuning=tuning,
        scenario=scenario,
        analyses=analyses,
        failures={side: one for side, one in sides.items() if isinstance(one, str)},
        axes=linear.driven(scenario, delayed_axes(scenario)),
        offsets_mm=OFFSETS_MM,
        rope_m=linear.landing_rope_m(scenario),
        step_mm=1000 * STEP_M,
        cost_s_per_mm=COST_S_PER_MM,
        view_age_ms=1000 * (timing.latency_s + 0.5 / timing.rate_hz),
        steps=_html(_steps(analyses), "steps", 280),
        bode=_html(_bode(analyses), "bode", 500),
        scenario_yaml=as_yaml(scenario.model_dump(mode="json", exclude_none=True)),
        plotly=get_plotlyjs(),
    )


def _number(value: float | None, form: str = ".1f", scale: float = 1.0) -> str:
    return "none" if value is None else format(scale * value, form)


def _steps(analyses: dict[str, Analysis]) -> Figure:
    figure = make_subplots(1, 3, shared_yaxes=True, subplot_titles=HORIZONTAL_AXES)
    for side, analysis in analyses.items():
        for column, axis in enumerate(analysis.values(), 1):
            times_s, moved_mm = TICK_S * np.arange(len(axis.step)), 1000 * STEP_M * axis.step
            figure.add_trace(_line(side, side, times_s, moved_mm, column == 1), 1, column)
    figure.update_xaxes(title="s")
    return figure.update_yaxes(title="mm", col=1)


def _bode(analyses: dict[str, Analysis]) -> Figure:
    figure = make_subplots(
        2,
        3,
        shared_xaxes=True,
        shared_yaxes=True,
        subplot_titles=HORIZONTAL_AXES,
        vertical_spacing=0.05,
    )
    for side, analysis in analyses.items():
        for column, axis in enumerate(analysis.values(), 1):
            for mm, loop in axis.loops.items():
                shown = (loop.radps >= _SHOWN_RADPS[0]) & (loop.radps <= _SHOWN_RADPS[1])
                gain, name = loop.gain[shown], f"{side}, {mm} mm off"
                phase_deg = np.degrees(np.unwrap(np.angle(-gain))) - 180
                for row, values in enumerate((20 * np.log10(np.abs(gain) + 1e-9), phase_deg), 1):
                    line = _line(side, name, loop.radps[shown], values, column == row == 1)
                    figure.add_trace(line.update(line_dash="dot" if mm else "solid"), row, column)
    for row, level in ((1, 0), (2, -180)):
        figure.add_hline(level, row=row, col="all", line={"width": 1, "color": "#c0322b"})
    figure.update_xaxes(type="log", dtick=1).update_xaxes(title="rad/s", row=2)
    figure.update_yaxes(title="gain, dB", row=1, col=1).update_yaxes(dtick=90, row=2)
    return figure.update_yaxes(title="phase, deg", row=2, col=1)


def _line(side: str, name: str, x: Floats, y: Floats, listed: bool) -> Scatter:
    style = {"color": _COLOURS[side], "width": 1.8}
    return Scatter(x=x, y=y, name=name, line=style, legendgroup=name, showlegend=listed)


def _html(figure: Figure, name: str, height_px: int) -> str:
    margin = {"l": 55, "r": 10, "t": 30, "b": 40}
    figure.update_layout(template="plotly_white", height=height_px, margin=margin)
    return figure.to_html(
        full_html=False, include_plotlyjs=False, div_id=name, config={"displayModeBar": False}
    )
