"""Line charts, side by side in one picture. They need the ``plots`` extra."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from textlode.core.errors import InputError, import_extra
from textlode.core.files import replacing

_FORMATS = ("png", "svg", "pdf")
_MOST_MARKERS = 20


class Chart(NamedTuple):
    title: str
    x: str
    y: str
    lines: dict[str, tuple[Any, Any]]
    log: str = ""  # the axes that are logarithmic: "x", "y" or "xy"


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
    figure = import_extra("matplotlib.figure", "plots").Figure((5.5 * len(charts), 4.5), layout="constrained")
    for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        scales = {f"{axis}scale": "log" for axis in chart.log}
        axes.set(title=chart.title, xlabel=chart.x, ylabel=chart.y, **scales)
        axes.grid(alpha=0.3)
        lines = [axes.plot(x, y, "o-" if 2 < len(x) <= _MOST_MARKERS else "-")[0] for x, y in chart.lines.values()]
        for text in axes.legend(lines, list(chart.lines), fontsize="small").get_texts():
            text.set_parse_math(False)  # a label such as $5 or $10 is text
    with replacing(path) as file:
        figure.savefig(file, format=kind, dpi=120)
