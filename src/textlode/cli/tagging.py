"""What ``train`` and ``evaluate`` do for taggers."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textlode.cli.output import show, show_sections
from textlode.cli.terminal import tell

if TYPE_CHECKING:
    from textlode.evaluate.tagging import TaggingScores

Paths = list[Path] | None
WordLists = Annotated[Paths, typer.Option(metavar="FILE", help="Tagger: known names, one a line. May be repeated.")]
PlainText = Annotated[Paths, typer.Option(metavar="SOURCE", help="Tagger: untagged documents, for --method hmm.")]


def train_on_tags(
    path: Path,
    sources: list[str],
    method: str,
    word_lists: Paths,
    plain: Paths,
    json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    from textlode.api.tagging import train_tagger, untagged_texts
    from textlode.extract.training_files import read_examples
    from textlode.reading.text_files import read_word_list

    examples, lists = read_examples(*sources), {str(file): read_word_list(file) for file in word_lists or ()}
    method, unlabeled = "crf" if method == "auto" else method, untagged_texts(plain) if plain else None
    model, scores = train_tagger(examples, unlabeled=unlabeled, method=method, word_lists=lists, **options)
    model.save(path)
    tell(f"Saved {path}: a tagger of {len(model.field_names())} fields, learnt from {len(examples.inputs):,} examples.")
    if scores:
        show_tagging(scores, "held-out tokens", json, output)


def show_tagging(scores: "TaggingScores", what: str, json: bool, output: Path | None) -> None:
    """``-o`` writes the scores of each field; ``--json`` prints everything as one object."""
    if output:
        show(scores.fields, output=output)
    if json:
        show([asdict(scores)], json=True)
    else:
        show_sections(scores.sections(what))
