"""Small files that are not documents: queries, relevance judgements, stop words and synonyms."""

import csv
import html
import re
from pathlib import Path
from typing import Literal

from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.documents.columns import to_values
from textlode.reading.text_files import read_text

_TABLES = (".jsonl", ".ndjson", ".json", ".csv", ".xlsx", ".parquet")
_QUERY_IDS = ("_id", "qid", "query_id", "queryid", "topic", "id")
_QUERY_TEXTS = ("query", "question", "text", "title")
_ONE_CELL = re.compile(r'"((?:[^"]|"")*)"')
_CAPTION = re.compile(r"^\s*(?:Number|Topic|Description):", re.IGNORECASE)
_ROLES = re.compile("(qid|query|topic)|(doc|corpus|pid|id)|(rel|grade|score|label|judg)")


def _lines(path: StrPath) -> list[tuple[int, str]]:
    """The lines of a file, which may be gzipped, with their numbers. Blank ones and # comments are left out."""
    lines = enumerate(read_text(path).split("\n"), 1)
    return [(number, line) for number, line in lines if line.strip(' \t,;"') and not line.lstrip().startswith("#")]


def read_stop_words(path: StrPath) -> list[str]:
    """Words separated by spaces, commas or line ends. `` #`` and ``|`` start comments."""
    return [word for _, line in _lines(path) for word in re.findall(r'[^\s,;"]+', re.split(r"\s#|\|", line)[0])]


def read_synonyms(path: StrPath) -> list[list[str]]:
    """A group a line, separated by commas, semicolons or tabs. `` #`` starts a comment."""
    groups = []
    for number, line in _lines(path):
        entries = (entry.strip(' "') for entry in re.split(r"[,;\t|]|=>?", re.split(r"\s#", line)[0]))
        groups.append([entry for entry in entries if entry])
        if len(groups[-1]) < 2:
            raise InputError(f"Line {number} of {path} has no synonyms. Write a group as: car, automobile")
    return groups


def read_queries(path: StrPath, allow_empty: bool = False) -> dict[str, str]:
    """Queries by id, from a table with the columns ``id`` and ``text`` (or ``query``), TREC's topics, or lines.

    Each line is an id, a tab and the query, or else each is a query alone, numbered from 1.
    """
    name = Path(path).name.lower().removesuffix(".gz")
    content = "" if name.endswith(_TABLES) else read_text(path)
    lines = _query_lines(content)
    if topics := _topics(content):
        pairs = topics
    elif name.endswith(_TABLES) or any(map(_is_header, lines[:10])):
        pairs = _table_queries(path, None if name.endswith(_TABLES) else "tsv")
    elif all(line.count("\t") == 1 for line in lines):
        pairs = [(id.strip('" '), text.strip()) for id, text in (line.split("\t") for line in lines)]
    elif any("\t" in line.strip() for line in lines) or (lines[1:] and all(re.match(r"\d+\W", line) for line in lines)):
        raise InputError(f"{path} seems to have ids. Write each line as an id, one tab and the query, or add a header.")
    else:
        pairs = [(str(number), line.strip()) for number, line in enumerate(lines, 1)]
    if len(dict(pairs)) < len(pairs) or not pairs:
        raise InputError(f"{path} must hold at least one query, and each must have its own id.")
    empty = [id for id, text in pairs if not text]
    if len(empty) == len(pairs) or (empty and not allow_empty):
        raise InputError(f"The query {empty[0]!r} in {path} has no text. Put it in a column named text or query.")
    return dict(pairs)


def read_query_list(path: StrPath) -> list[dict[str, str]]:
    """A list such as one of names, as records with ``query``: each line that is not blank, whatever it holds.

    A table with a header, a TSV file of ids and queries, and TREC's topics give each record an ``id`` too.
    """
    name = Path(path).name.lower().removesuffix(".gz")
    is_sheet = name.endswith((".csv", ".tsv"))
    content = read_text(path) if is_sheet or not name.endswith(_TABLES) else ""
    lines = [line.strip().rstrip(",;\t") if is_sheet else line.strip() for line in content.split("\n")]
    lines = list(filter(None, lines))
    has_header = any(map(_is_header, lines[:10]))
    has_header |= is_sheet and any(_headings(line) & {*_QUERY_TEXTS} for line in lines[:1])
    has_ids = name.endswith(".tsv") and all(line.count("\t") == 1 for line in lines)
    if not lines or has_header or has_ids or _topics(content):
        return [{"id": id, "query": text} for id, text in read_queries(path, allow_empty=True).items()]
    if is_sheet:
        lines = [cell[1].replace('""', '"') if (cell := _ONE_CELL.fullmatch(line)) else line for line in lines]
    return [{"query": line} for line in lines]


def _headings(line: str) -> set[str]:
    return {*re.split(r'["\s]*[\t,;]["\s]*', line.lower().strip('" '))}


def _is_header(line: str) -> bool:
    return bool(_headings(line) & {*_QUERY_IDS} and _headings(line) & {*_QUERY_TEXTS})


def _query_lines(content: str) -> list[str]:
    """A comment starts with ``#`` and a space. Among lines with ids, so does any line with ``#`` at its start."""
    lines = [line for line in content.split("\n") if line.strip(' \t,;"') and not re.match(r"\s*#+(?: |$)", line)]
    others = [line for line in lines if not line.lstrip().startswith("#")]
    return others if any("\t" in line.strip() for line in others) else lines


def _topics(content: str) -> list[tuple[str, str]]:
    """TREC's topics, in SGML or XML: each one's number, and its title, its query or else its description."""
    pairs = []
    for place, topic in enumerate(re.split(r"<top(?:ic)?(?=[\s>])", content, flags=re.IGNORECASE)[1:], 1):
        # CLEF puts a language before each tag, as in <EN-title>.
        tags = re.findall(r"<(?:\w\w-)?(\w++)[^<>]*>([^<]*)", topic)
        by_tag = {tag.lower(): " ".join(_CAPTION.sub("", html.unescape(text)).split()) for tag, text in reversed(tags)}
        attribute = re.match(r"""[^>]*?\b(?:number|num|id)\s*=\s*["']?([^"'\s>]+)""", topic)
        number = by_tag.get("num") or (attribute[1] if attribute else str(place))
        pairs.append((number, next(filter(None, map(by_tag.get, ("title", "query", "desc", "description"))), "")))
    return pairs if content.lstrip().startswith("<") else []


def _table_queries(path: StrPath, format: Literal["jsonl", "json", "csv", "tsv"] | None) -> list[tuple[str, str]]:
    from textlode.documents.batches import to_table
    from textlode.reading.reader import read

    table = to_table(read(path, format=format))
    own = [field.name for field in table.schema if b"made" not in (field.metadata or {})]
    ids, texts = ([name for name in names if name in own] for names in (_QUERY_IDS, _QUERY_TEXTS))
    if not texts:
        raise InputError(f"{path} has no column named text or query. Give it a header, such as: id,text")
    numbers = to_values(table[ids[0]]) if ids else range(1, len(table) + 1)
    return [(str(id), str(text or "").strip()) for id, text in zip(numbers, to_values(table[texts[0]]), strict=True)]


def read_judgements(path: StrPath) -> dict[str, dict[str, int]]:
    """TREC judgements (query, 0, document, grade), or query, document and grade in the order of a header."""
    lines = _lines(path)
    separator = next((mark for mark in "\t;," if lines and lines[-1][1].count(mark) >= 2), None)
    judgements: dict[str, dict[str, int]] = {}
    places = None
    for number, line in lines:
        row = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))] if separator else line.split()
        roles = {role.lastindex: place for place, cell in enumerate(row) if (role := _ROLES.match(cell.lower()))}
        if not judgements and len(roles) == 3:
            places = [roles[1], roles[2], roles[3]]
            continue
        whole = len(row) > max(places) if places else len(row) in (3, 4)
        query, doc, grade = (row[place] if whole else "" for place in places or (0, -2, -1))
        if not (query and doc and re.fullmatch(r"-?\d{1,9}(\.0*)?", grade)):
            raise InputError(f"Line {number} of {path} is not a judgement. Write: query-id 0 document-id whole-grade")
        judgements.setdefault(query, {})[doc] = int(float(grade))
    return judgements
