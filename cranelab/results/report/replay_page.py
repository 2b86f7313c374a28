"""A replay's commands over its recording's."""

import math
from collections.abc import Iterable, Iterator

from plotly.graph_objects import Scatter
from plotly.subplots import make_subplots

from cranelab.core.signals import Tick
from cranelab.results.differences import Difference

_ROWS = (
    "trolley command, m/s",
    "gantry command, m/s",
    "skew command, deg/s",
    "hoist command, m/s",
    "estimated error, mm",
)
_MAX_POINTS = 5000
_LINES = {"recorded": {"color": "#5f6d7b"}, "replayed": {"color": "#d55e00", "dash": "dot"}}


class Plotted:
    """Keeps evenly spaced ticks of a replay, as it passes."""

    def __init__(self) -> None:
        self._every = 1
        self._kept: list[tuple[Tick, Tick]] = []

    def of(self, pairs: Iterable[tuple[Tick, Tick]]) -> Iterator[tuple[Tick, Tick]]:
        for index, pair in enumerate(pairs):
            if index % self._every == 0:
                self._kept.append(pair)
            if len(self._kept) > _MAX_POINTS:
                self._kept, self._every = self._kept[::2], 2 * self._every
            yield pair

    def html(self, differences: list[Difference]) -> str:
        return _page(self._kept, differences)


def _values(tick: Tick) -> tuple[float, ...]:
    command, error_m = tick.command, tick.status.corner_error_m
    error_mm = math.nan if error_m is None else 1000 * error_m
    return (
        command.x_mps,
        command.y_mps,
        math.degrees(command.skew_radps),
        command.payout_mps,
        error_mm,
    )


def _page(pairs: list[tuple[Tick, Tick]], differences: list[Difference]) -> str:
    times_s = [then.now_s for then, _ in pairs]
    sides = [[_values(pair[side]) for pair in pairs] for side in range(len(_LINES))]
    figure = make_subplots(
        len(_ROWS), 1, shared_xaxes=True, subplot_titles=_ROWS, vertical_spacing=0.05
    )
    for number, row in enumerate(_ROWS, 1):
        for ticks, (line, style) in zip(sides, _LINES.items(), strict=True):
            values = [tick[number - 1] for tick in ticks]
            trace = Scatter(
                x=times_s, y=values, name=line, line=style, legendgroup=line, showlegend=number == 1
            )
            figure.add_trace(trace, number, 1)
        for one in (one for one in differences if row.startswith(one.signal)):
            for from_s, to_s in one.spans_s:
                figure.add_vrect(
                    from_s, to_s, row=number, col=1, fillcolor="#d55e00", opacity=0.08, line_width=0
                )
    title = "Replay: shaded where the commands differ" if differences else "Replay: identical"
    figure.update_layout(title=title, height=950, template="plotly_white", hovermode="x unified")
    figure.update_xaxes(ticksuffix=" s")
    return figure.to_html(config={"displayModeBar": False})
