"""The formats of dictionaries: YAML, LIWC's .dic and tables. A file's content says which it is."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from textlode.analysis.folding import normalize
from textlode.core.errors import InputError
from textlode.core.overwriting import check_inputs
from textlode.core.progress import notice
from textlode.core.protocols import StrPath
from textlode.core.values import unguarded
from textlode.documents.names import field_name
from textlode.reading.tables.dialect import Dialect
from textlode.reading.text_files import read_text

Entry = tuple[tuple[str, ...], str]  # the names of a category, from the outermost, and a word or phrase, or ""

MOST_LEVELS = 20
_YAML, _DELIMITED, _WORKBOOKS = (".yaml", ".yml", ".json"), (".csv", ".tsv", ".dicx"), (".xlsx", ".xls", ".ods")
ENDINGS = (*_YAML, *_DELIMITED, *_WORKBOOKS, ".dic")
_FENCE = re.compile(r"(?m)^```.*")  # around text that was copied from Markdown
_LIWC_MARK = re.compile(r"(?m)^[ \t]*%[ \t]*$")
_YAML_KEY = re.compile(r"""(?m)\A\s*\{|^[^\s#,;][^\n,;\t]*:(?:\s|$)""")
_JSON_START = re.compile(r'\s*\{\s*"')
# YAML would take *ism for a reference, and end a word at ?. They pass through its parser as private characters.
_HIDDEN, _SHOWN = str.maketrans("*?", "\ue000\ue001"), str.maketrans("\ue000\ue001", "*?")
_WORDS = re.compile(r"(?:dic|key)?(?:words?|terms?|patterns?|phrases?|entry|entries|tokens?)")
_CATEGORIES = re.compile(r"(?:sub_?)*(?:category|categories|key|label|class|code|theme|topic|sentiment|emotion)_?\d*")
_TICKS, _BLANKS = {"x", "1", "true", "yes"}, {"", "0", "false", "no"}


def read_entries(path: StrPath) -> Iterator[Entry]:
    ending = Path(path).suffix.lower()
    if ending in _WORKBOOKS:
        return _from_rows(_sheet_rows(path))
    text = _FENCE.sub("", read_text(path))
    return _from_yaml(text) if ending in _YAML else _from_table(text) if ending in _DELIMITED else parse_entries(text)


def parse_entries(text: str) -> Iterator[Entry]:
    text = _FENCE.sub("", "\n".join(text.removeprefix("\ufeff").splitlines()))
    if len(parts := _LIWC_MARK.split(text)) > 2:
        return _from_liwc(parts[1], "\n".join(parts[2:]))
    return _from_yaml(text) if _YAML_KEY.search(text) else _from_table(text)


def _from_yaml(text: str) -> Iterator[Entry]:
    """Every value is text, so that ``no`` and ``007`` are words. A category that is named twice gets both lists."""
    import yaml

    def walk(node: Any, names: tuple[str, ...], in_list: bool = False) -> Iterator[Entry]:
        line = node.start_mark.line + 1
        if len(names) > MOST_LEVELS:
            raise RecursionError
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"Line {key.start_mark.line + 1} has a list where a category's name belongs.")
                yield (inner := (*names, _scalar(key))), ""
                yield from walk(value, inner)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                yield from walk(item, names, in_list=True)
        elif node.value == "null" and not node.style and _JSON_START.match(text):
            return
        elif not names:
            raise InputError(f"Line {line} is in no category. Write each category as in: money: [tax*, public debt]")
        elif not node.style and node.end_mark.line >= line and "," not in node.value:
            raise InputError(f"The entries from line {line} run together. Start each line with a hyphen and a space.")
        elif in_list and node.style in ("'", '"'):
            yield names, _scalar(node)
        else:
            yield from ((names, entry) for entry in _listed(_scalar(node)))

    try:
        hidden = text.expandtabs(4).translate(_HIDDEN)
        if "&" in hidden and any(isinstance(token, yaml.AnchorToken) for token in yaml.scan(hidden)):
            raise InputError(
                "A dictionary cannot have YAML's anchors (&name), since * is a wildcard. Repeat the words."
            )
        for document in yaml.compose_all(hidden, yaml.BaseLoader):
            yield from walk(document, ())
    except RecursionError:
        raise InputError(f"Categories can be nested {MOST_LEVELS} deep, and these go deeper.") from None
    except yaml.YAMLError as error:
        where = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = getattr(error, "problem", None) or "it has a control character"
        raise InputError(f"This is not valid YAML{where}: {problem}. Put odd entries in quotes.") from None


def _scalar(node: Any) -> str:
    """A node's text. JSON escapes an emoji as two surrogates, which YAML's parser leaves apart."""
    text: str = node.value.translate(_SHOWN)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _listed(cell: str) -> list[str]:
    """Entries that commas, semicolons or line ends separate. 1,000 and ;) are one each."""
    return re.split(r"\n|[,;，、](?=\s+\S|[^\W\d]|\*)", cell)


def _from_liwc(head: str, body: str) -> Iterator[Entry]:
    """Numbered categories, and then a word a line with its categories' numbers. It lists the outer ones too."""
    names = {int(number): name.strip() for number, name in re.findall(r"(?m)^\s*(\d{1,9})[ \t]+(\S.*)", head)}
    yield from (((name,), "") for name in names.values())
    conditional = []
    for line in filter(None, map(str.strip, body.split("\n"))):
        entry, *numbers = line.split("\t") if "\t" in line else re.split(r" +(?=[\d ]+$)", line, maxsplit=1)
        numbers = " ".join(numbers).split()
        if re.search(r"\([\w' ]+\) | \([\w' ]+\)", entry) or not all(map(str.isdecimal, numbers)):
            conditional.append(entry)
        elif not numbers or any(int(number) not in names for number in numbers):
            raise InputError(f"The line {line!r} needs the numbers of categories that stand between the two % lines.")
        else:
            yield from (((names[int(number)],), entry) for number in numbers)
    if conditional:
        notice(f"Entries with conditions on the words around them are left out: {', '.join(conditional)}.")


def _sheet_rows(path: StrPath) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    check_inputs([path])
    try:
        workbook = CalamineWorkbook.from_path(Path(path).expanduser())
        rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    except (OSError, CalamineError) as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from None
    return [[str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in row] for row in rows]


def _from_table(text: str) -> Iterator[Entry]:
    """The separator is the one that splits the most rows. A tab or a semicolon wins over commas inside cells."""
    lines = re.sub(r"(?i)\Asep=.\n", "", text).splitlines(keepends=True)
    readings = [[record.cells for record in Dialect(mark, spaced=True).records(lines)] for mark in "\t;|,"]
    return _from_rows(max(readings, key=lambda rows: sum(len(row) > 1 for row in rows)))


def _from_rows(rows: Sequence[Sequence[str]]) -> Iterator[Entry]:
    """A table has a column of words, beside columns of their categories or of ticks; or a column for each category."""
    width = max(map(len, rows), default=0)
    cleaned = ([unguarded(cell.strip()) for cell in row] + [""] * (width - len(row)) for row in rows)
    filled = list(filter(any, cleaned))
    wide = (place for place, row in enumerate(filled[:10]) if sum(map(bool, row)) > 1)  # A title has one cell.
    header, *body = filled[next(wide, 0) :] or [[]]
    if len(header) == 3 and all(row[2] in ("0", "1") for row in filled):  # the NRC lexicon, which has no header
        header, body = ["word", "category", "association"], filled
    columns = [column for column in zip(header, *(row for row in body if row != header), strict=True) if any(column)]
    words = next((column for column in columns if _WORDS.fullmatch(field_name(column[0]))), None)
    levels = [column for column in columns if _CATEGORIES.fullmatch(field_name(column[0]))]
    others = [column for column in columns if column is not words and column not in levels]
    ticked = [column for column in others if {cell.lower() for cell in column[1:]} <= _TICKS | _BLANKS]
    if words and levels:
        levels.sort(key=lambda column: column[0].lower().count("sub"))
        yield from _by_row(words, levels, ticked if [field_name(own[0]) for own in ticked] == ["association"] else [])
    elif words and others and ticked == others:
        for name, *ticks in ticked:
            yield (name,), ""
            yield from (((name,), word) for word, tick in zip(words[1:], ticks, strict=True) if tick.lower() in _TICKS)
    elif words or levels or len(body) < 1 or not all(column[0] for column in columns) or _repeats(columns):
        raise InputError("Give the table the headings category and word, or a column of words under each category.")
    else:
        yield from (((name,), entry) for name, *cells in columns for cell in cells for entry in _listed(cell))


def _by_row(words: Sequence[str], levels: list[Any], switches: list[Any]) -> Iterator[Entry]:
    """A blank category is the one above it, as under merged cells. The NRC lexicon's ``association`` is a switch."""
    names: list[str] = []
    spellings = {"": ""}  # Money, MONEY and money. are one category
    for row in range(1, len(words)):
        own = [spellings.setdefault(normalize(column[row]).rstrip("."), column[row]) for column in levels]
        if any(own):
            first = next(place for place, name in enumerate(own) if name)
            names = [*names[:first], *filter(None, own)]
        if not names:
            raise InputError(f"The entry {words[row]!r} has no category.")
        if all(column[row].lower() in _TICKS for column in switches):
            yield from ((tuple(names), entry) for entry in _listed(words[row]))


def _repeats(columns: list[Any]) -> bool:
    """Whether a column is mostly repeats, as one of categories is, and no list of words."""
    return any(len(cells := list(filter(None, column))) > 1.3 * len(set(cells)) for column in columns)
