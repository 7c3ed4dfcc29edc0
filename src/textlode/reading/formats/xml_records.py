"""XML that is a list of records: which elements those are, and each as a row of named values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from textlode.documents.names import field_name
from textlode.documents.wrappers import GROUP, GROUP_NAMES, OTHER_TEXT
from textlode.reading.formats.xml_text import Path, descendants, is_prose, text_of, values_of
from textlode.reading.formats.xml_tree import Element

Record = dict[str, str]

_RECORDS_OF_ROOT = {  # These are lists even with one record, or with less in the records than around them.
    "rss": {"item"},
    "feed": {"entry"},
    "mediawiki": {"page", "logitem"},
    "pubmedarticleset": {"pubmedarticle", "pubmedbookarticle"},
    "smses": {"sms", "mms"},
    "doc": {"doc"},
    "reuters": {"reuters"},
}
PROSE_ROOTS = {
    *("tei", "tei.2", "article", "book", "chapter", "section", "sect1", "appendix", "part", "preface", "refentry"),
    *("svg", "html", "topic", "concept", "task", "reference", "fictionbook", "worddocument", "tt", "play", "rfc"),
}
_PARTS_OF_PROSE = re.compile(r"p|(sim)?para(graph)?|div\d?|sec(t\d|tion)?|chapter|li?|s|w|h\d|head(ing)?")
_DEEPEST = 4  # of a list whose root is not known
_MOST_FIELDS = 200
# Below the top of a record, these say little without the name of the element that holds them.
_VAGUE = {"id", "title", "date", "value", "type", "url", "label", "labels", "path", "html", "year", "month", "day"}
_OTHER_NAMES = {
    "id": ("guid", "pmid", "docno", "newid"),
    "title": ("articletitle", "headline", "text_title"),
    "date": ("pubdate", "published", "creationdate", "timestamp", "updated"),
}
_LONG = 60


def weight(element: Element) -> int:
    """About how many characters its values have."""
    parts = (len(part.strip()) if isinstance(part, str) else weight(part) for part in element.content)
    return sum(parts) + sum(map(len, element.attributes.values()))


def record_names(top: Element) -> set[str]:
    """The names of the elements that are records, given the start of a file. Empty if it is one document."""
    roots = top.children
    if not roots:
        return set()
    if len(roots) > 1 and len({root.name for root in roots}) == 1 and not is_prose(roots[0]):
        return {roots[0].name}
    known = _RECORDS_OF_ROOT.get("rss" if roots[0].name == "rdf" else roots[0].name, set())
    if any(element.name in known for element in descendants(roots[0])):
        return known
    if roots[0].name in PROSE_ROOTS:
        return set()
    least, level = 0.8 * weight(top), roots
    for _ in range(_DEEPEST):
        parents = [element for element in level if not element.has_own_text]
        if names := _listed(parents, least):
            return names
        level = [child for parent in parents for child in parent.children]
    return set()


def _listed(parents: list[Element], least: float) -> set[str]:
    """The names of the children that repeat and have values of their own, if those weigh enough together."""
    names = set()
    for parent in parents:
        children = parent.children
        counts = Counter(child.name for child in children)
        for child in children:
            is_plural = parent.name in (f"{child.name}s", f"{child.name}es", f"{child.name[:-1]}ies")
            if counts[child.name] > 1 and (is_plural or child.attributes or not is_prose(child)):
                names.add(child.name)
    names = {name for name in names if not _PARTS_OF_PROSE.fullmatch(name)}
    total = sum(weight(child) for parent in parents for child in parent.children if child.name in names)
    return names if total >= least else set()


class FieldNames:
    """Gives each path of a file one name: that of its last element or attribute, unless another path has it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._names: dict[Path, str | None] = {}
        self._taken = {GROUP, OTHER_TEXT, *taken}

    def fields(self, values: Iterable[tuple[Path, str]]) -> Record:
        """A repeated value is joined to the one before. Those that get no name are the field ``OTHER_TEXT``."""
        by_path = defaultdict(list)
        for path, value in values:
            by_path[path].append(value)
        for path in sorted((path for path in by_path if path not in self._names), key=lambda path: (len(path), path)):
            self._names[path] = self._new_name(path) if len(self._taken) < _MOST_FIELDS else None
        record: Record = {}
        for path, own in by_path.items():
            joined = own[0] if len(own) == 1 else ("; " if max(map(len, own)) < _LONG else "\n\n").join(own)
            name = self._names[path] or OTHER_TEXT
            record[name] = f"{record[name]}\n{joined}" if name in record else joined
        return record

    def _new_name(self, path: Path) -> str | None:
        steps = [field_name(step) for step in path] or ["text"]
        if len(steps) > 1 and steps[-1] in ("name", "href", "term", "d"):  # as in Atom and Reuters
            candidates = [steps[-2]]
        else:
            is_vague = len(steps) > 1 and (steps[-1] in _VAGUE or path[-1].startswith("@"))
            candidates = [] if is_vague else [steps[-1]]
        candidates += ["_".join(steps[-2:]), "_".join(steps), f"{steps[-1]}_2"]
        name = next((name for name in candidates if name and name not in self._taken), None)
        self._taken.add(name or OTHER_TEXT)
        return name


class Records:
    """Takes the finished records out of a tree that is still growing."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._fields = FieldNames()
        self._groups: dict[Element, str] = {}
        self.around: list[str] = []  # what stands outside the records, and has not been given to one yet

    def take(self, parent: Element, group: str = "") -> Iterator[Record]:
        if name := self._groups.get(parent) or self._name_of(parent):
            group = self._groups[parent] = name
        self.around += [value for name, value in parent.attributes.items() if name not in ("version", "count")]
        parent.attributes = {}
        parts = parent.content
        parent.content = [part for part in parts[-1:] if isinstance(part, Element) and part.is_open]
        for part in parts:
            if isinstance(part, str):
                self.around += part.split()
            elif part.name in self._names and not part.is_open:
                yield from self._records(part, group)
            elif part.name in self._names:
                yield from self._after_damage(part, group)
            elif any(inner.name in self._names for inner in descendants(part)) or part in self._groups:
                yield from self.take(part, group)
            elif not part.is_open:
                self.around += [value for _, value in values_of(part) if value != group]
        if not parent.is_open:
            self._groups.pop(parent, None)

    def _name_of(self, parent: Element) -> str:
        heads = [parent, *(child for child in parent.children if child.name in ("siteinfo", "head", "header"))]
        named = (text_of(own) for head in heads for own in head.children if own.name in GROUP_NAMES and not own.is_open)
        return next(filter(None, [*map(parent.attributes.get, GROUP_NAMES), *named]), "")[:200]

    def _after_damage(self, record: Element, group: str) -> Iterator[Record]:
        """The finished records within one that is still open, as it is if it has lost its end tag."""
        for inner in self._detach(record):
            yield from self._records(inner, group)

    def _detach(self, element: Element) -> list[Element]:
        """Take out the finished records that lie within an element."""
        found, kept = [], []
        for part in element.content:
            if isinstance(part, Element) and part.name in self._names and not part.is_open and _is_whole(part):
                found.append(part)
                continue
            kept.append(part)
            found += self._detach(part) if isinstance(part, Element) and len(part.content) > 1 else []
        element.content = kept
        return found

    def _records(self, element: Element, group: str) -> Iterator[Record]:
        inner = self._detach(element)
        record = self._fields.fields(values_of(element))
        if record:
            _give_usual_names(record)
            if other := "\n".join(filter(None, [record.get(OTHER_TEXT), *self.around])):
                record[OTHER_TEXT] = other
            self.around = []
            yield record | {GROUP: group} if group else record
        for each in inner:
            yield from self._records(each, group)


def _is_whole(element: Element) -> bool:
    """Whether an element within a record can be a record too, and is not just a value that has the same name."""
    return bool(element.attributes) or not is_prose(element)


def _give_usual_names(record: Record) -> None:
    if "newid" in record and "body" in record:  # Reuters's brief stories have a text, and the others a body.
        record["text"] = record.pop("body")
    for name, others in _OTHER_NAMES.items():
        if name not in record and (other := next(filter(record.__contains__, others), None)):
            record[name] = record.pop(other)
    if written := record.get("date"):
        record["date"] = iso_date(written) or written


def iso_date(text: str) -> str | None:
    """A date as feeds and mail write it, or as milliseconds since 1970, in ISO 8601."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"1\d{12}", text):
            return datetime.fromtimestamp(int(text) // 1000, UTC).isoformat()
        if re.match(r"(\w{3},? +)?\d\d?[ -][A-Za-z]{3}[ -]\d{4} \d", text):
            return parsedate_to_datetime(
                re.sub(r"(?<=:\d\d)\.\d+|(?<=[A-Za-z])-(?=\d{4} )|-(?=[A-Za-z])", " ", text)
            ).isoformat()
    return None
