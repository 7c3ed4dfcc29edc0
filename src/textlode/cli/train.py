"""The command that trains a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from textlode.cli.classifying import Beta, Label, Mistakes, Separator, show_assessment
from textlode.cli.embeddings import Embeddings, EncoderName
from textlode.cli.options import MODEL, Json, Language, Output, Plot, Ray, Sources, Where
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.tagging import PlainText, WordLists, train_on_tags
from textlode.cli.terminal import tell

Many = list[str] | None


def _weighted(items: Many, option: str) -> dict[str, float] | None:
    try:
        return {name: float(weight or 1) for name, _, weight in (item.partition("=") for item in items or ())} or None
    except ValueError as error:
        raise typer.BadParameter(
            "Write NAME or NAME=WEIGHT, where the weight is a number.", param_hint=option
        ) from error


def _described(items: list[str]) -> dict[str, str]:
    """The classes' names, with their descriptions or blanks."""
    pairs = [part.partition("=") for item in items for part in ([item] if "=" in item else item.split(","))]
    return {name.strip(): description for name, _, description in pairs if name.strip() or description}


@reads_files
def train(
    path: Annotated[Path, typer.Argument(metavar="MODEL", help="The file to save the model in."), MODEL],
    sources: Sources,
    label: Label = None,
    classes: Annotated[
        Many,
        typer.Option(metavar="NAME,NAME...", help="Learn from names, with no labels. Or repeat NAME=DESCRIPTION."),
    ] = None,
    where: Where = None,
    method: Annotated[str, typer.Option(help="auto, svm, naive-bayes, knn, tree... A wrong name lists all.")] = "auto",
    embeddings: Embeddings = False,
    encoder: EncoderName = None,
    language: Language = None,
    field: Annotated[
        Many, typer.Option(metavar="NAME[=WEIGHT]", help="A field to read. Default: title=3, text.")
    ] = None,
    separator: Separator = None,
    precision: Annotated[float | None, typer.Option(help="The share of answers that must be right, as 0.99.")] = None,
    positive: Annotated[str | None, typer.Option(help="Of two classes, the one that --precision is for.")] = None,
    features: Annotated[Many, typer.Option(metavar="KIND[=WEIGHT]", help="words, words:2, chars:4...")] = None,
    phrase: Annotated[
        Many, typer.Option(metavar="WORDS", help="A phrase to use as a feature. May be repeated.")
    ] = None,
    pattern: Annotated[
        Many, typer.Option(metavar="REGEX", help="A pattern to use as a feature. May be repeated.")
    ] = None,
    metadata: Annotated[Many, typer.Option(metavar="FIELD", help="A field whose values are features.")] = None,
    select: Annotated[str | None, typer.Option(help="information-gain, chi-square or markov-blanket.")] = None,
    n_features: Annotated[
        list[int] | None, typer.Option(metavar="N", help="How many to select, or to try if repeated.")
    ] = None,
    folds: Annotated[int | None, typer.Option(min=0, help="Cross-validate with so many folds; 0 skips it.")] = None,
    learning_curve: Annotated[bool, typer.Option("--learning-curve", help="Also train on fewer documents.")] = False,
    word_list: WordLists = None,
    untagged: PlainText = None,
    mistakes: Mistakes = 0,
    beta: Beta = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the split into folds.")] = 0,
    plot: Plot = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Train a classifier on labelled documents or from its classes' names, or a tagger on tagged text.

    The report says how it does on held-out ones.
    """
    from textlode.api.advice import advice_on_training
    from textlode.api.classification import train_classifier, train_from_names
    from textlode.api.sources import load_documents, source_language
    from textlode.api.tagging import is_tagging

    if classes and (label or separator or folds or learning_curve or mistakes or plot or output):
        raise typer.BadParameter("--classes uses no labels, so there is no report. To get one, run textlode evaluate.")
    if word_list or untagged or is_tagging(sources, method, label):
        if classes or embeddings or encoder:
            raise typer.BadParameter("--classes and --embeddings are for classifiers, and this would train a tagger.")
        if ray:
            raise typer.BadParameter("A tagger is trained on one machine. Drop --ray here; extract takes it.")
        return train_on_tags(path, sources, method, word_list, untagged, json, output, folds=folds, seed=seed)
    if folds == 0 and output:
        raise typer.BadParameter("-o writes the held-out report, which --folds 0 skips. Drop one of the two.")
    vectors = {
        "features": _weighted(features, "--features"),
        "phrases": phrase,
        "patterns": pattern,
        "metadata": metadata,
    }
    options: dict[str, Any] = {
        "text": reading.get("text", ()),
        "method": method,
        "language": language or source_language(sources),
        "fields": _weighted(field, "--field"),
        "vectors": {name: value for name, value in vectors.items() if value} or None,
        "select": select,
        "n_features": n_features or None,
        "precision": precision,
        "positive": positive,
        "embeddings": encoder or embeddings,
        "random_state": seed,
    }
    docs = load_documents(sources, where, ray=ray, **reading)
    if classes:
        model, counts = train_from_names(docs, _described(classes), **options)
        model.save(path)
        tell(f"Saved {path}: {len(model.classes_):,} classes, learnt from their names and unlabelled documents.")
        return show(counts, json)
    model, assessment = train_classifier(
        docs,
        label,
        separator=separator,
        folds=folds,
        learning_curve=learning_curve,
        mistakes=mistakes,
        beta=beta,
        **options,
    )
    model.save(path)
    read = f" by their {', '.join(columns)}" if (columns := model.columns_["text"]) else ""
    tell(f"Saved {path}: {len(model.classes_):,} classes, learnt from {model.examples_:,} labelled documents{read}.")
    show_assessment(assessment, json, output, plot)
    if advice := advice_on_training(model, docs, assessment.report):
        tell(advice)
