"""Bytes to text, for every reader."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError

REPLACEMENT = "\ufffd"
OTHER_ENCODING = "If its letters look wrong, name its encoding with --encoding."
_MARKS = {"\ufeff".encode(codec): codec for codec in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
_DECLARATION = re.compile(  # chardet reads these too, but drops one for a bad byte, or if it is not a candidate.
    rb"(?is)\s*+(?=<)(?><!--.*?-->|.)*?<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)"
    rb"""\s*=\s*["']?(?!utf-?[13])([\w.:-]+)"""  # A page that could be read so far is not in UTF-16 or UTF-32.
)
_MEANT = {"ascii": "utf-8", "utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le", "iso8859-1": "cp1252"}
_MEANT |= {"iso8859-9": "cp1254", "tis-620": "cp874", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "big5hkscs"}
_MEANT |= {"gb2312": "gb18030", "gbk": "gb18030"}
_CANDIDATES = (  # Others, such as cp850 and cp852, are picked for Windows-1252 text too often.
    *("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", *(f"cp125{page}" for page in range(9))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 6, 7)),
    *("koi8-r", "koi8-u", "mac-roman", "mac-cyrillic", "cp866", "cp874", "cp932", "cp949", "gb18030"),
    *("big5hkscs", "euc_jis_2004", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"),
)


def decode(
    data: bytes, declared: str | None = None, chosen: str | None = None, note: Callable[[str], None] | None = None
) -> str:
    """Bytes as text. A byte that is not valid costs one character, and ``note`` is told of it.

    ``declared`` is the charset that came with the bytes, as in a MIME header. ``chosen`` is the user's.
    """
    label = chosen or declared or ("utf-8" if may_be_utf8(data) else "")
    if codec := _marked(data) or codec_named(label):
        with suppress(UnicodeError):  # Loading the detector takes longer than reading a small folder.
            return data.decode(codec).removeprefix("\ufeff")
    encoding = encoding_of(data, declared, chosen)
    text = data.decode(encoding, "replace")
    if note and REPLACEMENT in text and (lost := len(text) - len(data.decode(encoding, "ignore"))):
        note(describe_loss(lost, encoding, text.count("\n", 0, text.find(REPLACEMENT)) + 1))
    return text.removeprefix("\ufeff")


def encoding_of(data: bytes, declared: str | None = None, chosen: str | None = None) -> str:
    """The codec for bytes that are not plain UTF-8. Raises UnreadableError if they are not text."""
    if certain := _marked(data) or codec_named(chosen or ""):
        return certain
    if may_be_utf8(data[:1024]) and not data.isascii() and _fits(data, "utf-8"):
        return "utf-8"
    found = _DECLARATION.match(data[:4096])
    for label in (declared, found and found[1].decode()):
        if label and label != "us-ascii" and (codec := codec_named(label)) and _fits(data, codec, spare=1):
            return codec
    import chardet

    first = re.search(rb"[\0-\x08\x80-\xff]|\x1b\$", data)  # chardet scores only 16 kB, so skip a plain opening.
    start = max(first.start() - 64, 0) // 4 * 4 if first else 0  # UTF-16 and UTF-32 stay aligned.
    guess = chardet.detect(data[start:], include_encodings=_CANDIDATES, compat_names=False)["encoding"]
    if guess is None:
        raise UnreadableError(NOT_A_DOCUMENT)
    return _MEANT.get(guess, guess)


@lru_cache(256)
def codec_named(label: str) -> str | None:
    """The Python codec for an encoding's name, or None. As in browsers, ISO-8859-1 stands for Windows-1252."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(label.lower().removeprefix("x-").replace("windows-", "cp")).name
        b"\xff".decode(codec, "replace")  # Raises for codecs that are not for text, such as hex.
        return _MEANT.get(codec, codec)
    return None


def may_be_utf8(data: bytes) -> bool:
    """Whether bytes are UTF-8 if they decode as it. UTF-16 and ISO-2022 can pass for it."""
    return not (b"\0" in data or (b"\x1b" in data and b"\x1b$" in data))


def describe_loss(characters: int, encoding: str, line: int) -> str:
    lost = f"1 character on line {line:,}"
    if characters > 1:
        lost = f"{characters:,} characters, the first on line {line:,},"
    return f"{lost} could not be read as {encoding} and became U+FFFD. {OTHER_ENCODING}"


def _marked(data: bytes) -> str | None:
    return _MARKS.get(data[:4]) or _MARKS.get(data[:3]) or _MARKS.get(data[:2])


def _fits(data: bytes, codec: str, spare: int = 0) -> bool:
    """Whether at least half of the characters outside ASCII are valid, or no more than ``spare`` are invalid."""
    valid = data.decode(codec, "ignore")
    invalid = len(data.decode(codec, "replace")) - len(valid)
    return invalid <= max(len(valid) - len(valid.encode("ascii", "ignore")), spare)
