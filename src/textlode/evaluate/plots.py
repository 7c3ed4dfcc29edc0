"""Charts, side by side in one picture. They need the ``plots`` extra."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from textlode.core.errors import InputError, import_extra
from textlode.core.files import replacing

_FORMATS = ("png", "svg", "pdf")
_MOST_MARKERS, _MOST_TICKS, _LONGEST_LABEL, _ABREAST = 20, 12, 40, 4
_STROKES = 2000  # places in a strip that can be told apart


class Chart(NamedTuple):
    """Each of ``lines`` is a pair: x and y; the bars' places and their lengths; or a strip's strokes and its length."""

    title: str
    x: str
    y: str
    lines: dict[str, tuple[Any, Any]]
    log: str = ""  # the axes that are logarithmic: "x", "y" or "xy"
    kind: Literal["lines", "bars", "strips"] = "lines"
    ticks: Sequence[str] = ()  # the names of the places 0, 1, 2...


def plot_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse at once what cannot be drawn."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise InputError(f"Cannot tell what to draw in {path}. End its name in one of: .{', .'.join(_FORMATS)}.")
    import_extra("matplotlib", "plots")
    return kind


def save_charts(charts: Sequence[Chart], path: str | os.PathLike[str]) -> None:
    kind = plot_format(path)
    if not charts:
        raise InputError("There is too little data to plot. Give more documents.")
    columns = min(len(charts), _ABREAST)
    rows = math.ceil(len(charts) / columns)
    bars = max(len(chart.ticks) * len(chart.lines) * (chart.kind == "bars") for chart in charts)
    strips = max(len(chart.lines) * (chart.kind == "strips") for chart in charts)
    width = 9 if charts[0].ticks and len(charts) == 1 else 4 if bars else 5.5
    size = width * columns, rows * (1.3 + 0.35 * strips if strips else max(4.5, 0.1 * bars))
    figure = import_extra("matplotlib.figure", "plots").Figure(size, layout="constrained")
    for place, chart in enumerate(charts, 1):
        _draw(chart, figure.add_subplot(rows, columns, place))
    # In SVG, labels stay text, so that the viewer's fonts show any script.
    with replacing(path) as file, import_extra("matplotlib", "plots").rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=kind, dpi=120)


def _draw(chart: Chart, axes: Any) -> None:
    axes.set(title=_literal(chart.title), xlabel=_literal(chart.x), ylabel=_literal(chart.y))
    axes.set(**{f"{axis}scale": "log" for axis in chart.log})
    axes.grid(alpha=0.3, axis="both" if chart.kind == "lines" else "x")
    ticks, pairs, drawn = list(map(_shortened, chart.ticks)), list(chart.lines.values()), []
    if chart.kind == "lines":
        drawn = [axes.plot(x, y, "o-" if 2 < len(x) <= _MOST_MARKERS else ".-" if ticks else "-")[0] for x, y in pairs]
        if ticks:
            step = math.ceil(len(ticks) / _MOST_TICKS)
            axes.set_xticks(range(0, len(ticks), step), ticks[::step], rotation=30, ha="right")
            axes.set_ylim(bottom=0)
    else:
        for number, (places, length) in enumerate(pairs):
            if chart.kind == "bars":
                thickness = 0.8 / len(pairs)
                drawn.append(axes.barh(places + (number + 0.5) * thickness - 0.4, length, thickness, zorder=2))
            else:
                strokes = sorted(set((places * _STROKES // length).tolist()))
                axes.vlines([at * length / _STROKES for at in strokes], number - 0.4, number + 0.4, linewidth=0.7)
                axes.set_xlim(0, length)
        axes.set_yticks(range(len(ticks)), ticks)
        axes.set_ylim(len(ticks) - 0.5, -0.5)
    if drawn and any(chart.lines):
        axes.legend(drawn, list(map(_shortened, chart.lines)), fontsize="small")


def _shortened(label: str) -> str:
    return _literal(label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…")


def _literal(text: str) -> str:
    """Matplotlib would read "$5 or $10" as a formula."""
    return text.replace("$", r"\$")
