"""Where a text's words and sentences start, for cutting it into passages."""

import numpy as np

from textlode.kernels.jit import helper, kernel

_SPACE, _UNSPACED, _STOP, _CLOSER, _WIDE_STOP, _WIDE_CLOSER, _WIDE_COMMA, _MARK = (1 << bit for bit in range(8))
_LONGEST_WORD = 200
_DOT, _NEWLINE, _CAPITAL_A, _CAPITAL_Z, _SMALL_A, _SMALL_Z = b".\nAZaz"
_ABBREVIATIONS = np.array(
    [int.from_bytes(word) for word in b"Mr Mrs Ms Dr Prof St Fig Figs No vs cf al e.g i.e".split()]
)


def _kinds() -> np.ndarray:
    """Each character's bits. The last entry stands for all above it."""
    kinds = np.zeros(1 << 16, np.uint8)
    for first, last in ((0x0E00, 0x0EFF), (0x3040, 0x30FF), (0x3400, 0x9FFF)):
        kinds[first : last + 1] = _UNSPACED
    members = {
        _SPACE: filter(str.isspace, map(chr, range(0x3001))),
        _STOP: ".!?…",
        _CLOSER: "\"'”’)]",
        _WIDE_STOP: "。！？।؟",
        _WIDE_CLOSER: "」』）",
        _WIDE_COMMA: "。！？、，」』）",  # These stay with the characters before them.
        _MARK: (letter for letter in map(chr, range(0x3040)) if not (letter.isalnum() or letter == "_")),
    }
    for kind, letters in members.items():
        kinds[list(map(ord, letters))] |= kind
    return kinds


_KINDS = _kinds()


def find_sentences(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Each word's start and end, and the numbers of the words that follow a sentence's end, the last one's too.

    Words part at spaces. In scripts that are written without them, two characters count as a word.
    """
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    return _find_sentences(letters, _KINDS, _ABBREVIATIONS)


@kernel
def _find_sentences(text: np.ndarray, kinds: np.ndarray, abbreviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    words, starts = np.empty((len(text), 2), np.int32), np.empty(len(text), np.int32)
    count, sentences, at = 0, 0, _skip(text, kinds, 0, _SPACE)
    while at < len(text):
        start, end = at, at + 1
        if _kind(text, kinds, start) & _UNSPACED:
            end = _skip(text, kinds, end + (_kind(text, kinds, end) & _UNSPACED > 0), _WIDE_COMMA)
        else:
            while end < min(start + _LONGEST_WORD, len(text)) and not _kind(text, kinds, end) & (_SPACE | _UNSPACED):
                end += 1
        at = _skip(text, kinds, end, _SPACE)
        words[count, 0], words[count, 1], count = start, end, count + 1
        if at == len(text) or (
            _may_end(text, kinds, start, end, at) and not _is_abbreviation(text, kinds, start, end, abbreviations)
        ):
            starts[sentences], sentences = count, sentences + 1
    return words[:count], starts[:sentences]


@helper(forceinline=True, _nrt=False)
def _kind(text: np.ndarray, kinds: np.ndarray, at: int) -> int:
    return kinds[min(text[at], len(kinds) - 1)] if at < len(text) else 0


@helper(forceinline=True, _nrt=False)
def _skip(text: np.ndarray, kinds: np.ndarray, at: int, kind: int) -> int:
    while _kind(text, kinds, at) & kind:
        at += 1
    return at


@helper(forceinline=True, _nrt=False)
def _ends_with(text: np.ndarray, kinds: np.ndarray, start: int, end: int, stop: int, closer: int) -> bool:
    while end - 1 > start and _kind(text, kinds, end - 1) & closer:
        end -= 1
    return _kind(text, kinds, end - 1) & stop > 0


@helper(forceinline=True, _nrt=False)
def _may_end(text: np.ndarray, kinds: np.ndarray, start: int, end: int, following: int) -> bool:
    """Whether a word has a full stop and no small letter follows it, or a blank line does."""
    if following > end and _ends_with(text, kinds, start, end, _STOP, _CLOSER):  # noqa: SIM102
        if not _SMALL_A <= text[following] <= _SMALL_Z:
            return True
    lines = 0
    for at in range(end, following):
        lines += text[at] == _NEWLINE
    return lines > 1 or _ends_with(text, kinds, start, end, _WIDE_STOP, _WIDE_CLOSER)


@helper(_nrt=False)
def _is_abbreviation(text: np.ndarray, kinds: np.ndarray, start: int, end: int, abbreviations: np.ndarray) -> bool:
    """A common one, or initials such as U.S.A., perhaps after a bracket."""
    start += _kind(text, kinds, start) & _MARK > 0
    if end - start < 2 or text[end - 1] != _DOT:
        return False
    key, initials = 0, True
    for at in range(start, end - 1):
        initials &= text[at] == _DOT if (at - start) % 2 else _CAPITAL_A <= text[at] <= _CAPITAL_Z
        key = min(key << 8 | min(text[at], 255), 1 << 40)
    for known in abbreviations:
        if key == known:
            return True
    return initials and (end - start) % 2 == 0
