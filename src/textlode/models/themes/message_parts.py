"""Tells a text's own sentences from its mail headers, addresses, encoded data, quoted replies and signature."""

import numpy as np

from textlode.analysis.scanning import byte_finder
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, pointer, trailing_zeros

SPARE = 64  # bytes that must follow the last text
GAP = 0x1A  # takes the place of an address, so that its sentence is known to be incomplete
# What is known of a segment, which is a sentence or the part of one that is on one line, is a sum of these.
# A line that says who wrote the text, such as a signature's, has a segment of the kind WRITER for each word.
QUOTED, WRITER, SIGN_OFF, CONTINUES, WHOLE_LINE = 1, 2, 4, 8, 16
_WRITER_FIELD = 0x01  # takes the place of such a field's name

_NEWLINE, _SPACE, _DOT, _COLON, _COMMA, _AT, _SLASH, _DASH, _QUOTE, _BAR, _QUESTION, _EQUALS = b"\n .:,@/->|?="
_ENCODED, _LONGEST_NAME, _LONGEST_ATTRIBUTION = 60, 40, 200  # bytes
_SIGN_OFF, _LONGEST_SIGNATURE, _LONGEST_NAME_BLOCK = 30, 800, 250
_line_ends = byte_finder(b"\n\n")
_marks = byte_finder(b"!!", b"..", b"::", b"=@", b"\x82\x82")  # The last is a byte of the ideographic full stop.


def _keys(words: str) -> np.ndarray:
    """What ``_key`` gives for each word."""
    return np.array([int.from_bytes(bytes(byte | 32 for byte in word.encode()[-7:])) for word in words.split()])


# The fields of RFC 5322 and RFC 5536, and as mail programs translate them. A header starts with one of the first.
_OPENERS = _keys("from url von de da van från fra od от return-path received path message-id mime-version content-type")
_FIELDS = _keys(
    "to cc bcc date sent sender references precedence importance priority status organization organisation lines "
    "newsgroups distribution expires approved originator supersedes xref an datum gesendet à envoyé para fecha enviado "
    "a data inviato aan verzonden кому дата отправлено"
)
_WRITERS = _keys("from von de organization reply-to")
_SUBJECTS = _keys("subject betreff objet asunto oggetto assunto onderwerp тема keywords summary")
_WROTE = _keys("writes wrote schrieb écrit escribió scritto escreveu schreef skrev")
_DOMAINS = _keys("com org net edu gov")
_WWW = int(_keys("www")[0])
_IN_NAME = np.array([byte > 127 or chr(byte).isalnum() or byte in b"-._" for byte in range(256)])
_IN_ADDRESS = np.array([32 < byte < 127 and byte not in b'"<>()[],' for byte in range(256)])


@helper(forceinline=True)
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@helper(forceinline=True)
def _is_plain(byte: int) -> bool:
    return _is_letter(byte) or 48 <= byte <= 57


@helper
def _key(text: Pointer, start: int, stop: int) -> int:
    """A word's last seven bytes, in lower case."""
    key = 0
    for at in range(max(start, stop - 7), stop):
        key = key << 8 | text[at] | 32
    return key


@helper(_nrt=False)
def _is_among(key: int, keys: np.ndarray) -> bool:
    found = False
    for known in keys:
        found |= known == key
    return found


@helper(forceinline=True)
def fill(text: Pointer, start: int, stop: int, byte: int) -> None:
    for at in range(start, stop):
        text[at] = byte


@helper
def _line_end(text: Pointer, at: int, end: int) -> int:
    while at < end and not _line_ends(address(text) + at):
        at += 64
    return min(at + trailing_zeros(_line_ends(address(text) + at)), end) if at < end else end


@helper
def _name_end(text: Pointer, start: int, stop: int) -> int:
    """Where the name ends in a line such as ``Name: value``, or else ``start``."""
    at = start
    while at < min(stop, start + _LONGEST_NAME) and _IN_NAME[text[at]]:
        at += 1
    colon = at + (text[at] == _SPACE)
    return at if colon < stop and text[colon] == _COLON and text[min(colon + 1, stop - 1)] != _SLASH else start


@helper(_nrt=False)
def _blank_header(text: Pointer, start: int, end: int) -> int:
    """Blank a mail header that starts here, but for its subject, writer and unknown fields. Returns its end."""
    name_end = _name_end(text, start, end)
    is_mbox = start + 5 < end and text[start] == ord("F") and text[start + 4] == _SPACE
    if not (name_end > start or is_mbox) or not _is_among(
        _key(text, start, max(name_end, start + 4 * is_mbox)), _OPENERS
    ):
        return start
    following = _line_end(text, start, end) + 1
    if following >= end or (_name_end(text, following, end) == following and (is_mbox or text[following] > _SPACE)):
        return start
    at, is_dropped = start, True
    while at < end:
        stop, name_end = _line_end(text, at, end), _name_end(text, at, end)
        if name_end > at:
            key = _key(text, at, name_end)
            is_dropped = _is_among(key, _OPENERS) or _is_among(key, _FIELDS)
            for place in range(at, name_end):
                is_dropped |= text[place] == _DASH
            if _is_among(key, _SUBJECTS):
                fill(text, at, name_end + 1, _NEWLINE)
            elif _is_among(key, _WRITERS):
                is_dropped = False
                fill(text, at, name_end + 1, _WRITER_FIELD)
        elif at > start and (text[at] > _SPACE or stop - at < 2):
            break
        if is_dropped:
            fill(text, at, stop, _NEWLINE)
        at = stop + 1
    return at


@helper
def _is_encoded(text: Pointer, start: int, stop: int) -> bool:
    """Whether a line is of base64 or the like: as long as mail wraps it, all ASCII, and without a space."""
    if not _ENCODED <= stop - start <= _ENCODED + 20:
        return False
    letters = 0
    while start < stop and _SPACE < text[start] < 127:
        start, letters = start + 1, letters + (65 <= text[start] <= 90)
    return start == stop and letters >= 10


@helper(_nrt=False)
def _is_divider(text: Pointer, start: int, stop: int, end: int) -> bool:
    """Whether a line is one such as ``--- Original Message ---``: between dashes, and above a header."""
    if not (stop - start > 4 and text[start] == text[start + 1] == text[stop - 1] == text[stop - 2] == _DASH):
        return False
    while stop < end - 1 and (text[stop] <= _SPACE or text[stop] == _QUOTE):
        stop += 1
    return _name_end(text, stop, _line_end(text, stop, end)) > stop


@helper(_nrt=False)
def _is_attribution(text: Pointer, start: int, stop: int, end: int) -> bool:
    """Whether a line that ends in a colon says who wrote what follows."""
    following = stop
    while following < end - 1 and text[following] <= _SPACE:
        following += 1
    stop -= 1 + (text[max(stop - 2, start)] == _SPACE)
    word, has_address, has_digit = start, False, False
    for at in range(start, stop):
        word = at + 1 if text[at] == _SPACE else word
        has_address |= text[at] == _AT
        has_digit |= 48 <= text[at] <= 57
    return has_address or _is_among(_key(text, word, stop), _WROTE) or (has_digit and text[following] == _QUOTE)


@helper(_nrt=False)
def _is_in_address(text: Pointer, at: int, start: int, stop: int) -> bool:
    """Whether a mark is the @ of an e-mail address, the colon or a dot of a web address, or an attribute's =."""
    if at == start or at + 2 >= stop or not _is_plain(text[at - 1]):
        return False
    if text[at] == _EQUALS:
        return at > start + 2 and _is_letter(text[at - 2]) and _is_letter(text[at - 3]) and _SPACE < text[at + 1] < 65
    if text[at] == _COLON:
        return text[at + 1] == _SLASH and text[at + 2] > _SPACE
    if text[at] != _DOT or not _is_plain(text[at + 1]):
        return text[at] == _AT and _is_plain(text[at + 1])
    is_last = at + 4 == stop or (at + 4 < stop and not _is_plain(text[at + 4]))
    return _key(text, max(at - 3, start), at) == _WWW or (is_last and _is_among(_key(text, at + 1, at + 4), _DOMAINS))


@helper(_nrt=False)
def _split_line(text: Pointer, start: int, stop: int, kind: int, segments: Pointer, count: int) -> int:
    """Blank a line's addresses, and add its segments."""
    first, line = count, start
    for block in range(line, stop, 64):
        marks = _marks(address(text) + block)
        while marks and block + trailing_zeros(marks) < stop - 1:
            at = block + trailing_zeros(marks)
            marks &= marks - 1
            if text[at] == 0x82:
                ends = at > start + 1 and text[at - 1] == 0x80 and text[at - 2] == 0xE3
            else:
                ends = text[at + 1] == _SPACE and (text[at] < _COLON or text[at] == _QUESTION) and at > start + 2
            if ends:
                segments[3 * count], segments[3 * count + 1], segments[3 * count + 2] = start, at + 1, kind
                count, start, kind = count + 1, at + 1, kind & ~CONTINUES
                while text[start] <= _SPACE and text[start] != GAP and start < stop:
                    start += 1
            elif _is_in_address(text, at, start, stop):
                left = right = at
                while left > start and _IN_ADDRESS[text[left - 1]]:
                    left -= 1
                while right < stop and _IN_ADDRESS[text[right]]:
                    right += 1
                left -= left > start and text[left - 1] == ord("<")
                fill(text, left, right - (text[right - 1] == _DOT), GAP)
    segments[3 * count], segments[3 * count + 1] = start, stop
    segments[3 * count + 2] = kind | WHOLE_LINE * (count == first)
    return count + 1


@helper
def _split_words(text: Pointer, at: int, stop: int, segments: Pointer, count: int) -> int:
    while at < stop:
        start = at
        while at < stop and (_is_plain(text[at]) or text[at] > 127):
            at += 1
        if at > start:
            segments[3 * count], segments[3 * count + 1], segments[3 * count + 2] = start, at, WRITER
            count += 1
        if at < stop:
            text[at] = _NEWLINE
        at += 1
    return count


@helper(_nrt=False)
def _split_text(text: Pointer, at: int, end: int, segments: Pointer, count: int) -> int:
    state, is_open, lines, sign_off, header_end = 0, False, 0, -1, at
    while at < end:
        if at >= header_end:
            header_end = _blank_header(text, at, end)
            # A header after some text, with its subject last, starts the message that is answered or passed on.
            if header_end > at and lines and text[header_end - 2] != _NEWLINE:
                state = QUOTED
        start, stop, kind = at, _line_end(text, at, end), state | WRITER * (text[at] == _WRITER_FIELD)
        while start < stop and (text[start] <= _SPACE or text[start] == _QUOTE or text[start] == _BAR):
            kind |= QUOTED * (text[start] == _QUOTE)
            start += 1
        at, was_open, is_open = stop + 1, is_open, False
        if start == stop:
            while at < end and text[at] == _NEWLINE:
                at += 1
            continue
        while text[stop - 1] <= _SPACE:
            stop -= 1
        last, length = text[stop - 1], stop - start
        if _is_encoded(text, start, stop) or _is_divider(text, start, stop, end):
            fill(text, start, stop, _NEWLINE)
            continue
        introduces = last == _COLON and length < _LONGEST_ATTRIBUTION and at < end
        if kind & WRITER or (introduces and _is_attribution(text, start, stop, end)):
            count = _split_words(text, start, stop, segments, count)
            continue
        if length == 2 and text[start] == _DASH and last == _DASH and end - stop < _LONGEST_SIGNATURE:
            state |= WRITER * (lines > 0 and not kind & QUOTED)
        elif last == _COMMA and length < _SIGN_OFF and end - stop < _LONGEST_NAME_BLOCK and lines and not was_open:
            sign_off = count
        elif length > 2 * _SIGN_OFF or (length > _SIGN_OFF and last in (_DOT, _QUESTION)):
            sign_off = -1
        count = _split_line(
            text, start, stop, kind | CONTINUES * (was_open and 97 <= text[start] <= 122), segments, count
        )
        is_open, lines = _is_plain(last) or last == _COMMA, lines + (start >= header_end)
    for segment in range(count if sign_off < 0 else sign_off, count):
        segments[3 * segment + 2] |= SIGN_OFF
    return count


@kernel
def split_messages(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Blank, in place, the headers, addresses and encoded lines of some texts.

    Returns the start, the stop and the kind of each segment of the rest, and each text's first segment.
    """
    segments = np.empty(((offsets[-1] - offsets[0]) // 2 + len(offsets), 3), np.int64)
    firsts = np.zeros(len(offsets), np.int64)
    for number in range(len(offsets) - 1):
        firsts[number + 1] = _split_text(
            pointer(data, np.uint8), offsets[number], offsets[number + 1], pointer(segments, np.int64), firsts[number]
        )
    return segments[: firsts[-1]], firsts
