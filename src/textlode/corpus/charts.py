"""A corpus's pictures. One that leaves something out says so."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textlode.core.display import counted
from textlode.core.errors import InputError
from textlode.corpus.statistics import CorpusStatistics, Table
from textlode.documents.groups import Groups
from textlode.evaluate.plots import Chart

KEY_WORDS = 15  # for each group
_MOST_LINES, _MOST_STRIPS, _MOST_GROUPS = 10, 40, 24


def law_charts(corpus: CorpusStatistics) -> list[Chart]:
    """Zipf's and Heaps's laws, each with its fitted line."""
    charts = []
    for law, title, x, y in (
        (corpus.zipf(), "Zipf's law", "rank", "frequency"),
        (corpus.heaps(), "Heaps's law", "tokens read", "distinct words"),
    ):
        if law:
            ends = law.x[[0, -1]]
            fitted = {f"{law.constant:,.2f} x^{law.exponent:.2f}": (ends, law.constant * ends**law.exponent)}
            charts.append(Chart(title, x, y, {"counted": (law.x, law.y)} | fitted, "xy"))
    return charts


def keyness_charts(rows: Table) -> list[Chart]:
    """Bars for each group's words."""
    groups: dict[Any, Table] = {}
    for row in rows:
        groups.setdefault(row["group"], []).append(row)
    if len(groups) > _MOST_GROUPS:
        raise InputError(f"A picture shows the words of up to {_MOST_GROUPS} groups, not {len(groups):,}. Select some.")
    charts = []
    for name, own in groups.items():
        bars = {"": (np.arange(len(own)), [row["g2"] for row in own])}
        charts.append(Chart(str(name), "G²", "", bars, kind="bars", ticks=[row["word"] for row in own]))
    return charts


def rate_chart(
    names: Sequence[str], counts: np.ndarray, lengths: np.ndarray, groups: Groups, heading: str, per: float
) -> Chart:
    """Lines over time or numbers, or else bars. ``counts`` is documents × categories."""
    shown, note = _commonest(dict(zip(names, counts.sum(axis=0), strict=True)), _MOST_LINES)
    members = groups.chart(_MOST_GROUPS)
    filled = {place: rows for place, rows in enumerate(members.values()) if lengths[rows].any()}
    rates = np.array([counts[rows].sum(axis=0) * per / lengths[rows].sum() for rows in filled.values()])
    lines = {name: (np.array(list(filled)), rates.reshape(-1, len(names))[:, names.index(name)]) for name in shown}
    if outside := len(groups.outside(_MOST_GROUPS)):
        note += f"\n{counted(outside, 'document')} with other values left out"
    heading = groups.axis.by if groups.axis else heading
    title, unit, ticks = f"Rate by {heading}{note}", f"per {per:,} tokens", list(map(str, members))
    if groups.is_ordered:
        return Chart(title, heading, unit, lines, ticks=ticks)
    return Chart(title, unit, "", lines, kind="bars", ticks=ticks)


def dispersion_chart(positions: Mapping[str, np.ndarray], tokens: int) -> Chart:
    """A strip for each category, with a stroke at each match."""
    shown, note = _commonest({name: len(own) for name, own in positions.items()}, _MOST_STRIPS)
    strips = {name: (positions[name], tokens) for name in shown}
    return Chart(f"Dispersion{note}", "tokens from the start", "", strips, kind="strips", ticks=shown)


def _commonest(totals: Mapping[str, Any], most: int) -> tuple[list[str], str]:
    if len(totals) <= most:
        return list(totals), ""
    ranked = sorted(totals, key=lambda name: -totals[name])[:most]
    kept = {*ranked[:1], *filter(totals.get, ranked)}
    return [name for name in totals if name in kept], f": the {len(kept)} commonest of {len(totals):,} categories"
