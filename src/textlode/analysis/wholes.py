"""What an index adds to the word rules, so that any spelling of a thing is found.

A number with groups of thousands (2,750) is one word. A *whole* is one more token, which stands at the position of
its first word and covers several: a word with punctuation inside it (Wi-Fi), an e-mail address or URL, or two
neighbouring characters of a script without spaces.

Joining at index time keeps ``wifi`` a plain term. Trying each split of a word at query time would find "the rapist" for
``therapist``.
"""

from textlode.analysis.characters import (
    AFTER_GAP,
    BEFORE_GAP,
    GAP_FIRST,
    GAP_LAST,
    HOST_BYTE,
    JOINING_BYTE,
    MAILBOX_BYTE,
    PLAIN_BYTE,
    SINGLE,
    URL_BYTE,
    URL_LAST_BYTE,
    character,
    class_at,
)
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, int64

_SPACE, _QUOTE, _STAR, _COMMA, _DOT, _SLASH, _ZERO, _COLON, _AT = map(ord, ' "*,./0:@')
_FIXED_SPACES = (0xA0, 0x2009, 0x202F)
# The middle dot, Hebrew's hyphen and abbreviation mark, Arabic's thousands separator, hyphens and the en dash;
# then what is mistyped for an apostrophe, the minus sign and the full-width hyphen.
_OTHER_JOINERS = (0xB7, 0x5BE, 0x5F4, 0x66C, 0x2010, 0x2011, 0x2012, 0x2013, 0xB4, 0x2018, 0x2212, 0xFF0D)
_WIDE_COMMA = 0xFF0C
_HEBREW_LEAD = 0xD7  # Hebrew abbreviations are typed with a quotation mark inside
_THREE_BYTES = 0xE0  # the least first byte of any script without spaces
_WIDEST_GAP = 24  # bytes of white space inside a pair: lines are wrapped and indented anywhere
_MOST_PARTS, _MOST_BYTES = 10, 36  # nobody types a longer one without its punctuation
_FEWEST_DIGITS = 5  # with fewer, digits alone are a range, a fraction or a time: 2-6 is not 26


@helper(forceinline=True)
def _is_digit(byte: int) -> bool:
    return (int64(byte) >= _ZERO) & (int64(byte) < _ZERO + 10)


@helper
def _digits(text: Pointer, spans: Pointer, word: int) -> int:
    """How many digits a word starts with."""
    at = int64(spans[2 * word])
    while at < spans[2 * word + 1] and _is_digit(text[at]):
        at += 1
    return at - spans[2 * word]


@helper(forceinline=True)
def _starts_number(text: Pointer, spans: Pointer, word: int) -> bool:
    """Whether a word could be the first group of a number's digits."""
    size = spans[2 * word + 1] - spans[2 * word]
    return size <= 3 and text[spans[2 * word]] != _ZERO and _digits(text, spans, word) == size


@helper(forceinline=True)
def _only_character(text: Pointer, spans: Pointer, word: int) -> int:
    """The character between a word and the next, or 0 unless there is just one."""
    start, stop = int64(spans[2 * word + 1]), int64(spans[2 * word + 2])
    code, length = character(text, start, stop)
    return code if start + length == stop and (length > 1 or text[start] < 0x80) else 0


@helper
def _tight_gaps(text: Pointer, tables: Pointer, spans: Pointer, words: int, gaps: Pointer) -> int:
    """List the words that may be part of a whole or a number together with the next."""
    count = 0
    for word in range(words - 1):
        stop, start = int64(spans[2 * word + 1]), int64(spans[2 * word + 2])
        gaps[count] = word
        inside = tables[GAP_FIRST + text[stop]] & tables[GAP_LAST + text[start - 1]]
        count += inside & tables[BEFORE_GAP + text[stop - 1]] & tables[AFTER_GAP + text[start]] != 0
    return count


@helper
def _last_group(text: Pointer, spans: Pointer, words: int, first: int) -> int:
    """The last word of the grouped number that starts with ``first``, or ``first`` if none does."""
    mark, start = _only_character(text, spans, first), int64(spans[2 * first])
    if not ((mark == _COMMA or mark in _FIXED_SPACES) and _starts_number(text, spans, first)):
        return first
    if start > 1 and text[start - 1] in (_COMMA, _DOT) and _is_digit(text[start - 2]):
        return first
    last, digits = first, 3
    while last + 1 < words and _only_character(text, spans, last) == mark and _is_digit(text[spans[2 * last + 2]]):
        if not _is_digit(text[spans[2 * last + 1] - 1]):
            break
        if digits != 3 and (digits != 2 or mark != _COMMA):  # India groups by twos before the last three
            return first
        last += 1
        digits = _digits(text, spans, last)
    return last if digits == 3 else first


@helper
def _fuse_numbers(text: Pointer, spans: Pointer, words: int, gaps: Pointer, count: int) -> int:
    """Make each grouped number one word, and return how many words are left."""
    fused = 0
    for i in range(count):
        first = int64(gaps[i])
        if spans[2 * first] >= 0 and _is_digit(text[spans[2 * first + 2]]):
            last = _last_group(text, spans, words, first)
            spans[2 * first + 1] = spans[2 * last + 1]
            for word in range(first + 1, last + 1):
                spans[2 * word] = -1
            fused += last - first
    kept = 0
    for word in range(words if fused else 0):
        spans[2 * kept], spans[2 * kept + 1] = spans[2 * word], spans[2 * word + 1]
        kept += spans[2 * kept] >= 0
    return words - fused


@helper
def _address_around(text: Pointer, size: int, start: int, stop: int, floor: int, tables: Pointer) -> tuple[int, int]:
    """The e-mail address or URL whose mailbox or scheme ends with the word at ``start:stop``; empty if none."""
    end = stop + 1
    if text[stop] == _AT:
        start = stop
        while start > floor and tables[MAILBOX_BYTE + text[start - 1]]:
            start -= 1
        while start < stop and not tables[URL_LAST_BYTE + text[start]]:
            start += 1
        while end < size and tables[HOST_BYTE + text[end]]:
            end += 1
        while end > stop and not tables[PLAIN_BYTE + text[end - 1]]:
            end -= 1
        dots = 0
        for at in range(stop + 2, end):
            dots += text[at] == _DOT
        return (start, end) if dots and start < stop else (0, 0)
    if stop + 3 >= size or text[stop + 1] != _SLASH or text[stop + 2] != _SLASH:
        return 0, 0
    while end < size and tables[URL_BYTE + text[end]]:
        end += 1
    while end > stop and not tables[URL_LAST_BYTE + text[end - 1]]:
        end -= 1
    return (start, end) if end > stop else (0, 0)


@helper(forceinline=True)
def _is_unspaced_letter(text: Pointer, spans: Pointer, word: int, tables: Pointer) -> bool:
    code = character(text, int64(spans[2 * word]), int64(spans[2 * word + 1]))[0]
    return tables[code] == SINGLE and not (0x2600 <= code < 0x2800 or 0x1F000 <= code < 0x20000)  # not emoji


@helper
def _is_pair(text: Pointer, spans: Pointer, word: int, tables: Pointer) -> bool:
    stop, start = int64(spans[2 * word + 1]), int64(spans[2 * word + 2])
    if start - stop > _WIDEST_GAP:
        return False
    for at in range(stop, start):
        if text[at] > _SPACE:
            return False
    return _is_unspaced_letter(text, spans, word, tables) and _is_unspaced_letter(text, spans, word + 1, tables)


@helper
def _other_digits(text: Pointer, spans: Pointer, word: int) -> int:
    """How many Arabic, Indic or full-width digits a word has, or 0 if it has anything else."""
    at, stop, count = int64(spans[2 * word]), int64(spans[2 * word + 1]), 0
    while at < stop:
        code, length = character(text, at, stop)
        is_indic = 0x900 <= code < 0xE00 and 0x66 <= code & 0x7F < 0x70
        if not (is_indic or 0x660 <= code < 0x66A or 0x6F0 <= code < 0x6FA or 0xFF10 <= code < 0xFF1A):
            return 0
        at, count = at + length, count + 1
    return count


@helper
def _joiner(text: Pointer, spans: Pointer, word: int, tables: Pointer) -> int:
    """The punctuation that joins a word to the next, or 0."""
    stop, start = int64(spans[2 * word + 1]), int64(spans[2 * word + 2])
    mark = _only_character(text, spans, word)
    if start == stop + 2 and text[stop] == _COLON and text[stop + 1] == _COLON:
        mark = _COLON
    if mark == _SPACE:
        return mark if _starts_number(text, spans, word) and _digits(text, spans, word + 1) == 3 else 0
    if mark in (_COMMA, _WIDE_COMMA) and text[start] >= 0x80 and 0 < _other_digits(text, spans, word) <= 3:
        digits = _other_digits(text, spans, word + 1)
        return mark if digits == 3 or (digits == 2 and text[start] == _THREE_BYTES) else 0  # India groups by twos
    if mark == _STAR and (stop - spans[2 * word] > 1 or spans[2 * word + 3] - start > 1):
        return 0  # M*A*S*H is a name, but elsewhere a star multiplies, stresses or parts syllables
    joins = tables[JOINING_BYTE + mark] != 0 if mark < 0x80 else mark in _OTHER_JOINERS
    if not (joins or (mark == _QUOTE and text[start] == _HEBREW_LEAD)):
        return 0
    if class_at(text, int64(spans[2 * word]), stop, tables) == SINGLE:
        return 0
    return 0 if class_at(text, start, int64(spans[2 * word + 3]), tables) == SINGLE else mark


@helper
def _reads_joined(text: Pointer, spans: Pointer, first: int, last: int) -> bool:
    """Whether some joined words mean the same without their punctuation."""
    if last - first >= _MOST_PARTS or spans[2 * last + 1] - spans[2 * first] > _MOST_BYTES:
        return False
    digits = 0
    for word in range(first, last + 1):
        if not _is_digit(text[spans[2 * word]]):
            return True
        digits += _digits(text, spans, word)
    if last == first + 1 and text[spans[2 * first + 1]] in (_DOT, _SPACE):  # thousands, or else a decimal point
        return _starts_number(text, spans, first) and _digits(text, spans, last) == 3
    return digits >= _FEWEST_DIGITS or not _is_digit(text[spans[2 * first + 1] - 1])


@helper(forceinline=True)
def _add(spans: Pointer, words: int, wholes: Pointer, count: int, first: int, last: int) -> int:
    spans[2 * (words + count)], spans[2 * (words + count) + 1] = spans[2 * first], spans[2 * last + 1]
    wholes[2 * count], wholes[2 * count + 1] = first, last + 1 - first
    return count + 1


@helper
def _add_joined(text: Pointer, spans: Pointer, words: int, wholes: Pointer, count: int, first: int, last: int) -> int:
    """Add a chain of joined words and, if its punctuation differs (Node.js-based), each run of one kind."""
    has_one_mark = True
    for word in range(first + 1, last):
        has_one_mark &= text[spans[2 * word + 1]] == text[spans[2 * first + 1]]
    is_path = not has_one_mark and last - first > 2 and not _is_digit(text[spans[2 * last]])
    if not is_path and _reads_joined(text, spans, first, last):
        count = _add(spans, words, wholes, count, first, last)
    start = first
    for word in range(first + 1, 0 if has_one_mark else last + 1):
        if word == last or text[spans[2 * word + 1]] != text[spans[2 * word - 1]]:
            if _reads_joined(text, spans, start, word):
                count = _add(spans, words, wholes, count, start, word)
            start = word
    return count


@helper
def find_wholes(
    text: Pointer, size: int, tables: Pointer, spans: Pointer, words: int, gaps: Pointer, wholes: Pointer
) -> tuple[int, int]:
    """Fuse numbers in the ``spans`` of some words, and append those of the wholes. Returns how many there are of each.

    ``wholes`` gets each one's first word, ascending, and its number of words, which is negative for an address.
    There are no more wholes than words. ``gaps`` is scratch, with a place for each word.
    """
    tight = _tight_gaps(text, tables, spans, words, gaps)
    left = _fuse_numbers(text, spans, words, gaps, tight)
    if left < words:
        words, tight = left, _tight_gaps(text, tables, spans, left, gaps)
    count = floor = done = 0
    for i in range(tight):
        first = last = int64(gaps[i])
        if first < done:
            continue
        stop = int64(spans[2 * first + 1])
        if text[spans[2 * first + 2]] >= _THREE_BYTES and _is_pair(text, spans, first, tables):
            count = _add(spans, words, wholes, count, first, first + 1)
            continue
        start = end = 0
        if text[stop] in (_AT, _COLON):
            start, end = _address_around(text, size, int64(spans[2 * first]), stop, floor, tables)
        elif spans[2 * first + 2] - stop > 1 and text[stop] < 0x80:
            continue
        if start < end:
            while first and spans[2 * first - 1] > start:
                first -= 1
            while last + 1 < words and spans[2 * last + 2] < end:
                last += 1
            while count and wholes[2 * count - 2] >= first:
                count -= 1
            count = _add(spans, words, wholes, count, first, last)
            spans[2 * (words + count) - 2], spans[2 * (words + count) - 1] = start, end
            wholes[2 * count - 1] *= -1
            floor, done = end + 1, last + 1
            continue
        while last + 1 < words and _joiner(text, spans, last, tables):
            last += 1
        if last > first:
            count, done = _add_joined(text, spans, words, wholes, count, first, last), last
    return words, count
