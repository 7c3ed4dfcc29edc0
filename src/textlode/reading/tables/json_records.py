"""Which parts of a JSON value are its documents."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from textlode.documents.roles import NESTED_PROSE_NAMES, PROSE_NAMES, as_text
from textlode.documents.wrappers import GROUP, GROUP_NAMES, OTHER_TEXT

Record = dict[str, Any]

# Programs put a document's own fields a level down, under the second of these keys, in records that have the first.
_ENVELOPES = (
    *(("annotations", "data"), ("responses", "fields")),  # Label Studio, Argilla
    *(("key", "fields"), ("createdTime", "fields"), ("_index", "_source")),  # Jira, Airtable, Elasticsearch
    *(("kind", "data"), ("type", "attributes"), ("geometry", "properties"), ("node", "node")),  # Reddit and standards
)
_INNER_KEYS = frozenset(inner for _, inner in _ENVELOPES)
_LIST_NAMES = {"messages", "chat_messages", "items", "issues", "tickets", "results", "records", "posts", "entries"}
_CHAT_NAMES = ("messages", "chat_messages")
_OWN_KEY = re.compile(r"(?i)_?id|uuid|key|ts|from|(date|time|created|sender|author|user)\w*")  # of a document
_BODIES = set(PROSE_NAMES) - {"subject", "headline"}
_NESTED = {dict, list}
_PROSE = re.compile(r"\w \S++ \w|[\u3040-\u9fff]{4}")
_MANY = 20  # records, which are a list whatever holds them
_DEEPEST = 6
_SAMPLE = 200


class _List(NamedTuple):
    path: tuple[str, ...]
    rows: list[Any]
    weight: float


def records_in(value: Any) -> list[Record]:
    """The documents in a list, in an object that wraps lists or maps ids to documents, or in one document."""
    if isinstance(value, list):
        return [item if isinstance(item, dict) else {"text": as_text(item)} for item in value]
    if not isinstance(value, dict):
        return [{"text": as_text(value)}]
    if value.keys() & {"text", "html"} and not isinstance(value.get("text"), list | dict):
        return [value]
    if _is_by_column(value):
        return [{name: column[row] for name, column in value.items()} for row in next(iter(value.values()))]
    if len(value) > 1 and all(isinstance(item, dict) and "text" in item for item in value.values()):
        return [{"id": key} | item for key, item in value.items()]
    if lists := _wrapped(value):
        return _unwrapped(value, lists)
    flat = len(value) <= 50 and not any(isinstance(item, dict) for item in value.values())
    return [value] if flat or opened(value) is not value else [{"text": as_text(value)}]


def is_one_record(value: Record) -> bool:
    return type(value.get("text")) is str or any(row is value for row in records_in(value)[:1])


def has_local_ids(value: Any) -> bool:
    """Whether a value is like a chat, whose messages are numbered within it."""
    return isinstance(value, dict) and ("id" in value or not any(isinstance(item, list) for item in value.values()))


def opened(record: Record) -> Record:
    """A record with the fields that its envelope holds, and with a text that is a list of runs as one string."""
    if type(record.get("text")) is list and any(isinstance(run, dict) for run in record["text"]):
        record = record | {"text": as_text(record["text"])}
    if not _INNER_KEYS.isdisjoint(record):
        for sign, inner in _ENVELOPES:
            if sign in record and isinstance(record.get(inner), dict):
                return record[inner] | record
    return record


def _lists(holder: Record, path: tuple[str, ...] = ()) -> Iterator[_List]:
    for key, item in holder.items():
        if isinstance(item, list) and item and isinstance(item[0], dict):
            sample = item[:: len(item) // _SAMPLE + 1]
            yield _List((*path, key), item, _weight(sample) * len(item) / len(sample))
        elif isinstance(item, dict) and len(path) < _DEEPEST:
            yield from _lists(item, (*path, key))


def _weight(value: Any) -> int:
    """The characters of its prose, and one for each other value."""
    if isinstance(value, list | dict):
        return sum(map(_weight, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) and (" " in value or not value.isascii()) else 1


def _wrapped(holder: Record) -> list[_List]:
    """The lists of documents in an object, or none if it is a document itself, with lists such as its authors."""
    if not (lists := list(_lists(holder))):
        return []
    main = max(lists, key=lambda own: (own.path[-1] in _LIST_NAMES, own.weight))
    keys = main.rows[0].keys()
    is_named, has_identity = main.path[-1] in _LIST_NAMES, any(map(_OWN_KEY.fullmatch, keys))
    chosen = [
        own
        for own in lists
        if own is main or own.rows[0].keys() == keys or (len(own.rows) >= _MANY and 2 * own.weight > main.weight)
    ]
    rest = _without(holder, [own.path for own in chosen])
    is_heavier = sum(own.weight for own in chosen) >= _weight(rest)
    is_chat = main.path[-1] in _CHAT_NAMES and "role" not in keys  # A dialogue with a model is one example.
    if is_chat or (is_named and (has_identity or len(main.rows) >= _MANY)):
        return chosen
    if len(lists) == 1 and len(main.path) == 1 and not holder.keys() & {"id", "title"}:
        return chosen if is_heavier or "text" in keys else []
    if holder.keys() & {"id", "key", "title"} or len(main.path) > 1:
        owners = [holder, *(own for own in holder.values() if isinstance(own, dict))]
        has_body = any(own.get(name) for own in owners for name in _BODIES if own.get(name) is not main.rows)
        if has_body and len(main.rows) < _MANY:
            return []
    is_wrapper = has_identity or (len(main.rows) >= _MANY and "abstract" not in holder) or not _is_described(holder)
    return chosen if is_heavier and is_wrapper else []


def _is_described(holder: Record) -> bool:
    """Whether an object has an id or a title, as a document does."""
    return any(key in ("id", "title") or key.endswith("_id") for key in holder)


def _without(holder: Record, paths: list[tuple[str, ...]]) -> Record:
    """A copy of an object without the values at some paths."""
    inner: dict[str, list[tuple[str, ...]]] = {}
    for key, *rest in paths:
        inner.setdefault(key, []).append(tuple(rest))
    return {
        key: _without(item, inner[key]) if key in inner else item
        for key, item in holder.items()
        if () not in inner.get(key, ())
    }


def _unwrapped(holder: Record, lists: list[_List]) -> list[Record]:
    """Each record gets the wrapper's name, and the first gets its other words."""
    records = []
    for path, rows, _ in lists:
        group = _name_of(holder, path) or (path[-1] if len(lists) > 1 else "")
        for row in records_in(rows):
            if chats := [_List((key,), row[key], 0) for key in _CHAT_NAMES if _is_chat(row.get(key))]:
                records += _unwrapped(row, chats)
            else:
                records.append(_with_words({GROUP: group} | row if group else row, _nested_words(row)))
    rest = (as_text(_without(holder, [own.path for own in lists])) or "").split("\n")
    records[0] = _with_words(records[0], [line for line in rest if line != records[0].get(GROUP)])
    return records


def _is_chat(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and isinstance(value[0], dict)


def _name_of(holder: Record, path: tuple[str, ...]) -> str:
    """The name of the innermost object that has one on the way to a list, or of a chat that stands beside it."""
    owners = [*(holder[key] for key in ("channel", "chat") if isinstance(holder.get(key), dict)), holder]
    for key in path[:-1]:
        owners.append(owners[-1][key])
    names = (own.get(key) for own in reversed(owners) for key in GROUP_NAMES)
    return next((name[:200] for name in names if name and isinstance(name, str)), "")


def completed(record: Record) -> Record:
    """A record as a document: ``opened``, and with the prose of its nested values where a search finds it."""
    if _NESTED.isdisjoint(map(type, record.values())):
        return record
    return _with_words(opened(record), [line for line in _nested_words(record) if _PROSE.search(line)])


def _nested_words(record: Record) -> list[str]:
    """The strings in nested values, which are only stored, but for those that the record's text has or will have."""
    whole = opened(record)
    text = whole.get("text")
    repeats = {"text", "text_entities", "blocks", *(_INNER_KEYS if whole is not record else ())}
    nested = [
        item
        for key, item in whole.items()
        if isinstance(item, dict) or (isinstance(item, list) and not all(isinstance(own, str) for own in item))
        if key not in repeats and (text is not None or key not in NESTED_PROSE_NAMES)
    ]
    lines = (as_text(nested) or "").split("\n")
    return [line for line in lines if line not in text] if isinstance(text, str) else lines


def _with_words(record: Record, lines: list[str]) -> Record:
    if not any(lines):
        return record
    earlier = (as_text(record.get(OTHER_TEXT)) or "").split("\n")
    return record | {OTHER_TEXT: "\n".join(filter(None, dict.fromkeys([*earlier, *lines])))}


def _is_by_column(value: Record) -> bool:
    """Whether it maps columns to row numbers to cells, as pandas writes a table."""
    first = next(iter(value.values()), None)
    if not first or not isinstance(first, dict) or not all(map(str.isdecimal, first)):
        return False
    return all(isinstance(column, dict) and column.keys() == first.keys() for column in value.values())
