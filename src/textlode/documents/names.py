"""The names of fields, as people type them and as documents carry them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from textlode.core.errors import InputError
from textlode.core.unicode import normalized

TEXT_FIELDS = ("title", "text")  # what models read, unless they are given other fields
# Hidden fields: the path of a document's file, or of a row's, from the folder that was named.
FILE_NAME, TABLE_NAME = "_file_name", "_table_name"
WORKBOOK_DATED = (
    "_workbook_dated"  # Hidden too: it marks rows whose date is their workbook's, and not one of their cells.
)
MAIL_KEYWORDS = ("sender_address", "sender_domain", "recipients", "message_id")  # what a reader derives from headers
SHEET_TEXT = "sheet_text"  # on a sheet's first row: its titles and headings, and what it shows outside its cells


@lru_cache(1 << 12)
def field_name(heading: str) -> str:
    """A column's heading as a name that a query can use: `` Ticket ID`` gives ``ticket_id``."""
    folded = normalized("NFKC", heading).lower()
    kept = "".join(letter if unicodedata.category(letter)[0] in "LMN" else "_" for letter in folded)
    return re.sub("_+", "_", kept).strip("_")


def text_fields(types: Mapping[str, str | None]) -> list[str]:
    """What models read, given the fields' types: the title and the text or, with no ``text``, every text field."""
    return [name for name in (TEXT_FIELDS if "text" in types else types) if types.get(name) == "text"]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Names made unique by numbering, none of them blank or starting with the ``_`` of the package's own columns."""
    names = list(names)
    given = set(names)
    result: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        stem = candidate = name.lstrip("_") or f"column_{place}"
        number = 1
        while candidate in result or (candidate != name and candidate in given):
            number += 1
            candidate = f"{stem}_{number}"
        result[candidate] = None
    return list(result)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def same_fields(names: Collection[str], wanted: str) -> list[str]:
    """The names that are ``wanted`` itself, or else differ from it only in letter case and spacing."""
    return [wanted] if wanted in names else [name for name in names if _key(name) == _key(str(wanted))]


def fields_meant(names: Collection[str], wanted: str) -> list[str]:
    """The names that a user may mean by ``wanted``, which may also be the heading that a name was made from."""
    if same := same_fields(names, wanted):
        return same
    made = field_name(str(wanted))
    return [name for name in names if made and not name.startswith("_") and field_name(name) == made]


def find_field(names: Sequence[str], wanted: str) -> str:
    """The column that a user means."""
    if not (matches := fields_meant(names, wanted)):
        known = ", ".join(name for name in names if not name.startswith("_"))
        raise InputError(f"There is no field {wanted!r}. The fields are: {known}.")
    return matches[0]
