"""One pass over a page's markup that writes out its text, links, headings, table headers, title and base.

It follows the HTML standard's tokeniser, and builds no tree. Where a browser would lose the rest of a page to a
comment, a title or a quotation mark that is never closed, it reads on. Time is linear in the page.
"""

import numpy as np

from textlode.documents.html import marks
from textlode.documents.html import names as tags
from textlode.documents.html.names import extend, key_of, look_up
from textlode.kernels.jit import helper, kernel

_LT, _GT, _SLASH, _BANG, _QUESTION, _DASH, _EQUALS, _QUOTE, _APOSTROPHE = b"<>/!?-=\"'"
_AMP, _HASH, _SEMICOLON, _BLANK, _TAB, _NEWLINE, _RETURN, _ZERO, _NINE, _A, _X, _Z = b"&#; \t\n\r09axz"
_LOWER = 32  # the bit that makes a letter lower case
_DISPLAY = tuple(b"display:")
_I, _H1, _LINK, _CLASS = b"i"[0], key_of("<h1"), key_of("<a"), key_of(" class")
_FLOWING, _KEEPING_SPACE, _IN_ADDRESS = range(3)
_LONGEST_NAME, _NO_DIGIT = 33, 36
_REPLACEMENT = 0xFFFD


def scan(page: bytes) -> list[str]:
    """The parts of a page in UTF-8, numbered as in ``names``. Their text has the control characters of ``marks``.

    Links, headings and headers take a line each. A link is its address, a tab and its text. A heading is its level
    and its anchor.
    """
    # No part outgrows its markup by more than a fifth, which "&nGt;" does. Rows cost nothing until they are written.
    parts = np.empty((tags.TEXT + 1, len(page) * 5 // 4 + 8), np.uint8)
    ends, starts = np.zeros((2, len(parts)), np.int64)
    values = np.zeros((tags.STYLE + 1, 2), np.int64)
    _scan(np.frombuffer(page, np.uint8), tags.name_table(), parts, ends, starts, values)
    return [str(part[:end].data, "utf-8") for part, end in zip(parts, ends.tolist(), strict=True)]


@kernel(_nrt=False)  # It allocates nothing, so its helpers need not count references.
def _scan(
    page: np.ndarray, names: np.ndarray, parts: np.ndarray, ends: np.ndarray, starts: np.ndarray, values: np.ndarray
) -> None:
    """``opened`` has a bit for each open element, and ``starts`` says where its text began. ``gap`` is still owed.

    ``anchor`` is where the id that leads to the next heading stands in the page, and ``anchored`` where it does in
    the text. ``menu`` and ``styled`` are the keys of the open menu and of an element that its style sets apart.
    """
    at = end = gap = opened = preformatted = 0
    anchor = anchor_stop = anchored = level = menu = menu_depth = styled = link = link_stop = 0
    touching = -1  # where the text stood when an element that is ``APART`` last closed
    size, text, has_title, comments_close = len(page), parts[tags.TEXT], False, True
    while at < size:
        closing = _byte(page, at + 1) == _SLASH
        first = _byte(page, at + 1 + closing)
        if page[at] != _LT or not (closing or _is_letter(first) or first == _BANG or first == _QUESTION):  # noqa: SIM109
            stop = _find(page, at + 1, _LT)
            end, gap = _write(page, at, stop, text, end, gap, _KEEPING_SPACE if preformatted else _FLOWING, names)
            at = stop
            continue
        if not _is_letter(first):
            stop = _find(page, at + 2, _GT)
            if comments_close and first == _BANG and _byte(page, at + 2) == _byte(page, at + 3) == _DASH:
                last = _comment_end(page, stop)
                comments_close = last < size
                stop = last if comments_close else stop  # Old browsers ended it at the next ">".
            at = stop + 1
            continue
        start = at + 1 + closing
        key, at = _name(page, start, _LT)
        tag = look_up(names, key)
        if not tag and _find(page[:at], start, _DASH) < at:  # Custom elements are nearly all boxes.
            tag = tags.SPACE
        at, has = (at + 1, 0) if _byte(page, at) == _GT else _attributes(page, at, names, values)
        if not (tag or has) and key != menu and key != styled:
            continue

        if opened & tag >> tags.CLOSES & 1 << tags.HEADING:
            end = _end_heading(page, level, anchor, anchor_stop, parts, ends, end, names)
            anchor = anchor_stop = 0
        opened = _close(opened, tag >> tags.CLOSES, parts, ends, starts, end)
        in_heading = opened >> tags.HEADING & 1
        start, stop = _span(has, tags.NAME if key == _LINK and not has >> tags.ID & 1 else tags.ID, values)
        if start < stop and not (in_heading and anchor) and not tag & tags.NO_PLACE:
            anchor, anchor_stop, anchored = start, stop, end
        if key == menu:
            menu_depth += 1 - 2 * closing
            if not menu_depth:
                menu, end = 0, _mark(text, end, marks.MENU_END)
        elif not (menu or closing) and (tag | _meaning(page, has, tags.ROLE, values, names)) & tags.IS_MENU:
            menu, menu_depth, end = key, 1, _mark(text, end, marks.MENU_START)
        if (closing and key == styled) or (has >> tags.STYLE & 1 and _is_box(page, values[tags.STYLE])):
            styled, gap = 0 if closing else key, max(gap, tags.SPACE)
        if not tag:
            continue

        gap = max(gap, tag & tags.GAP)
        end = _mark(text, end, tag >> (tags.CLOSING_MARK if closing else tags.OPENING_MARK) & tags.MARK)
        if tag & tags.BREAK:
            gap = tags.LINE if gap < tags.LINE else tags.PARAGRAPH
        elif tag & tags.PREFORMATTED:
            preformatted = max(preformatted + 1 - 2 * closing, 0)
        if closing:
            touching = end if tag & tags.APART else touching
            continue
        address, address_stop = _span(has, tags.HREF if has >> tags.HREF & 1 else tags.SRC, values)
        if tag & tags.APART:
            # Editors split one link into several, where the style of its letters changes.
            if touching == end and not (address and _are_equal(page[address:address_stop], page[link:link_stop])):
                gap = max(gap, tags.SPACE)
            link, link_stop = address, address_stop
        if tag >> tags.OPENS + tags.HEADING & 1:
            anchor = anchor if anchored == end else 0
            level, end = key - _H1 + 1, _mark(text, end, marks.HEADING_START)
        for part in range(tags.HEADER + 1):
            if tag >> tags.OPENS + part & 1 and (
                part != tags.LINK or _write_address(page, address, address_stop, parts, ends, part, names)
            ):
                opened, starts[part] = opened | 1 << part, end
        if tag & (tags.PICTURE | tags.LABELLED):
            shows_value = tag & tags.IS_INPUT and not _meaning(page, has, tags.TYPE, values, names) & tags.UNSEEN
            for attribute in (tags.ALT, tags.VALUE):
                start, stop = _span(has, attribute, values)
                if start < stop and (attribute == tags.ALT or shows_value):
                    end, gap = _write(page, start, stop, text, end, max(gap, tags.SPACE), _FLOWING, names)
                    gap = max(gap, tags.SPACE)
        if tag & tags.EMPTY:
            opened = _close(opened, 1 << tags.LINK, parts, ends, starts, end)
        elif tag & tags.IS_BASE and not ends[tags.BASE]:
            _write_address(page, address, address_stop, parts, ends, tags.BASE, names)
        elif tag & (tags.UNSEEN | tags.LITERAL) and page[at - 2] != _SLASH:
            stop = _end_tag(page, at, key)
            if tag & tags.LITERAL:
                end, gap = _write(page, at, stop, text, end, gap, _KEEPING_SPACE, names)
            at = stop
        elif tag & tags.IS_TITLE and not has_title:
            stop = _end_tag(page, at, key)
            stop = stop if stop < size else _find(page, at, _LT)
            ends[tags.TITLE] = _write(page, at, stop, parts[tags.TITLE], 0, 0, _FLOWING, names)[0]
            at = stop
        has_title |= tag & (tags.IS_TITLE | tags.IS_SVG) != 0  # A drawing's title is not the page's.
    _close(opened, opened, parts, ends, starts, end)
    if opened >> tags.HEADING & 1:
        end = _end_heading(page, level, anchor, anchor_stop, parts, ends, end, names)
    ends[tags.TEXT] = end


@helper(forceinline=True)
def _mark(text: np.ndarray, end: int, mark: int) -> int:
    """Append a mark, unless it is 0, and return the text's end."""
    text[np.uint64(end)] = mark
    return end + (mark > 0)


@helper
def _end_heading(
    page: np.ndarray, level: int, at: int, stop: int, parts: np.ndarray, ends: np.ndarray, end: int, names: np.ndarray
) -> int:
    """Append a heading's level and the anchor that stands in the page from ``at``. Returns the text's end."""
    line = parts[tags.HEADING, ends[tags.HEADING] :]
    line[0] = _ZERO + level
    length = _write(page, at, stop if at else 0, line, 1, 0, _IN_ADDRESS, names)[0]
    line[length] = _NEWLINE
    ends[tags.HEADING] += length + 1
    return _mark(parts[tags.TEXT], end, marks.HEADING_END)


@helper(forceinline=True)
def _span(has: int, attribute: int, values: np.ndarray) -> tuple[int, int]:
    return (values[attribute, 0], values[attribute, 1]) if has >> attribute & 1 else (0, 0)


@helper(forceinline=True)
def _meaning(page: np.ndarray, has: int, attribute: int, values: np.ndarray, names: np.ndarray) -> int:
    """That of an attribute's value, or 0."""
    if not has >> attribute & 1:
        return 0
    return look_up(names, _name(page[: values[attribute, 1]], values[attribute, 0], _EQUALS)[0])


@helper
def _are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    same = len(one) == len(other)
    for at in range(len(one) * same):
        same &= one[at] == other[at]
    return same


@helper
def _is_box(page: np.ndarray, span: np.ndarray) -> bool:
    """Whether a style has a ``display`` other than ``inline``. What is not displayed is no part of a word either."""
    style, matched = page[span[0] : span[1]], 0
    for at in range(len(style)):
        matched = matched + 1 if style[at] | _LOWER == _DISPLAY[matched] else 0
        if matched == len(_DISPLAY):
            start = _skip_space(style, at + 1)
            return _byte(style, start) | _LOWER != _I or _byte(style, start + len("inline")) == _DASH
    return False


@helper(forceinline=True)
def _byte(page: np.ndarray, at: int) -> int:
    return page[np.uint64(at)] if at < len(page) else 0


@helper(forceinline=True)
def _is_letter(byte: int) -> bool:
    return _A <= byte | _LOWER <= _Z


@helper(forceinline=True)
def _digit(byte: int) -> int:
    """A digit's or a letter's value in base 36."""
    return byte - _ZERO if _ZERO <= byte <= _NINE else (byte | _LOWER) - _A + 10 if _is_letter(byte) else _NO_DIGIT


@helper(forceinline=True)
def _find(page: np.ndarray, at: int, byte: int) -> int:
    while at < len(page) and page[np.uint64(at)] != byte:
        at += 1
    return at


@helper(forceinline=True)
def _skip_space(page: np.ndarray, at: int) -> int:
    while at < len(page) and page[np.uint64(at)] <= _BLANK:
        at += 1
    return at


@helper
def _comment_end(page: np.ndarray, at: int) -> int:
    """The ">" of the first "-->" or "--!>", given a comment's first ">"."""
    while at < len(page):
        last = at - 1 - (page[at - 1] == _BANG)
        if page[last] == page[last - 1] == _DASH:
            break
        at = _find(page, at + 1, _GT)
    return at


@helper(forceinline=True)
def _name(page: np.ndarray, at: int, key: int) -> tuple[int, int]:
    """The key of a tag's or an attribute's name in lower case, and its end."""
    while True:
        byte = _byte(page, at)
        if byte <= _BLANK or byte == _GT or byte == _SLASH or byte == _EQUALS:  # noqa: SIM109
            return key, at
        key, at = extend(key, byte | _LOWER), at + 1


@helper
def _end_tag(page: np.ndarray, at: int, key: int) -> int:
    """Where the end tag with this key starts, or the page's end."""
    at = _find(page, at, _LT)
    while at < len(page) and not (
        _byte(page, at + 1) == _SLASH and _name(page[: at + _LONGEST_NAME], at + 2, _LT)[0] == key
    ):
        at = _find(page, at + 1, _LT)
    return at


@helper
def _attributes(page: np.ndarray, at: int, names: np.ndarray, values: np.ndarray) -> tuple[int, int]:
    """The end of a tag, and a bit for each attribute that it has. ``values`` gets where those start and stop."""
    has = 0
    while at < len(page) and page[at] != _GT:
        key, stop = _name(page, at, _BLANK)
        at = _skip_space(page, max(stop, at + 1))
        if key == _BLANK or _byte(page, at) != _EQUALS:
            continue
        start = stop = _skip_space(page, at + 1)
        quote = _byte(page, start)
        if quote == _QUOTE or quote == _APOSTROPHE:  # noqa: SIM109
            start, stop = start + 1, _find(page, start + 1, quote)
            at, after = stop + 1, _byte(page, stop + 1)
            if stop == len(page) or page[stop - 1] == _EQUALS or (after > _BLANK and after != _GT and after != _SLASH):
                at = stop = _find(page[:stop], start, _GT)  # That mark may open another value, past the tag's end.
                at += _byte(page, at) == quote
        else:
            while _byte(page, stop) > _BLANK and page[stop] != _GT:
                stop += 1
            at = stop
        attribute = 0 if key == _CLASS else look_up(names, key)  # Most attributes are that one.
        if 0 < attribute <= tags.STYLE and not has >> attribute & 1:
            values[attribute, 0], values[attribute, 1] = start, stop
            has |= 1 << attribute
    return min(at + 1, len(page)), has


@helper
def _write(
    page: np.ndarray, at: int, stop: int, out: np.ndarray, end: int, gap: int, manner: int, names: np.ndarray
) -> tuple[int, int]:
    """Append text, after the gap that is owed, with its references decoded. Returns the new end and gap."""
    while at < stop:
        letter = _byte(page, at)
        at += 1
        if letter == _AMP:
            letter, at = _reference(page[:stop], at, manner == _IN_ADDRESS, names)
        if letter <= _BLANK:
            if manner != _KEEPING_SPACE:
                if manner == _FLOWING or letter == _BLANK:  # An address may be broken across lines.
                    gap = max(gap, tags.SPACE)
                continue
            if letter == _RETURN and _byte(page, at) == _NEWLINE:
                continue
            letter = letter if letter == _TAB or letter == _BLANK else _NEWLINE  # noqa: SIM109
        if gap and end:
            out[end] = out[end + 1] = _BLANK if gap == tags.SPACE else _TAB if gap == tags.CELL else _NEWLINE
            end += 1 + (gap == tags.PARAGRAPH)
        gap = 0
        while letter:
            out[np.uint64(end)] = letter & 255
            end, letter = end + 1, letter >> 8
    return end, gap


@helper
def _reference(page: np.ndarray, at: int, needs_semicolon: bool, names: np.ndarray) -> tuple[int, int]:
    """The UTF-8 of what follows an "&", as an integer, and its end. The "&copy" of ``?a=1&copy=2`` is no reference."""
    if _byte(page, at) == _HASH:
        base = 16 if _byte(page, at + 1) | _LOWER == _X else 10
        number, stop = 0, at + 1 + (base == 16)
        if _digit(_byte(page, stop)) >= base:
            return _AMP, at
        while _digit(_byte(page, stop)) < base:
            number, stop = min(base * number + _digit(_byte(page, stop)), 1 << 24), stop + 1
        return _utf8(number, names), stop + (_byte(page, stop) == _SEMICOLON)
    longest, key, stop = (_AMP, at), _AMP, at
    while stop < at + _LONGEST_NAME and _digit(_byte(page, stop)) != _NO_DIGIT:
        key, stop = extend(key, _byte(page, stop)), stop + 1
        if not needs_semicolon and look_up(names, key):
            longest = look_up(names, key), stop
    letter = look_up(names, extend(key, _SEMICOLON))
    return (letter, stop + 1) if letter and _byte(page, stop) == _SEMICOLON else longest


@helper
def _utf8(number: int, names: np.ndarray) -> int:
    if 0 < number < 160:
        return number if number < 128 else look_up(names, number)
    if not number or number > 0x10FFFF or 0xD800 <= number < 0xE000:
        number = _REPLACEMENT
    letter, more = 0, 1 + (number >= 0x800) + (number >= 0x10000)
    for _ in range(more):
        letter, number = (letter | 0x80 | number & 63) << 8, number >> 6
    return letter | (0xFF80 >> more & 255) | number


@helper
def _write_address(
    page: np.ndarray, at: int, stop: int, parts: np.ndarray, ends: np.ndarray, part: int, names: np.ndarray
) -> bool:
    """Append an address without its fragment, and a tab. Returns whether there was any."""
    out = parts[part, ends[part] :]
    end = _find(out[: _write(page, at, stop, out, 0, 0, _IN_ADDRESS, names)[0]], 0, _HASH)
    if end:
        out[end] = _TAB
        ends[part] += end + 1
    return end > 0


@helper
def _close(opened: int, closed: int, parts: np.ndarray, ends: np.ndarray, starts: np.ndarray, end: int) -> int:
    """Copy the text of the links and headers that close here, each as one line. Returns what stays open."""
    for part in (tags.LINK, tags.HEADER):
        if (opened & closed) >> part & 1:
            line, text = parts[part, ends[part] :], parts[tags.TEXT, starts[part] : end]
            for place in range(len(text)):
                line[place] = _BLANK if marks.SMALL_END < text[place] < _BLANK else text[place]
            line[len(text)] = _NEWLINE
            ends[part] += len(text) + 1
    return opened & ~closed
