"""The values of a message's headers: text, dates and the ids that tie a conversation together."""

import binascii
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import groupby

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import Item
from textlode.reading.formats.mail.mime import Part, decode_base64
from textlode.reading.formats.text import decoded

_WORD = re.compile(r"=\?([^?\s*]++)[^?\s]*+\?([bBqQ])\?([^?]*+)\?=")
_WORDS = re.compile(rf"{_WORD.pattern}(?>\s*+{_WORD.pattern})*+")
_ID = re.compile(r"<([^<>]{1,300})>")
# Old mailers write: Message from Kim <kim@example.org> of "1 May" <the id>.
_NOT_AN_ID = re.compile(r'(?<!<)"[^"<>]*+"|\([^()]*+\)|(?i:\bfrom\s[^<>@]{0,100}<[^<>]*+>)')
_ADDRESS = re.compile(r"(?<![\w.+=%-])\w[\w.+=%'-]{0,99}+@[\w.-]*\w")
_DOMAIN = re.compile(r"@([\w.-]++)(?!@)")
_DOMAIN_IN_BRACKETS = re.compile(r"<[^<>]*@([\w.-]+)")
_QUOTED = re.compile(r'"[^"]*+"|\([^()]*+\)')
_MONTH_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
_USUAL_DATE = re.compile(
    rf"(?:\w+, )?(\d\d?) ({_MONTH_NAMES}) ([12]\d{{3}}) (\d\d:\d\d:\d\d) ([+-]\d\d)([0-5]\d)(?: |$)", re.ASCII
)
_GUID = slice(6, 22)  # of a conversation index


def as_text(item: Item, data: bytes, charset: str | None = None) -> str:
    """Bytes that are text whatever they look like, so control characters that say otherwise are blanked."""
    try:
        return decoded(item, data, charset)
    except UnreadableError:
        return decoded(item, b" " + re.sub(rb"[\0-\x08\x0b-\x1f]", b" ", data), charset)


def header_text(item: Item, value: bytes, charset: str | None = None) -> str:
    """A header on one line, with its encoded words decoded."""

    def plain(run: re.Match[str]) -> str:
        # A character may be parted between two words.
        words = groupby(_WORD.findall(run[0]), lambda word: word[0].lower())
        return "".join(as_text(item, b"".join(map(_word_bytes, own)), label) for label, own in words)

    if not value:
        return ""
    text = value.decode("utf-8", "replace")
    if "\ufffd" in text or "\x1b" in text:  # Raw bytes that are not UTF-8 are mostly in the body's charset.
        text = as_text(item, value, charset)
    return " ".join((_WORDS.sub(plain, text) if "=?" in text else text).split())


def _word_bytes(word: tuple[str, str, str]) -> bytes:
    data = word[2].encode()
    return decode_base64(data) if word[1] in "bB" else binascii.a2b_qp(data, header=True)


def header_fields(item: Item, part: Part) -> dict[str, str]:
    """What ``Message.fields`` takes from the header of an Internet message."""
    charset = part.parameter(b"charset") or None
    fields = {
        name.decode(): header_text(item, value, charset) for name, value in part.headers.items() if b"nt-" not in name
    }
    fields["date"] = _date(fields.get("date", ""))
    if index := fields.pop("thread-index", ""):
        fields["conversation"] = conversation_key(decode_base64(index.encode()))
    return fields


def _date(text: str) -> str:
    try:
        if usual := _USUAL_DATE.match(text):  # The general parser would take a twelfth of the time to read a message.
            day, month, year, time, hours, minutes = usual.groups()
            spelled = (
                f"{year}-{_MONTHS[month]}-{day:0>2}T{time}{'+00' if hours + minutes == '-0000' else hours}:{minutes}"
            )
            datetime.fromisoformat(spelled)  # Raises for a day or time that does not exist.
            return spelled
        moment = parsedate_to_datetime(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        return ""


def conversation_key(index: bytes) -> str:
    """What Outlook's conversation indexes share within a conversation."""
    return index[_GUID].hex() if len(index) >= _GUID.stop and any(index[_GUID]) else ""


def message_ids(value: str) -> list[str]:
    """The ids in a header, without their brackets. Mailers fold long ones, and a few leave the brackets out."""
    if "<" not in value:
        words = value.split()
        return words if len(words) == 1 or all("@" in word for word in words) else []
    if " " in value.replace("> <", ""):
        value = _NOT_AN_ID.sub("", value)
    return _ID.findall(value.replace(" ", ""))


def addresses_of(header: str) -> list[str]:
    """The distinct addresses in lower case, without what only looks like one in a name."""
    people = _QUOTED.sub("", header).lower().replace(";", ",").split(",")
    found = (_ADDRESS.search(person, person.rfind("<") + 1) for person in people)
    return list(dict.fromkeys(address[0] for address in found if address))


def domain_of(sender: str) -> str:
    """That of the first address. A name may look like one, as in ``kim@bank.example <eve@other.example>``."""
    unquoted = _QUOTED.sub("", sender)
    found = _DOMAIN_IN_BRACKETS.search(unquoted) or _DOMAIN.search(unquoted) or _DOMAIN.search(sender)
    return found[1].lower() if found else ""
