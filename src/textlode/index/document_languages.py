"""Gives each document its language, in an index whose language is "auto".

The guess is stored in the field ``language``, so it stays the same through merges. A user's own value stays as it was
written, and decides wherever it names a language.
"""

from collections.abc import Sequence

import numpy as np

from textlode.analysis.detection import guess_languages
from textlode.analysis.languages import NAMES, named
from textlode.index import cells, fields
from textlode.index.columns import Column
from textlode.index.manifest import Manifest
from textlode.index.rows import Rows, joined
from textlode.kernels.strings import Strings, StringTable

LANGUAGE = "language"
_MISSING, _OTHER = -1, -2  # in place of a language: no value, and one that names none
_NAMES = Strings.of(NAMES)


def _is_language_field(manifest: Manifest, name: str) -> bool:
    return manifest.analyzer["language"] == "auto" and name.lower() == LANGUAGE


def _field(manifest: Manifest) -> str:
    return next((name for name in manifest.fields if name.lower() == LANGUAGE), LANGUAGE)


def decides_terms(manifest: Manifest, name: str, kind: str | None = None) -> bool:
    """Whether a document must be indexed again when this field changes."""
    return (kind or manifest.fields[name]) == fields.TEXT or _is_language_field(manifest, name)


def _named(column: Strings) -> np.ndarray:
    """The language that each cell names, or else _MISSING or _OTHER. A list names its first."""
    found = Column.of(column, None)
    names = [named(cells.as_text(cell).partition("\n")[0]) for cell in cells.split(found.values)]
    numbers = np.array([NAMES.index(name) if name else _OTHER for name in names], np.int16)
    numbers[found.missing()] = _MISSING
    return numbers[found.codes]


def _are_languages(found: np.ndarray) -> bool:
    """Whether a column is about human languages, and not about Python and Java."""
    return bool(np.count_nonzero(found == _OTHER) <= np.count_nonzero(found >= 0))


def holds_languages(manifest: Manifest, name: str, rows: Rows) -> bool:
    """Whether a new field is the documents' language."""
    return _is_language_field(manifest, name) and _are_languages(_named(joined([rows], name)))


def _texts(rows: Rows, manifest: Manifest) -> Strings:
    """What the documents are judged by: their ``text``, or else the text field that has the most."""
    names = [name for name in rows.columns if manifest.fields.get(name) == fields.TEXT]
    sizes = {name: np.ptp(rows.filled(name).cells.offsets) for name in names}
    return rows["text" if sizes.get("text", 0) > len(rows) or not names else max(names, key=sizes.__getitem__)]


def _guessed(pieces: Sequence[Rows], manifest: Manifest, usual: int, threads: int | None) -> np.ndarray:
    texts = [_texts(piece, manifest) for piece in pieces]
    sources = StringTable().add(joined(pieces, fields.SOURCE))
    return guess_languages(texts, sources, NAMES[usual], threads)


def name_languages(pieces: Sequence[Rows], manifest: Manifest, usual: int, threads: int | None) -> None:
    """Fill in the missing values of ``language``, unless that field means something else.

    A text that is too short to tell takes the language of its source, or else the ``usual`` one.
    """
    name = _field(manifest)
    if not _is_language_field(manifest, name) or manifest.fields.get(name, fields.KEYWORD) != fields.KEYWORD:
        return
    if any(name in piece.columns for piece in pieces):
        found = _named(given := joined(pieces, name))
        if not len(missing := np.flatnonzero(found == _MISSING)) or not _are_languages(found):
            return
        column = given.replacing(missing, _NAMES.take(_guessed(pieces, manifest, usual, threads)[missing]))
    else:
        column = _NAMES.take(_guessed(pieces, manifest, usual, threads))
    start = 0
    for piece in pieces:
        piece.columns[name] = column.slice(start, start := start + len(piece))


def forget_guesses(rows: Rows, manifest: Manifest, usual: int, threads: int | None) -> None:
    """Empty the values of ``language`` that ``name_languages`` would give, before the texts change."""
    name = _field(manifest)
    if _is_language_field(manifest, name) and manifest.fields.get(name) == fields.KEYWORD:
        given = joined([rows], name)
        is_guess = given.equals(_NAMES.take(_guessed([rows], manifest, usual, threads).astype(np.int64)))
        choice = np.where(is_guess, len(rows), np.arange(len(rows)))
        rows.columns[name] = Strings.concatenate([given, Strings.of([""])]).take(choice)


def document_languages(pieces: Sequence[Rows], manifest: Manifest, threads: int | None) -> np.ndarray:
    """The language that each document is analysed in (uint8)."""
    if not _is_language_field(manifest, name := _field(manifest)):
        return np.zeros(sum(map(len, pieces)), np.uint8)
    found = _named(joined(pieces, name))
    if found.min() < 0:
        found = np.where(found < 0, _guessed(pieces, manifest, 0, threads), found)
    return found.astype(np.uint8)
