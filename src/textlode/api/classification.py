"""Trains, applies and evaluates classifiers on tables of documents."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack, get_args

import numpy as np
import pyarrow as pa

from textlode.api import validation
from textlode.api.assessment import Assessment
from textlode.core.errors import InputError, check_choice, checks_options
from textlode.core.progress import notice, progress
from textlode.core.protocols import DocumentsLike
from textlode.core.threads import chunks
from textlode.documents.batches import to_table
from textlode.documents.columns import STRINGS, from_values, with_column
from textlode.documents.ids import ids_or_places
from textlode.documents.names import distinct_names, field_name, find_field
from textlode.documents.roles import joined_text
from textlode.documents.sheets import as_sheet
from textlode.documents.table_partitions import TablePartitions, rows_of
from textlode.documents.written import public
from textlode.evaluate.classification import ClassificationReport
from textlode.models.classifier.classifier import Classifier, ClassifierOptions
from textlode.models.classifier.label_columns import label_field, split_labels, text_sources
from textlode.models.classifier.labels import listed
from textlode.models.classifier.methods import FIELDS, find_method
from textlode.models.documents import Fields, field_weights, language_of, read_texts

Layout = Literal["sheet", "records", "brief"]

_DOCUMENTS_PER_STEP = 20_000


@checks_options(*ClassifierOptions.__annotations__)
def train_classifier(
    docs: DocumentsLike,
    label: str | None = None,
    *,
    text: Sequence[str] = (),
    separator: str | None = None,
    folds: int | None = None,
    learning_curve: bool = False,
    mistakes: int = 0,
    beta: float = 1.0,
    **options: Unpack[ClassifierOptions],
) -> tuple[Classifier, Assessment]:
    """Train on all the records, and measure copies of the model on held-out ones. Returns the model and the figures.

    Args:
        label, separator: the field of the labels, and what separates several in one cell. Default: found.
        text: the columns that the reader was told to take the text from. The model remembers these three options.
        folds: how many to cross-validate with. 0 measures nothing.
        learning_curve: also measure after training on a half, a quarter and so on.
        mistakes: how many of the worst mistakes to list.
        beta: how many times more recall counts than precision in the F score.
        options: those of ``Classifier``.

    Example:
        >>> model, assessment = tl.train_classifier(tl.read("examples/tickets.csv"), "team")
        >>> "predicted" in tl.predict_labels(model, tl.read("examples/new-tickets.csv")).column_names
        True
    """
    options["language"] = language_of(docs, options.get("language"))
    model = Classifier(**options)
    table = held if isinstance(held := find_method(model.method).held(docs), TablePartitions) else to_table(held)
    label = label_field(table, label)
    labels, separator = split_labels(table, label, separator)
    sources = text_sources(table, text)
    for name in () if model.fields is None else field_weights(model.fields):
        find_field(table.column_names, name)
    fields = field_weights(model.fields or FIELDS)
    barred = {field_name(label), "text"} if sources == [label] else {field_name(label)}
    if barred & set(map(field_name, fields)):
        model.fields = {name: weight for name, weight in fields.items() if field_name(name) not in barred}
    if model.fields is not None and not set(map(field_name, model.fields)) & set(map(field_name, table.column_names)):
        raise InputError(f"{label!r} cannot be both the labels and the text. Name the text's column with --text.")
    model.columns_ = {"label": label, "separator": separator, "text": [name for name in sources if name != label]}
    if label in sources:
        notice(f"{label!r} holds the labels, so it is left out of the text.")
    table = as_trained(model, table).drop_columns(label)

    model.fit(table, labels)
    if unlabelled := len(table) - model.examples_:
        notice(f"{unlabelled:,} of the {len(table):,} documents have no label, and count as unlabelled.")
    assessment = Assessment(
        None,
        feature_curve=getattr(model.scorer_.estimator, "curve_", {}),
        rules=getattr(model, "rules_", []),
        held_out=True,
    )
    if folds != 0:
        assessment.report, rows = validation.cross_validate(model, table, labels, folds, beta)
        if assessment.report:
            assessment.mistakes = _mistakes(assessment.report, table, rows, mistakes, model)
        else:
            notice("There are too few examples to hold any out, so the model has not been measured.")
    if learning_curve:
        assessment.learning_curve = validation.learning_curve(model, table, labels)
    return model, assessment


@checks_options(*ClassifierOptions.__annotations__)
def train_from_names(
    docs: DocumentsLike,
    classes: Sequence[str] | Mapping[str, str],
    *,
    text: Sequence[str] = (),
    **options: Unpack[ClassifierOptions],
) -> tuple[Classifier, list[dict[str, Any]]]:
    """``Classifier.fit_names`` on records. Returns the model, and each class's share and surest example in a sample.

    ``classes`` has their names, or maps them to descriptions. ``text`` and ``options`` are as for ``train_classifier``.
    """
    options["language"] = language_of(docs, options.get("language"))
    model, table = Classifier(**options), to_table(docs)
    model.fit_names(classes, table)
    model.columns_ = {"label": None, "separator": None, "text": text_sources(table, text)}
    sample = table.take(np.arange(0, len(table), 1 + len(table) // _DOCUMENTS_PER_STEP))
    chances, found = model.predict_proba(sample), []
    for number, name in enumerate(model.classes_.tolist()):
        own = chances.argmax(axis=1) == number
        surest = read_texts(sample.take([(chances[:, number] * own).argmax()]), model.fields).openings()[0]
        found.append({"class": name, "share": round(float(own.mean()), 4), "surest": surest if own.any() else None})
    return model, found


def evaluate_classifier(
    model: Classifier,
    docs: DocumentsLike,
    label: str | None = None,
    *,
    text: Sequence[str] = (),
    mistakes: int = 10,
    beta: float = 1.0,
) -> Assessment:
    """Measure a ``model`` on labelled records.

    ``label``, ``text``, ``mistakes`` and ``beta`` are as for ``train_classifier``. The model recalls the first two.
    """
    table, trained = to_table(docs), getattr(model, "columns_", {})
    label = label_field(table, label or trained.get("label"))
    labels, _ = split_labels(table, label, trained.get("separator") or (None if model.multilabel_ else ""))
    table = (table if text else as_trained(model, table)).drop_columns(label)
    report, rows = validation.measure(model, table, labels, beta)
    if len(rows) < len(table):
        notice(f"{len(table) - len(rows):,} documents have no label, and are left out.")
    if unknown := report.classes[len(model.classes_) :]:
        notice(f"The model never saw these labels, so it cannot get them right: {', '.join(map(str, unknown[:10]))}.")
    return Assessment(report, _mistakes(report, table, rows, mistakes, model, explain=True))


def predict_labels(
    model: Classifier,
    docs: DocumentsLike,
    *,
    text: Sequence[str] = (),
    words: int = 0,
    layout: Layout = "sheet",
) -> pa.Table:
    """The documents' own rows and columns, with the ``model``'s ``predicted`` and ``probability``. No text, no label.

    Args:
        text: as for ``train_classifier``. Default: the model's.
        words: add a column with so many of the words that speak most for each label.
        layout: ``sheet`` has the columns of the user's file under their own headings; ``records`` has the reader's
            field names and ids; ``brief`` has only ids and the start of each text.
    """
    table = docs if isinstance(docs, pa.Table) else to_table(docs)
    read = table if text else as_trained(model, table)
    return public(laid_out(table, read, model.fields, label_columns(model, read, words), layout))


def label_columns(model: Classifier, table: pa.Table, words: int = 0) -> dict[str, pa.Array]:
    """The columns that ``predict_labels`` adds."""
    labels: list[Any] = []
    sureness, reasons = [np.empty(0)], []
    with progress("Predicting", len(table)) as advance:
        for start, stop in chunks(len(table), _DOCUMENTS_PER_STEP + len(table) * model.scorer_.reads_links):
            batch = table[start:stop]
            scores, strings = model.scores(batch), read_texts(batch, model.fields).strings.tolist()
            written = np.fromiter(map(bool, map(str.strip, strings)), bool).reshape(-1, len(batch))
            chosen = model.chosen(scores) & written.any(axis=0, keepdims=True).T
            shares = np.where(chosen, model.calibration_.probabilities(scores).round(4), -1)
            if model.multilabel_:
                labels += listed(shares + 1, model.classes_.astype(str))
            else:
                labels += np.where(chosen.any(axis=1), chosen.argmax(axis=1), -1).tolist()
            sureness.append(np.where(chosen.any(axis=1), shares.max(axis=1), np.nan))
            reasons += [[word for word, _ in best] for best in model.explain(batch, k=words)] if words else []
            advance(stop - start)
    added = {
        "predicted": pa.array(labels, STRINGS) if model.multilabel_ else named(labels, model.classes_.tolist()),
        "probability": pa.array(np.concatenate(sureness), pa.float64(), from_pandas=True),
    }
    return added | ({"words": pa.array(reasons, STRINGS)} if words else {})


def named(numbers: Any, names: list[Any]) -> pa.Array:
    """The name of each number, and null for -1."""
    return from_values([*names, None]).take(np.asarray(numbers, np.int64) % (len(names) + 1))


def laid_out(table: pa.Table, read: pa.Table, fields: Fields, added: dict[str, pa.Array], layout: str) -> pa.Table:
    """A table with some columns added, in one of the layouts of ``predict_labels``. ``read`` has its text."""
    check_choice("layout", layout, get_args(Layout))
    if layout == "sheet":
        return as_sheet(table, added)
    if layout == "brief":
        return pa.table(
            {"id": ids_or_places(table)} | added | {"text": from_values(read_texts(read, fields).openings())}
        )
    return pa.table([*table.columns, *added.values()], distinct_names([*table.column_names, *added]))


def as_trained(model: Classifier, table: pa.Table) -> pa.Table:
    """The table with its text taken from the columns that the model was trained on, if it has them."""
    wanted = getattr(model, "columns_", {}).get("text")
    if not wanted or not set(map(field_name, wanted)) <= set(map(field_name, table.column_names)):
        return table
    names = [find_field(table.column_names, name) for name in wanted]
    return table.changed(_with_text, names) if isinstance(table, TablePartitions) else _with_text(table, names)


def _with_text(table: pa.Table, names: list[str]) -> pa.Table:
    return with_column(table, "text", joined_text(table, names))


def _mistakes(
    report: ClassificationReport,
    table: pa.Table,
    rows: np.ndarray,
    count: int,
    model: Classifier,
    explain: bool = False,
) -> list[dict[str, Any]]:
    worst = report.worst_mistakes(count)
    docs, classes, mistakes = rows_of(table, rows[worst]), np.array(report.classes, object), []
    ids = docs["id"].to_pylist() if "id" in docs.column_names else rows[worst].tolist()
    for place, id, excerpt in zip(worst, ids, read_texts(docs, model.fields).openings(), strict=True):
        label, predicted = (classes[each[place]].tolist() for each in (report.truth, report.chosen))
        if not report.multilabel:
            label, predicted = label[0], next(iter(predicted), None)
        probability = float(report.probabilities[place, report.chosen[place]].max(initial=0)) or None
        mistakes.append({"id": id, "label": label, "predicted": predicted, "probability": probability, "text": excerpt})
    for mistake, best in zip(mistakes, model.explain(docs) if explain else (), strict=False):
        mistake["words"] = [word for word, _ in best]
    return mistakes
