"""Splits text as models read it: as the tokenizer does, but with emoticons, and with unspaced text in real words."""

from functools import partial

import numpy as np

from textlode.analysis.lines import from_lines, to_lines
from textlode.analysis.marks import UNSPACED, MarkFinder, mark_finder
from textlode.analysis.stream import Words, plain_words
from textlode.analysis.tokenizer import word_spans
from textlode.analysis.unspaced import break_runs
from textlode.core.threads import Task, thread_count
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, copy_bytes, int64, pointer
from textlode.kernels.strings import PADDING, Strings, StringTable

_BYTES_FOR_A_THREAD = 1 << 17


def number_whole_words(texts: Strings, punctuation: bool = False) -> Words:
    """Every token's number, where each text's tokens start, and the words in order of first appearance.

    Texts are cut, with no copy, around each mark and each run of unspaced text. The tokenizer splits what lies between.
    """
    finder = mark_finder(punctuation)
    spans, unspaced = finder.find(texts)
    if not len(spans):
        return plain_words(texts)
    cuts, firsts = _cut(texts.offsets, spans)
    tokens = Task(partial(plain_words, Strings(texts.data, cuts)))
    if unspaced and np.ptp(texts.offsets) > _BYTES_FOR_A_THREAD and thread_count() > 1:
        tokens.start()  # beside ICU, which holds the GIL
    found, whole = _whole_words(texts, finder, spans, unspaced)
    numbers, starts, plain = tokens.result()
    words = (plain.data, plain.offsets), (whole.data, whole.offsets)
    numbers, starts, data, offsets = _splice(numbers, starts, cuts, firsts, found, *words)
    return numbers, starts, Strings(data, offsets)


def whole_word_spans(text: str) -> list[list[int]]:
    """The start and stop, in characters, of each token that ``number_whole_words`` gives for one text."""
    encoded = Strings.of([text])
    characters = np.append(0, np.cumsum(encoded.data & 0xC0 != 0x80))
    finder, spans, start = mark_finder(False), [], 0
    found = _whole_words(encoded, finder, *finder.find(encoded))[0]
    for first, stop in [*characters[found[:, :2]].tolist(), [len(text), len(text)]]:
        spans += [*(word_spans(text[start:first]) + start).tolist(), [first, stop]]
        start = stop
    return spans[:-1]


def _whole_words(texts: Strings, finder: MarkFinder, spans: np.ndarray, unspaced: int) -> tuple[np.ndarray, Strings]:
    """The first byte, the end and the word's number of each mark and each word of unspaced text, and the words."""
    if not unspaced:
        return spans, finder.words
    runs = spans[spans[:, 2] == UNSPACED]
    run_texts = Strings(texts.data, runs[:, :2].ravel()).take(np.arange(0, 2 * len(runs), 2))
    words, table = from_lines("\n".join([*break_runs(to_lines(run_texts)), ""])), StringTable(finder.words)
    shifts = (runs[:, 0] - run_texts.offsets[:-1])[np.searchsorted(run_texts.offsets, words.offsets[:-1], "right") - 1]
    found = np.column_stack([words.offsets[:-1] + shifts, words.offsets[1:] + shifts, table.add(words)])
    spans = np.concatenate([spans[spans[:, 2] != UNSPACED], found])
    return spans[np.argsort(spans[:, 0], kind="stable")], table.strings


@kernel
def _cut(offsets: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of the pieces, and each text's first piece. Its second, fourth and so on are spans."""
    cuts, firsts = np.empty(len(offsets) + 2 * len(spans), np.int64), np.empty(len(offsets), np.int64)
    span = 0
    for text in range(len(offsets)):
        while span < len(spans) and spans[span, 0] < offsets[text]:
            cuts[text + 2 * span], cuts[text + 2 * span + 1] = spans[span, 0], spans[span, 1]
            span += 1
        firsts[text] = text + 2 * span
        cuts[firsts[text]] = offsets[text]
    return cuts, firsts


@kernel
def _splice(
    numbers: np.ndarray,
    starts: np.ndarray,
    cuts: np.ndarray,
    firsts: np.ndarray,
    spans: np.ndarray,
    plain: tuple[np.ndarray, np.ndarray],
    whole: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Put the spans' words in place of the tokens of the pieces that hold them, and number the words again."""
    plain_words, words = len(plain[1]) - 1, len(plain[1]) + len(whole[1]) - 2
    tokens, text_starts = np.empty(len(numbers) + len(spans), np.int32), np.zeros(len(firsts), np.int64)
    renumbered, order = np.zeros(words, np.int32), np.empty(words, np.int32)  # each word's new number, plus one
    old, new, new_of_old = pointer(numbers, np.int32), pointer(tokens, np.int32), pointer(renumbered, np.int32)
    size = span = count = 0
    for text in range(len(firsts) - 1):
        for piece in range(firsts[text], firsts[text + 1]):
            is_span, first = (piece - firsts[text]) & 1, span
            while is_span and span < len(spans) and spans[span, 0] < cuts[piece + 1]:
                span += 1
            for token in range(first if is_span else starts[piece], span if is_span else starts[piece + 1]):
                word = plain_words + spans[token, 2] if is_span else int64(old[token])
                if not new_of_old[word]:
                    order[count] = word
                    count += 1
                    new_of_old[word] = count
                new[size] = new_of_old[word] - 1
                size += 1
        text_starts[text + 1] = size
    data, offsets = np.zeros(plain[1][-1] + whole[1][-1] + PADDING, np.uint8), np.zeros(count + 1, np.int64)
    for word in order[:count]:
        is_plain, number = word < plain_words, renumbered[word]
        ends = pointer(plain[1], np.int64) if is_plain else pointer(address(whole[1]) - 8 * plain_words, np.int64)
        source, length = address(plain[0]) if is_plain else address(whole[0]), ends[word + 1] - ends[word]
        copy_bytes(address(data) + offsets[number - 1], source + ends[word], length)
        offsets[number] = offsets[number - 1] + length
    return tokens[:size], text_starts, data, offsets
