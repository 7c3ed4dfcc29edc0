"""Reads tagged examples: CoNLL columns, the JSON of annotation tools, and text with inline tags."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from textlode.core.errors import InputError
from textlode.extract.columns import TAGGED_ROW, read_columns
from textlode.extract.examples import ExampleError, Examples
from textlode.extract.offsets import recounted
from textlode.extract.span_json import has_spans, read_span_json
from textlode.reading.text_files import read_text

Source: TypeAlias = str | os.PathLike[str]
Example: TypeAlias = tuple[int, Any, list[Any]]  # its first line; tokens and tags, or text and spans
Reader: TypeAlias = Callable[[str], Iterator[Example]]

_COLUMN_SUFFIXES = (".conll", ".conll2003", ".bio", ".iob", ".iob2")
_HEAD = 1 << 18
_MARK = re.compile(r"<(/?)([^\W\d][\w.:-]*)(\s[^<>=\n]*=[^<>\n]*)?>|&(lt|gt|amp);")
_TYPE = re.compile(r"""\b(?:type|label)\s*=\s*["']([^"']+)""", re.IGNORECASE)


@dataclass
class TaggedExamples:
    """``inputs`` and ``answers`` are what ``Tagger.fit`` takes."""

    inputs: list[Any] = field(default_factory=list)
    answers: list[Any] = field(default_factory=list)


def read_examples(*sources: Source) -> TaggedExamples:
    """The examples in ``sources``, which are files or folders. A fault is reported with its file and line."""
    examples = TaggedExamples()
    places: list[tuple[Path, int]] = []
    for path in _files(sources):
        text, first = read_text(path), len(places)
        try:
            for line, given, answer in (_reader(path, text) or _unknown)(text):
                if examples.inputs and type(given) is not type(examples.inputs[0]):
                    raise ExampleError(line, "tokens with tags cannot be mixed with text with spans. Use one form.")
                examples.inputs.append(given)
                examples.answers.append(answer)
                places.append((path, line))
        except ExampleError as error:
            raise InputError(f"{path}, line {error.place}: {error.problem}") from None
        examples.answers[first:] = recounted(examples.inputs[first:], examples.answers[first:])  # tools differ
    if not places:
        raise InputError(f"Found no tagged examples in {', '.join(map(str, sources))}.")
    try:
        Examples(examples.inputs, examples.answers)
    except ExampleError as error:
        path, line = places[error.place - 1]
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    return examples


def holds_examples(source: Source) -> bool:
    """Whether a file, or every file directly in a folder, looks like tagged examples."""
    paths = _files([source])
    try:
        return bool(paths) and all(path.is_file() and _reader(path, read_text(path, _HEAD)) for path in paths)
    except InputError:
        return False


def _files(sources: Any) -> list[Path]:
    paths = (Path(source).expanduser() for source in sources)
    return [file for path in paths for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])]


def _reader(path: Path, text: str) -> Reader | None:
    suffix, head = Path(path.name.lower().removesuffix(".gz")).suffix, text[:_HEAD].lstrip()
    if suffix in _COLUMN_SUFFIXES:
        return read_columns
    if suffix in (".json", ".jsonl", ".ndjson") or head.startswith('{"'):
        return read_span_json if has_spans(text) else None
    lines = [line for line in head.split("\n") if line.strip() and not line.startswith("# ")]
    if 2 * sum(bool(TAGGED_ROW.search(line[-200:].rstrip())) for line in lines) > len(lines):
        return read_columns
    if suffix in (".txt", ".tagged", ".sgml", "") and re.search(r"</[^\W\d][\w.:-]*>", head):
        return _read_inline
    return None


def _unknown(text: str) -> Iterator[Example]:
    """For a file that is said to hold examples, though it does not look so."""
    if text.lstrip().startswith(("{", "[")):
        return read_span_json(text)
    if re.search(r"</[^\W\d]", text):
        return _read_inline(text)
    if re.match(r"\s*\S+[ \t]+\S+[ \t]*\n", text):
        return read_columns(text)
    raise ExampleError(
        1,
        "these are not tagged examples. Give a token and its tag a line (CoNLL), JSON Lines with a text and its "
        "[start, end, field] spans, or text with <field>inline tags</field>.",
    )


def _read_inline(text: str) -> Iterator[Example]:
    """Blank lines separate the examples. In a file that hardly has any, and no tag across lines, each line is one."""
    lines, blocks = (list(re.finditer(pattern, text)) for pattern in (r"\S.*", r"\S.*(?:\n[^\S\n]*+\S.*)*"))
    across_lines = any(opened != closed for opened, closed in map(_count_tags, lines))
    number, counted = 1, 0
    for example in blocks if across_lines or len(blocks) >= max(3, len(lines) / 100) else lines:
        number, counted = number + text.count("\n", counted, example.start()), example.start()
        yield number, *_untag(example[0], number)


def _count_tags(line: re.Match[str]) -> tuple[int, int]:
    slashes = [slash for slash, name, _, _ in _MARK.findall(line[0]) if name]
    return slashes.count(""), slashes.count("/")


def _untag(tagged: str, line: int) -> tuple[str, list[tuple[int, int, str]]]:
    def fail(mark: re.Match[str], problem: str) -> ExampleError:
        return ExampleError(line + tagged.count("\n", 0, mark.start()), problem)

    pieces, spans, length, done, start, opened = [], [], 0, 0, 0, None
    for mark in _MARK.finditer(tagged):
        pieces.append(tagged[done : mark.start()] + {"lt": "<", "gt": ">", "amp": "&", None: ""}[mark[4]])
        length, done = length + len(pieces[-1]), mark.end()
        if mark[4]:
            continue
        if not mark[1]:
            if opened:
                raise fail(opened, f"{opened[0]} is not closed before {mark[0]}. Spans may not overlap or nest.")
            start, opened = length, mark
        elif opened and opened[2].casefold() == mark[2].casefold():
            named = _TYPE.search(opened[3] or "")
            spans.append((start, length, named[1] if named else opened[2]))
            opened = None
        else:
            raise fail(mark, f"{mark[0]} does not close {opened[0] if opened else 'any tag'}. Check both names.")
    if opened:
        raise fail(opened, f"{opened[0]} is never closed. Add </{opened[2]}>, or write &lt; if it is not a tag.")
    return "".join([*pieces, tagged[done:]]), spans
