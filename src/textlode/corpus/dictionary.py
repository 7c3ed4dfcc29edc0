"""A dictionary for content analysis: categories of words and phrases."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.core.values import tidy
from textlode.corpus.dictionary_files import ENDINGS, MOST_LEVELS, Entry, parse_entries, read_entries

Words: TypeAlias = Mapping[str, Any] | str | Iterable[str] | PathLike[str]


class Dictionary(Mapping[str, list[str]]):
    """Categories, each with its words and phrases. In those, ``*`` stands for any letters and ``?`` for one.

    Args:
        categories: for each name, a list of entries or more categories. An inner category is named ``outer.inner``,
            and the outer one has its entries too.

    Example:
        >>> dict(tl.Dictionary({"money": {"tax": ["tax*"], "debt": ["debt*", "in the red"]}}))
        {'money': ['tax*', 'debt*', 'in the red'], 'money.tax': ['tax*'], 'money.debt': ['debt*', 'in the red']}
    """

    def __init__(self, categories: Mapping[str, Any]) -> None:
        if not isinstance(categories, Mapping):
            raise InputError("A dictionary is a mapping such as {'tax': ['tax*']}. For a file, use Dictionary.read.")
        self._entries = _gathered(_flattened(categories, ()))

    @classmethod
    def read(cls, path: StrPath) -> "Dictionary":
        """The dictionary at ``path``: YAML, JSON, LIWC's .dic or .dicx, or a table in CSV, TSV or Excel."""
        try:
            return cls(_gathered(read_entries(path)))
        except InputError as error:
            raise error if str(path) in str(error) else InputError(f"{path}: {error}") from None

    @classmethod
    def parse(cls, text: str) -> "Dictionary":
        """The dictionary in a ``text`` of any of the formats of ``read``. No file is opened."""
        return cls(_gathered(parse_entries(text)))

    def __getitem__(self, category: str) -> list[str]:
        return self._entries[category]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"Dictionary({self._entries!r})"


def as_dictionary(words: Words) -> Dictionary:
    """A word or phrase that is given alone, or in a list, is a category of its own."""
    if isinstance(words, Mapping):
        return words if isinstance(words, Dictionary) else Dictionary(words)
    if isinstance(words, PathLike):
        return Dictionary.read(words)
    if isinstance(words, str) and Path(words).suffix.lower() in ENDINGS:
        raise InputError(f"{words!r} would be counted as a phrase. To read the file, give Dictionary.read({words!r}).")
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    if not listed or not all(isinstance(word, str) and word.strip() for word in listed):
        raise InputError(f"Expected a word, a list of words or a dictionary, not {words!r}.")
    return Dictionary({word: [word] for word in listed})


def _flattened(value: Any, names: tuple[str, ...]) -> Iterator[Entry]:
    if len(names) > MOST_LEVELS:
        raise InputError(f"Categories can be nested {MOST_LEVELS} deep, and {names[0]!r} goes deeper.")
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield (*names, str(name)), ""
            yield from _flattened(inner, (*names, str(name)))
    elif isinstance(value, str):
        yield names, value
    elif isinstance(value, Iterable) and not isinstance(value, bytes):
        for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _flattened(item, names)
    elif value is not None:
        raise InputError(f"The category {'.'.join(names)!r} has the entry {value!r}. Write each entry as a string.")


def _gathered(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """Each category's distinct entries, with those of the categories inside it."""
    found: dict[str, dict[str, None]] = {}
    for names, entry in entries:
        for depth in range(1, len(names) + 1):
            found.setdefault(".".join(map(tidy, names[:depth])), {})[" ".join(entry.split())] = None
    categories = {name: list(filter(None, own)) for name, own in found.items()}
    if not any(categories.values()):
        raise InputError("The dictionary has no entries. Write each category as in: money: [tax*, public debt]")
    return categories
