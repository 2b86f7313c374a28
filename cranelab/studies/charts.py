"""Charts of one signal over another, in the run report's style."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from plotly.graph_objects import Figure, Scatter

from cranelab.core.units import Floats

Style = Literal["measured", "model", "difference", "input"]

_MAX_POINTS = 8000  # in one line: 15 to a swing in the longest log
_STYLES = {
    "measured": {"color": "#0072b2", "width": 1.7},
    "model": {"color": "#d55e00", "width": 1.7, "dash": "5px,3px"},
    "difference": {"color": "#00875f", "width": 1},
    "input": {"color": "#b5c0ca", "width": 1.3},
}


class Line(NamedTuple):
    label: str
    time_s: Floats
    values: Floats
    style: Style


def over_time(lines: Sequence[Line], unit: str) -> str:
    """As a piece of HTML."""
    figure = Figure()
    for line in lines:
        every = len(line.time_s) // _MAX_POINTS + 1
        figure.add_trace(
            Scatter(
                x=np.asarray(line.time_s[::every], np.float32),
                y=np.asarray(line.values[::every], np.float32),
                name=line.label,
                mode="lines",
                line=_STYLES[line.style],
                hovertemplate=f"%{{y:.4~r}} {unit}",
            )
        )
    axis = {"gridcolor": "rgba(0,0,0,0.06)", "zerolinecolor": "rgba(0,0,0,0.19)"}
    figure.update_layout(
        template="none",
        margin={"l": 48, "r": 8, "t": 28, "b": 24},
        font={"family": "system-ui, sans-serif", "size": 11, "color": "#1b2733"},
        hovermode="x unified",
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis=axis | {"ticksuffix": " s"},
        yaxis=axis,
    )
    return figure.to_html(
        full_html=False,
        include_plotlyjs=False,
        default_height="216px",
        config={"displayModeBar": False},
    )
