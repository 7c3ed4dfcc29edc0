"""The text of a file that is a part of another document: an attachment, or an embedded object."""

import csv
import io
from pathlib import Path
from typing import Any

from textlode.documents.names import MAIL_KEYWORDS
from textlode.documents.outline import HEADING_SPANS
from textlode.reading.formats.items import Item, Table
from textlode.reading.formats.text import decoded, unix_lines

# Its other fields, such as its footers or its sender, are a part of what can be seen in it.
_NOT_SEEN = {"id", "text", "title", "filetype", "date", "url", "links", "headings", HEADING_SPANS, "th", "folder"}
_NOT_SEEN |= {"author", "subject", *MAIL_KEYWORDS, "attachments", "language", "thread"}


def visible_texts(document: dict[str, Any]) -> list[str]:
    others = [value for name, value in document.items() if name not in _NOT_SEEN and name[0] != "_"]
    title, text = document.get("title", ""), document["text"].replace("\f", "\n")
    values = ["" if text.startswith(title) else title, text, *others]
    return [each for value in values for each in (value if isinstance(value, list) else [value]) if type(each) is str]


def table_text(item: Item, table: Table) -> str:
    """The table's temporary file is removed."""
    data = Path(table.path).read_bytes()
    Path(table.path).unlink()
    if table.sheet is None:
        return unix_lines(decoded(item, data, item.charset))
    csv.field_size_limit(max(len(data), csv.field_size_limit()))
    rows = ("\t".join(filter(None, row)) for row in csv.reader(io.StringIO(data.decode())))
    return "\n".join(filter(None, [*rows, table.beside]))
