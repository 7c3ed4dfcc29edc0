"""The figures of a report, as plain values for its template."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textlode.api.browsing import date_field, facet_fields
from textlode.api.corpus import Corpus
from textlode.api.mining import Collection, Findings
from textlode.api.report import words
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError, check_choice
from textlode.core.progress import progress
from textlode.documents.columns import to_values
from textlode.documents.groups import Groups, group_values
from textlode.documents.table_partitions import rows_of
from textlode.index.document_languages import LANGUAGE
from textlode.index.fields import NUMBER
from textlode.ingest import kept_report
from textlode.models.base import Embeddings
from textlode.models.themes.sampling import sample_rows
from textlode.search.query.restrictions import resolve_field

MOST_GROUPS, MOST_LABELS, MOST_FIELDS = 8, 20, 3  # the last is of those chosen by default
FEWEST_TO_SHOW = 5  # documents of a period, below which, or a tenth of the mean, its shares are drawn faintly
_LABELS = re.compile(r"(?i)labels?|categor(y|ies)|class(es)?|tags?|sentiment|(.+_)?predicted")
_NUMBERING = re.compile(r"(?i)(.*[\W_])?(no|nr|number|id|#)\.?")  # a column by which a reader finds a row
_YEAR = re.compile(
    r"(?i)year|date|jahr|jaar|ann[eéo]|a[ñn]o\b|год|年"
)  # Other numbers may lie among the years by chance.
_KINDS = {"filetype": "Kinds of file", LANGUAGE: "Languages"}
_LONGEST_CAPTION = 70


def figures(
    selection: Selection,
    by: str | Sequence[str] | None = None,
    trend: str | None = None,
    themes: int | None = None,
    kind: str = "topics",
    embeddings: Embeddings = False,
    ignore: Sequence[str] = (),
    rename: Mapping[Any, str] | None = None,
    merge: Sequence[Sequence[int | str]] = (),
) -> Record:
    """All that the report says of a selection. The options are those of ``write_report``."""
    check_choice("kind", kind, ("topics", "clusters"))
    snapshot, docs = selection.snapshot, selection.docs()
    asked = [resolve_field(name, snapshot.fields) for name in ([by] if isinstance(by, str) else by or ())]
    trend = trend and resolve_field(trend, snapshot.fields)
    facets = [name for name in facet_fields(snapshot) if f"{name}_name" not in snapshot.fields]  # topic, topic_name
    numbering = [name for name in snapshot.fields if name != "id" and _NUMBERING.fullmatch(name)][:1]
    dated = [trend] if trend else [*filter(None, [date_field(snapshot)]), *_year_fields(snapshot.fields)]
    labels = [name for name in snapshot.fields if name in facets and (name in snapshot.side or _LABELS.fullmatch(name))]
    others = [name for name in (*_KINDS, "parent") if name in snapshot.fields]
    with progress("Reading the documents"):
        table = selection.table(docs, [*asked, *dated, *facets, *others, *numbering, *selection.language_fields])
    collection = Collection(table, snapshot.analyzer, selection.text_fields)
    groups = {name: group_values(collection.values(name)) for name in {*asked, *dated, *facets, *others} - {"parent"}}

    time = next((name for name in dated if (axis := groups[name].axis) and len(axis) > 1), None)
    if trend and not groups[trend].axis:
        raise InputError(f"The field {trend!r} holds no dates or years. To compare its values, give it as by (--by).")
    labels = [name for name in labels if groups[name].members and name not in asked]
    fit = (name for name in facets if name not in (time, *labels, *_KINDS) and _divides(groups[name], len(docs)))
    compared = asked or sorted(fit, key=lambda name: len(groups[name].members))[:MOST_FIELDS]

    # Each of these counts every word, and is let go before the next.
    summary, apart = words.summary(words.corpus_of(selection, table, clean=False)), words.apart(selection, docs)
    findings, no_themes = _themes(collection, kind, themes, embeddings=embeddings, ignore=ignore)
    if findings:
        for theme, name in (rename or {}).items():
            findings.model.rename(theme, name)
        if merge:
            findings.model.merge(*merge)
    survey = _Survey(collection, findings, words.corpus_of(selection, table), numbering)
    return {
        "documents": len(docs),
        "of": snapshot.count,
        "wholes": len(set(collection.values("parent")) - {None}) if "parent" in others else None,
        "words": summary | {"frequent": words.frequent(survey.corpus)},
        "apart": apart,
        "kinds": [{"title": _KINDS[name]} | _counts(groups[name], MOST_GROUPS) for name in _KINDS if name in groups],
        "skipped": kept_report.groups(snapshot),
        "time": time and survey.time(time, groups[time]),
        "themes": survey.themes(),
        "no_themes": no_themes,
        "method": {
            "kind": kind,
            "chose_count": themes is None,
            "learnt_from": len(docs) if embeddings else len(sample_rows(len(docs), themes)),
            "embeddings": bool(embeddings),
            "ignore": list(ignore),
            "edited": bool(rename or merge),
            "fields": selection.text_fields,
            "unplaced": int((findings.model.labels_ < 0).sum()) if findings else 0,
        },
        "comparisons": [
            survey.comparison(name, groups[name], MOST_LABELS if asked else MOST_GROUPS) for name in compared
        ],
        "labels": [survey.comparison(name, groups[name], MOST_LABELS) for name in labels],
    }


def _year_fields(fields: Mapping[str, str]) -> list[str]:
    return [name for name, kind in fields.items() if kind == NUMBER and _YEAR.search(name)]


def _divides(groups: Groups, count: int) -> bool:
    """Whether a field is worth a comparison that no one asked for: a few large groups hold most of the documents."""
    sizes = sorted(map(len, groups.members.values()), reverse=True)[:MOST_GROUPS]
    return len(sizes) > 1 and sizes[1] >= max(2, count / 100) and sum(sizes) >= count / 2


def _themes(collection: Collection, kind: str, count: int | None, **options: Any) -> tuple[Findings | None, str]:
    """The themes or, if too few words are shared to find any by default, the reason."""
    try:
        return (collection.topics if kind == "topics" else collection.clusters)(count, **options), ""
    except InputError as error:
        if count or any(options.values()):
            raise
        return None, str(error)


def _largest(groups: Groups, most: int) -> dict[Any, list[int]]:
    """The largest groups, in their own order if they have one."""
    ranked = sorted(groups.members.items(), key=lambda group: -len(group[1]))
    kept = dict(ranked if len(ranked) <= 1.5 * most else ranked[:most])  # Leaving out one or two would save nothing.
    return {value: rows for value, rows in groups.members.items() if value in kept} if groups.is_ordered else kept


def _counts(groups: Groups, most: int) -> Record:
    shown = _largest(groups, most)
    rows = [{"value": str(value), "documents": len(own)} for value, own in shown.items()]
    return {"rows": rows, "more": len(groups.members) - len(shown)}


@dataclass
class _Survey:
    collection: Collection
    findings: Findings | None
    corpus: Corpus
    numbering: list[str]  # a column that numbers the rows, if there is one

    def themes(self) -> list[Record]:
        themes = self.findings.model.themes_ if self.findings else []
        return [
            {"name": theme.name, "share": theme.share, "size": theme.size, "words": theme.words[: words.SHOWN]}
            | {"background": theme.background}
            | {"examples": list(zip(theme.sentences, self._captions(theme.sentence_documents), strict=True))}
            for theme in themes
        ]

    def _captions(self, rows: Sequence[int]) -> list[str]:
        """Each document's title, number or id. A path is cut to its end, which tells nothing of the author's disk."""
        table = rows_of(self.collection.table, np.array(rows, np.int64))
        titles = table["title"].to_pylist() if "title" in table.column_names else [None] * len(rows)
        names = [re.sub(r"(?s).*[/\\]|#[\da-f]{16}\b.*", "", id) for id in table["id"].to_pylist()]
        for field in self.numbering:
            numbers = to_values(table[field])
            names = [
                name if own is None else f"{name}, {field} {own}" for name, own in zip(names, numbers, strict=True)
            ]
        captions = (" ".join(str(title or name).split()) for title, name in zip(titles, names, strict=True))
        return [text if len(text) <= _LONGEST_CAPTION else text[: _LONGEST_CAPTION - 1] + "…" for text in captions]

    def _shares(self, groups: dict[Any, list[int]]) -> list[list[float]]:
        """For each theme, its share in each group."""
        if not self.findings:
            return []
        model = self.findings.model
        shares = np.zeros((len(model.themes_), len(groups)))
        for trend in model.trends(words.memberships(list(groups.values()), len(model.labels_))):
            shares[:, int(trend.value)] = trend.shares
        return shares.tolist()

    def time(self, field: str, groups: Groups) -> Record:
        periods = groups.chart()
        sizes = list(map(len, periods.values()))
        filled = [size for size in sizes if size]
        fewest = max(min(FEWEST_TO_SHOW, int(np.median(filled))), int(np.mean(filled) / 10))
        return {
            "field": field,
            "by": groups.axis and groups.axis.by,
            "periods": list(periods),
            "sizes": sizes,
            "fewest": fewest,
            "faint": [size < fewest for size in sizes],
            "shares": self._shares(periods),
            "stray": len(groups.outside()),
            "undated": len(self.collection.table) - len(set().union(*groups.members.values())),
        }

    def comparison(self, field: str, groups: Groups, most: int) -> Record:
        shown, counts = _largest(groups, most), _counts(groups, most)
        holders = set().union(*groups.members.values())
        for row, own in zip(counts["rows"], words.distinctive(self.corpus, list(shown.values())), strict=True):
            row["words"] = own
        return counts | {
            "field": field,
            "holders": len(holders),
            "has_several": sum(map(len, groups.members.values())) > len(holders),
            "is_predicted": field.lower().endswith("predicted"),
            "shared": list(map(str, largest := _largest(groups, MOST_GROUPS))),
            "shares": self._shares(largest) if len(shown) > 1 else [],
        }
