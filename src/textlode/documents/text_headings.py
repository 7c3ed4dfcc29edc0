"""The headings that a text marks by itself: in Markdown, reStructuredText, AsciiDoc, Org, wiki markup or plain text."""

import re
from collections.abc import Iterator

from textlode.documents.outline import Heading

_FRONT_MATTER = re.compile(r"---\n(?:\w[^\n]*:[^\n]*\n)(?:[^\n]*\n){0,200}?(?:---|\.\.\.)\n")
# Code, in which nothing is a heading. A fence that is never closed runs to the end.
_FENCE = r"^ {0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:\n {0,3}(?P=fence)[`~]*+[ \t]*+$|\Z)"
_LINE = r"(?P<title>\S[^\n]{0,300})"
_AFTER_BLANK = r"(?:\A|(?<=\A\n)|(?<=\n\n))"
_HASHES = r"(?P<marks>#{1,6})[ \t]++(?P<marked>[^\n]{1,300})$"
_EQUALS = r"(?P<marks>={1,6})[ \t]*+(?P<marked>[^\n=][^\n]{0,300})$"
_UNDERLINED = (
    rf"{_AFTER_BLANK}(?P<over>[-=~^*#+\"]{{3,}}+\n *+)?{_LINE}\n"
    r"(?P<under>(?P<mark>[-=~^*#+\"])(?>(?P=mark)){2,}+) *+$"
)
_MARKDOWN = re.compile(
    rf"{_FENCE}|^ {{0,3}}{_HASHES}|{_AFTER_BLANK}(?![-*+>] ){_LINE}\n(?P<under>=++|-++) *+$", re.MULTILINE
)
# In plain text a hash may open a comment, so it must open a paragraph too.
_PLAIN = re.compile(rf"{_UNDERLINED}|{_FENCE}|{_AFTER_BLANK}{_HASHES}(?!\n#+ )", re.MULTILINE)
_SYNTAX = (
    dict.fromkeys(["md", "markdown", "mdx", "mdown", "mkd", "rmd", "qmd", "ipynb"], _MARKDOWN)
    | dict.fromkeys(["", "txt", "text", "csv", "tsv", "json", "jsonl", "ndjson", "parquet"], _PLAIN)
    | dict.fromkeys(["rst", "rest"], re.compile(_UNDERLINED, re.MULTILINE))
    | dict.fromkeys(["adoc", "asciidoc", "wiki", "mediawiki"], re.compile(f"^{_EQUALS}", re.MULTILINE))
    | {"org": re.compile(r"^(?P<marks>\*{1,6}) ++(?P<marked>[^\n]{1,300})$", re.MULTILINE)}
)
_MAY_HAVE_ONE = re.compile(r"\n {0,3}[-=~^*#+\"]")
_CLOSING = re.compile(r"\s(?:#++|\{#[^{}]*+\})$|(?<!=)=++$")
_LINK = re.compile(r"!?\[([^][]*+)\]\([^()]*+\)")
_EMPHASIS = re.compile(r"(\*{1,3}|`{1,2})(?=\S)(.+?)\1")


def text_headings(text: str, filetype: str) -> list[Heading]:
    """A text with no ``filetype`` is plain. One of a type that is not known, such as source code, has no headings."""
    syntax = _SYNTAX.get(filetype)
    if syntax is None or not _MAY_HAVE_ONE.search(f"\n{text}"):
        return []
    return [heading for heading in _matches(syntax, text) if any(map(str.isalnum, heading.title))]


def _matches(syntax: re.Pattern[str], text: str) -> Iterator[Heading]:
    front = _FRONT_MATTER.match(text)
    skipped = front.end() if front else 0
    # An underlined heading's level is the rank of its style, in the order in which the styles first appear.
    styles = {(False, "="): 1, (False, "-"): 2} if syntax is _MARKDOWN else {}
    for match in syntax.finditer(text[skipped:]):
        found = match.groupdict()
        if found.get("marks"):
            level, title = len(found["marks"]), _CLOSING.sub("", found["marked"].rstrip())
        elif found.get("under"):
            level = styles.setdefault((bool(found.get("over")), found["under"][0]), len(styles) + 1)
            title = found["title"]
        else:
            continue
        title = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", title))
        yield Heading(level, " ".join(title.split()), skipped + match.start(), skipped + match.end())
