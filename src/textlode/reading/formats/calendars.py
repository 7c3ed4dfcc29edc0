"""Calendars and contacts, which share one syntax. An event, a task, a journal entry or a contact is a document."""

import quopri
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import ELEMENTS, NO_TEXT, Item, Piece, Pieces
from textlode.reading.formats.text import decoded, unix_lines, without_markup

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL", "VCARD")
_LINE = re.compile(r'(?:[\w-]+\.)?([\w-]+)((?:;(?>"[^"]*"|[^":])*+)?):(.*)', re.DOTALL)
_START = re.compile(r"^(?:[\w-]+\.)?(?:[A-Z][A-Z\d-]*|X-[\w-]+)[;:]", re.MULTILINE)
_ANY_START = re.compile(r"^[\w.-]+[;:]", re.MULTILINE)  # for files whose names are in lower case
_TITLES = ("SUMMARY", "FN")
_FIELDS = {"LOCATION": "location", "ORGANIZER": "organizer", "ATTENDEE": "attendees", "CATEGORIES": "categories"}
_FIELDS |= {"ORG": "organization", "EMAIL": "email", "TEL": "phone", "ADR": "address"}
_TEXTS = [*_TITLES, "DESCRIPTION", "X-ALT-DESC", "COMMENT", "CONTACT", "RESOURCES", "URL", "NOTE", "N", "NICKNAME"]
_TEXTS += ["TITLE", "ROLE", "LABEL", "BDAY", "IMPP", "RELATED", "X-ABRELATEDNAMES"]


class _Property(NamedTuple):
    name: str
    parameters: str
    value: str

    def parameter(self, name: str) -> str:
        found = re.search(rf'(?i);{name}=(?:"([^"]*)"|([^;]*))', self.parameters)
        return (found[1] or found[2] or "") if found else ""


def read_calendar(item: Item) -> Pieces:
    # A line may be folded within a character's bytes, so it is unfolded before it is decoded, and for UTF-16 after.
    data = re.sub(rb"\r?\n[ \t](?!\0)", b"", item.content(is_text=False))
    text = re.sub(r"\n[ \t]", "", unix_lines(decoded(item, data, item.charset)))
    entries: list[list[_Property]] = []
    inside: list[str] = []
    calendar, is_damaged = "", False
    for own in _properties(item, text):
        part = own.value.strip().upper() if own.name in ("BEGIN", "END") else ""
        if own.name == "BEGIN" and part in _ENTRIES:
            is_damaged |= bool(inside)
            inside = [part]
            entries.append([])
        elif own.name == "BEGIN" and 0 < len(inside) < item.reading.limits.depth:
            inside.append(part)
        elif own.name == "END":
            inside = inside[: inside.index(part)] if part in inside else inside
        elif len(inside) == 1:
            entries[-1].append(own)
        elif own.name in ("X-WR-CALNAME", "NAME") and not inside:
            calendar = _plain(own)
    if not any(entries):
        raise UnreadableError(NO_TEXT)
    for number, entry in enumerate(filter(None, entries), 1):
        uid = next((own.value.strip() for own in entry if own.name == "UID"), "") or number
        yield _document(item._replace(name=f"{item.name}#{uid}") if len(entries) > 1 else item, entry, calendar)
    if is_damaged or inside:
        yield item.read_in_part("one of its entries is cut short")


def _properties(item: Item, text: str) -> Iterator[_Property]:
    """A line that is no property belongs to the one before, as when a program has not escaped a line break."""
    starts = _ANY_START if re.search(r"(?m)^(?:\w+\.)?(?:[Bb]egin|fn|[Ss]ummary|uid)[:;]", text) else _START
    edges = [start.start() for start in starts.finditer(text)]
    for start, stop in zip(edges, [*edges[1:], len(text)], strict=False):
        if match := _LINE.match(text, start, stop):
            own = _Property(match[1].upper(), match[2], match[3].rstrip("\n"))
            if "QUOTED-PRINTABLE" in own.parameters.upper():
                data = quopri.decodestring(own.value.encode())
                own = own._replace(value=unix_lines(decoded(item, data, own.parameter("CHARSET") or None)))
            yield own


def _plain(own: _Property) -> str:
    value = own.value
    if own.name in ("N", "ADR", "ORG"):
        value = ", ".join(filter(None, re.split(r"(?<!\\);", value)))
    value = re.sub(r"\\([\\;,:nN])", lambda escape: "\n" if escape[1] in "nN" else escape[1], value)
    value = re.sub(r"(?i)^(mailto|tel):", "", value)
    return without_markup(f"{own.parameter('CN')} {value}".strip())


def _document(item: Item, entry: list[_Property], calendar: str) -> Piece:
    values = defaultdict(list)
    for own in entry:
        if (own.name in _TEXTS or own.name in _FIELDS) and (value := _plain(own)):
            values[own.name].append(value)
    if "DESCRIPTION" in values:
        values.pop("X-ALT-DESC", None)  # the same in HTML
    title = next((values[name][0] for name in (*_TITLES, "N") if name in values), "")
    fields = {field: "; ".join(values[name]) for name, field in _FIELDS.items() if name in values}
    parts = [value for name in _TEXTS if name in values for value in values[name]]
    start = next((own for name in ("DTSTART", "DUE") for own in entry if own.name == name), None)
    text = "\n\n".join([*parts, *fields.values()])
    return item.document(text, title=title, date=start and _date(start), calendar=calendar, **{ELEMENTS: fields})


def _date(own: _Property) -> str | None:
    """The day and time as written. A zone that is not known is left out."""
    written = own.value.strip()
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return None
    if "T" not in written:
        return moment.date().isoformat()
    with suppress(KeyError, ValueError, OSError):
        moment = moment if moment.tzinfo is UTC else moment.replace(tzinfo=ZoneInfo(own.parameter("TZID")))
    return moment.isoformat()
