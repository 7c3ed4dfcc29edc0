"""Bytes to text, for every reader."""

import codecs
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from textlode.reading.formats.items import NOT_A_DOCUMENT, UnreadableError

REPLACEMENT = "\ufffd"
OTHER_ENCODING = "If its letters look wrong, name its encoding with --encoding."
_SAMPLE_BYTES, _CONTEXT_BYTES, _HEAD_BYTES = 1 << 16, 40, 4096
_FEW_LINES = 8  # With fewer, an invalid byte says more than the rest do.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_MARKS = tuple(_BYTE_ORDER_MARKS)
_NOT_ASCII = re.compile(rb"[\x80-\xff](?:[\0-\x7f]{0,%d}+[\x80-\xff]){0,%d}+" % (2 * _CONTEXT_BYTES, _SAMPLE_BYTES))
_DECLARATION = re.compile(
    rb"""(?is)\s*+(?=<)(?><!--.*?-->|.)*?<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]+)"""
)
# Rarer encodings than these are picked for common text more often than they are right.
_CANDIDATES = (
    *("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", *(f"cp{page}" for page in range(1250, 1259))),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "koi8-r", "koi8-u", "mac-roman", "mac-cyrillic", "cp850"),
    *("cp852", "cp866", "cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "iso2022_jp_2", "ascii"),
    *("iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"),
)
# Scores say little about text with a few accents or curly quotes, so a guess must lead Windows-1252 by so much.
# Mac Roman has the same letters, so it is never ahead by chance of language, and needs less.
_LEAD, _MAC_ROMAN_LEAD = 0.02, 0.004


def decode(
    data: bytes, declared: str | None = None, chosen: str | None = None, note: Callable[[str], None] | None = None
) -> str:
    """Bytes as text. A byte that is not valid costs one character, and ``note`` is told of it.

    ``declared`` is the charset that came with the bytes, as in a MIME header. ``chosen`` is the user's.
    """
    label = chosen or declared
    if not data.startswith(_MARKS) and (label or may_be_utf8(data)):
        with suppress(UnicodeError):  # Loading the detector takes longer than reading a small folder.
            if codec := codec_named(label or "utf-8"):
                return data.decode(codec)
    encoding = encoding_of([data], declared, chosen)
    text = data.decode(encoding, "replace")
    if note and REPLACEMENT in text and (lost := len(text) - len(data.decode(encoding, "ignore"))):
        note(describe_loss(lost, encoding, text.count("\n", 0, text.find(REPLACEMENT)) + 1))
    return text.removeprefix("\ufeff")


def describe_loss(characters: int, encoding: str, line: int) -> str:
    lost = "1 character on" if characters == 1 else f"{characters:,} characters, the first on"
    return (
        f"{lost} line {line:,}{',' * (characters > 1)} could not be read as {encoding} and became U+FFFD. "
        f"{OTHER_ENCODING}"
    )


def may_be_utf8(data: bytes) -> bool:
    """Whether bytes are UTF-8 if they decode as it. UTF-16 and ISO-2022 can pass for it."""
    return not (b"\0" in data or (b"\x1b" in data and b"\x1b$" in data))


@lru_cache(256)
def codec_named(label: str) -> str | None:
    """The Python codec for an encoding's name, or None. As in browsers, ISO-8859-1 stands for Windows-1252."""
    if label.lower() in ("utf-8", "us-ascii"):  # Mail programs write the latter when they have not looked.
        return "utf-8"
    from chardet.registry import REGISTRY, lookup_encoding

    name = lookup_encoding(label.strip("\"' "))
    codec = name and (REGISTRY[name].superset or name)
    return f"{codec}-le" if codec in ("utf-16", "utf-32") else codec


def encoding_of(blocks: Iterable[bytes], declared: str | None = None, chosen: str | None = None) -> str:
    """The codec for a text, given in runs of whole lines. Raises UnreadableError if it is not text.

    A byte-order mark decides, or else the user's choice. Next come the declared charset, UTF-8 and the markup's own
    declaration, unless most of what is not ASCII is invalid in them. The detector has the last word.
    """
    blocks = iter(blocks)
    first = next(blocks, b"")
    marked = next((codec for mark, codec in _BYTE_ORDER_MARKS.items() if first.startswith(mark)), None)
    if certain := marked or (chosen and codec_named(chosen)):
        return certain
    head = first[:_HEAD_BYTES]
    claims = [declared] if declared != "us-ascii" else []
    if 100 * head.count(0) > len(head):  # UTF-16, UTF-32, or no text at all
        sample = head
    elif first.isascii() and b"\x1b$" in first:  # ISO-2022
        sample = first[first.find(b"\x1b$") :][:_SAMPLE_BYTES]
    else:
        sample = _sample(chain([first], blocks))
        claims += ["utf-8", _declared_in(head)]
    fitting = {}
    for codec in filter(None, (claim and codec_named(claim) for claim in claims)):
        valid = sample.decode(codec, "ignore")
        bad = len(sample.decode(codec, "replace")) - len(valid)
        is_declared = codec != "utf-8" or claims.count("utf-8") > 1
        if bad <= max(len(valid) - len(valid.encode("ascii", "ignore")), is_declared):
            fitting[codec] = bad
    return (
        min(fitting, key=fitting.__getitem__)
        if fitting
        else _detect(sample if sample is head else _without_strays(sample))
    )


def _declared_in(head: bytes) -> str | None:
    """The charset that an HTML or XML document names. One that cannot spell the declaration itself is wrong."""
    found = _DECLARATION.match(head)
    codec = found and codec_named(found[1].decode())
    return codec if codec and "<".encode(codec) == b"<" else None


def _sample(blocks: Iterable[bytes]) -> bytes:
    """The first stretches that are not ASCII, with the words around them. All else says nothing of the encoding."""
    sample = bytearray(b"\n")
    for block in blocks:
        for stretch in () if block.isascii() else _NOT_ASCII.finditer(block):
            sample += block[max(0, stretch.start() - _CONTEXT_BYTES) : stretch.end() + _CONTEXT_BYTES] + b"\n"
            if len(sample) > _SAMPLE_BYTES:
                return bytes(sample[:_SAMPLE_BYTES])
    return bytes(sample)


def _without_strays(sample: bytes) -> bytes:
    """The detector rules out an encoding for one invalid byte, so it is not shown a lone line that would do that."""
    lines = sample.split(b"\n")
    foreign = sum(not line.isascii() for line in lines)
    strays: set[int] = set()
    for codec in _CANDIDATES if foreign >= _FEW_LINES else ():
        text = sample.decode(codec, "replace")
        if 0 < text.count(REPLACEMENT) <= 1 + foreign // 100 and not codec.startswith("utf"):
            strays |= {number for number, line in enumerate(text.split("\n")) if REPLACEMENT in line}
    return b"\n".join(line for number, line in enumerate(lines) if number not in strays)


def _detect(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, compat_names=False, include_encodings=_CANDIDATES)
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    best = guesses[0]["encoding"]
    if best is None:
        raise UnreadableError(NOT_A_DOCUMENT)
    if scores[best] - scores.get("cp1252", -1) < (_MAC_ROMAN_LEAD if best == "mac-roman" else _LEAD):
        return "cp1252"
    return "utf-8" if best == "ascii" else best
