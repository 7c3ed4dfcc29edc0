"""Examples in JSON, as doccano, Prodigy, Label Studio and spaCy write them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from textlode.extract.examples import ExampleError
from textlode.extract.offsets import UNITS, in_characters

_TEXT = ("text", "data", "content", "sentence")
_SPANS = ("spans", "entities", "label", "labels", "annotations")
_TAGS = ("tags", "ner_tags", "labels")
_START, _END = ("start", "start_offset", "begin"), ("end", "end_offset")
_FIELD = ("label", "labels", "field", "type", "tag", "entity")
_HEAD = 1 << 18
_BETWEEN = re.compile(r"[\s,]*")
_SPAN_LIKE = re.compile(
    r'"(?:spans|entities|labels?|annotations|result)"\s*:\s*\[\s*(?:\[\s*\d+\s*,\s*\d+\s*,|\{[^\]]{0,300}?"(?:start|begin))'
    r'|"tokens"\s*:\s*\[[^\n]{0,99999}?"(?:tags|labels)"\s*:\s*\[\s*"(?:O"|[BSUI]-)|"ner_tags"',
    re.IGNORECASE,
)
_CLASS_LIKE = re.compile(r'^\{(?:[^\[{\n]|\[[^\]\n]*\])*?"label"\s*:\s*"', re.MULTILINE)


def has_spans(text: str) -> bool:
    """Whether JSON marks spans, and is not a set of documents with a class each."""
    return bool(_SPAN_LIKE.search(text[:_HEAD])) and not _CLASS_LIKE.match(text[:10_000])


def read_span_json(text: str) -> Iterator[tuple[int, Any, list[Any]]]:
    """Each record's first line, its text or tokens, and its spans or tags. Rejected and skipped ones are left out."""
    for line, record in _records(text):
        if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):
            record = {"text": record[0], **record[1]}
        if not isinstance(record, dict):
            raise ExampleError(line, 'expected an object such as {"text": "Hi Ada", "spans": [[3, 6, "name"]]}.')
        record = {key.strip().lower(): value for key, value in record.items()}
        if record.get("answer", "accept") != "accept":
            continue
        content = _first(record, _TEXT)
        content = _first(content, _TEXT) if isinstance(content, dict) else content
        tokens, tags = record.get("tokens"), _first(record, _TAGS)
        if _is_strings(tokens) and tags is not None:
            if not _is_strings(tags):
                raise ExampleError(line, "the tags must be names such as B-person, not numbers. Export them as names.")
            yield line, tokens, tags
        elif not isinstance(content, str):
            raise ExampleError(line, f"there is no text. Put it under one of: {', '.join(_TEXT)}.")
        elif (spans := _listed_spans(record)) is not None:
            yield line, content, [_span(span, content, line) for span in spans]


def _records(text: str) -> Iterator[tuple[int, Any]]:
    """The values in JSON Lines, or in one JSON list."""
    opening = re.match(r"\s*\[(?=\s*[\[{\]])", text)
    at, stop = (opening.end(), len(text.rstrip().removesuffix("]"))) if opening else (0, len(text))
    line, counted, decoder = 1, 0, json.JSONDecoder(strict=False)
    while (between := _BETWEEN.match(text, at)) and (at := between.end()) < stop:
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise ExampleError(line, f"this record is not valid JSON: {getattr(error, 'msg', error)}.") from None
        yield line, record


def _first(record: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _listed_spans(record: dict[str, Any]) -> list[Any] | None:
    lists = (
        [item] if isinstance(item, dict) and _first(item, _START) is not None else item
        for item in map(record.get, _SPANS)
    )
    spans = next((items for items in lists if isinstance(items, list) and not _is_strings(items)), [])
    if not (isinstance(record.get("data"), dict) and "annotations" in record):
        return spans
    # Label Studio has a result for each annotator, and none for a text that nobody has done.
    done = [item for item in spans if isinstance(item, dict) and not item.get("was_cancelled")]
    if not done or not isinstance(result := done[-1].get("result") or [], list):
        return None
    values = (item.get("value") for item in result if isinstance(item, dict))
    return [value for value in values if isinstance(value, dict) and "start" in value]


def _span(span: Any, text: str, line: int) -> Any:
    """As (start, end, field). Where the tool also wrote the span's text, the offsets must give it."""
    if not isinstance(span, dict):
        return span
    span = {key.strip().lower(): value for key, value in span.items()}
    start, end, name, value = _first(span, _START), _first(span, _END), _first(span, _FIELD), span.get("text")
    if isinstance(start, int) and isinstance(end, int) and isinstance(value, str) and _differ(text[start:end], value):
        readings = (in_characters(text, (start, end), unit) for unit in UNITS)
        if not (
            found := next((own for own in readings if min(own) >= 0 and not _differ(text[slice(*own)], value)), None)
        ):
            raise ExampleError(line, f"the offsets of {value[:60]!r} give {text[start:end][:60]!r}. Export them again.")
        start, end = found
    return start, end, name[0] if isinstance(name, list) and len(name) == 1 else name


def _differ(text: str, quoted: str) -> bool:
    return text.split() != quoted.split() and text.split() != quoted.replace("\\n", "\n").split()
