"""Tells the language of texts.

The script narrows the choice, and the words decide among its languages. A text whose words leave doubt is judged again
with the odds that the other texts give, so that a short line joins its source and a list of names adds no language.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from textlode.analysis import evidence
from textlode.analysis.evidence import (
    BIAS_ROW,
    CAPITALISED,
    HAN,
    HANGUL,
    KANA,
    KINDS,
    LATIN,
    NAT,
    SEEN_WORDS,
    SURELY_ENGLISH,
    UNCAPITALISED,
    WIDTH,
)
from textlode.analysis.languages import NAMES
from textlode.core.lazy import once
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, int64, pointer, prefetch, shift_right
from textlode.kernels.strings import Strings

# Each script by its name in Unicode, from ``evidence.LATIN`` on, with its languages. "-" stands for no language.
SCRIPTS = {
    "latin": """- english afrikaans albanian azerbaijani basque catalan croatian czech danish dutch esperanto estonian
        finnish french galician german hungarian icelandic indonesian irish italian latvian lithuanian norwegian polish
        portuguese romanian serbian sesotho slovak slovenian spanish swahili swedish tagalog turkish vietnamese
        welsh""",
    "cyrillic": "russian belarusian bulgarian kazakh macedonian mongolian serbian ukrainian",
    "arabic": "arabic persian urdu",
    "hebrew": "hebrew yiddish",
    "devanagari": "hindi marathi nepali",
    "cjk": "chinese japanese korean",
    "kana": "",
    "hangul": "",
    "ethiopic": "amharic",
    "gurmukhi": "punjabi",
    "myanmar": "burmese",
    "oriya": "odia",
}
_OWN = "armenian bengali georgian greek gujarati kannada khmer lao malayalam sinhala tamil telugu thai tibetan"
SCRIPTS |= {name: name for name in _OWN.split()}
# A lane is a language in one script. A script's lanes start at FIRST_LANES[its number].
LANES = [name for names in SCRIPTS.values() for name in names.split()]
FIRST_LANES = np.cumsum([0] * (LATIN + 1) + [len(names.split()) for names in SCRIPTS.values()])
WEIGHTS_FILE = Path(__file__).with_name("language_weights.npz")

_UNTOLD = -1
_LANGUAGE_OF_LANE = np.array([NAMES.index(name) if name in NAMES else _UNTOLD for name in LANES])
_LANE_COUNT, _SCRIPT_STOP = len(LANES), LATIN + len(SCRIPTS)
_ENGLISH = NAMES.index("english")
_WINDOWS, _WINDOW_BYTES = 16, 128
_WINDOW_ORDER = 0xF0795B3D1E64AC28  # from the last digit: the early ones lie far apart
_PROBABLE, _DECISIVE = 7 * NAT, 14 * NAT  # a lead that speaks for the text's source, and one that no odds overturn
_LOANWORD_LETTERS = 6  # a text as short as résumé may be a word of any language
_TEXTS_A_TASK = 8192
_AHEAD = 4  # texts, whose windows are fetched early


@once
def _model() -> tuple[list[np.ndarray], np.ndarray]:
    """The tables of characters, English words and features, and their addresses."""
    with np.load(WEIGHTS_FILE) as stored:
        codes = np.arange(1 << 16, dtype=np.int32) + stored["lowering"]
        tables = [stored["kinds"].astype(np.int32) << 16 | codes, stored["english"], stored["lanes"].T.copy()]
    return tables, np.array([table.ctypes.data for table in tables])


@helper
def _best_lane(scores: Pointer, letters: Pointer, odds: Pointer, expected: int) -> tuple[int, int]:
    """The likeliest lane of the text's script, and its lead over the next."""
    han, kana, hangul = letters[HAN], letters[KANA], letters[HANGUL]
    first = FIRST_LANES[HAN]
    scores[first], scores[first + 1], scores[first + 2] = han * NAT // 2, 4 * NAT * kana, 4 * NAT * hangul
    # Any language borrows Latin words, so another script needs only a third of the letters.
    script, most = LATIN, max(letters[LATIN] // 2, 1)
    for other in range(LATIN + 1, _SCRIPT_STOP):
        count = 2 * (han + kana + hangul) if other == HAN else letters[other]
        if count > most:
            script, most = other, count
    names = max(letters[CAPITALISED] - 2 * letters[UNCAPITALISED] - 2, 0) * (letters[UNCAPITALISED] < 6)
    if not letters[UNCAPITALISED]:
        names += 2 * min(letters[CAPITALISED], 2) - (letters[CAPITALISED] > 0)
    names += 2 * (letters[LATIN] <= _LOANWORD_LETTERS)
    best, top, second = 0, -(1 << 30), -(1 << 30)
    for lane in range(FIRST_LANES[script], FIRST_LANES[script + 1]):
        language = _LANGUAGE_OF_LANE[lane]
        score = scores[lane] + (0 if language in (expected, _UNTOLD) else odds[language])
        score += 5 * NAT * names * (language == _UNTOLD)
        second = max(second, min(score, top))
        if score > top:
            best, top = lane, score
    return best, top - second


@helper
def _judge(text: Pointer, size: int, tables: Pointer, odds: Pointer, expected: int, memory: Pointer) -> tuple[int, int]:
    """A text's likeliest language by the second model, and its lead."""
    seen, letters = pointer(memory, np.int64), pointer(address(memory) + 8 * SEEN_WORDS, np.int32)
    scores = pointer(address(letters) + 4 * KINDS, np.int32)
    rows = pointer(address(scores) + 4 * _LANE_COUNT, np.int32)
    for i in range(2 * SEEN_WORDS + KINDS + _LANE_COUNT):
        memory[i] = 0
    weights = pointer(tables[2], np.int8)
    for lane in range(WIDTH):
        scores[lane] = weights[WIDTH * BIAS_ROW + lane]
    windows = 1 if size <= _WINDOW_BYTES else 4 if size <= 4 * _WINDOW_BYTES else _WINDOWS
    lane = lead = 0
    for turn in range(windows):
        place = shift_right(_WINDOW_ORDER, 4 * turn) & 15 if windows == _WINDOWS else turn
        start = size * place // windows
        stop = min(size * (place + 1) // windows, start + _WINDOW_BYTES)
        count = evidence.read_window(text, size, start, stop, pointer(tables[0], np.int32), seen, letters, rows)
        for i in range(count):
            evidence.add_row(address(scores), address(weights) + WIDTH * int64(rows[i]))
        if turn == windows - 1 or turn & 3 == 3:
            lane, lead = _best_lane(scores, letters, odds, expected)
            if lead > 3 * _DECISIVE and lane:
                break
    return _LANGUAGE_OF_LANE[lane], lead


@kernel
def _guess(
    source: int,
    offsets: np.ndarray,
    model: np.ndarray,
    odds: np.ndarray,
    hasty: bool,
    found: np.ndarray,
    leads: np.ndarray,
) -> None:
    """Judge the texts whose ``leads`` are not yet decisive.

    ``found`` comes with the language that each is expected to have, if any, and ``odds`` are against the others.
    If ``hasty``, a text that shows little sign of another language is not put to the second model, unless
    another is expected.
    """
    scratch = np.empty(2 * SEEN_WORDS + KINDS + _LANE_COUNT + 3 * _WINDOW_BYTES + 64, np.int32)
    memory, tables, end = pointer(scratch, np.int32), pointer(model, np.int64), source + offsets[-1]
    for i in range(len(found)):
        ahead = min(i + _AHEAD, len(found) - 1)
        if leads[ahead] < _DECISIVE:
            for window in range(5):
                prefetch(source + offsets[ahead] + (offsets[ahead + 1] - offsets[ahead] - 1) * window // 4)
            prefetch(source + offsets[ahead] + 64)
            prefetch(source + offsets[ahead + 1] - 64)
        if leads[i] >= _DECISIVE:
            continue
        text, size = source + offsets[i], offsets[i + 1] - offsets[i]
        english = evidence.english_odds(text, size, end, pointer(tables[1], np.int8), memory)
        if english >= SURELY_ENGLISH or (hasty and english > 0 and found[i] <= _ENGLISH):
            found[i], leads[i] = _ENGLISH, _DECISIVE * (english >= SURELY_ENGLISH)
            continue
        language, lead = _judge(pointer(text, np.uint8), size, tables, pointer(odds, np.int64), int64(found[i]), memory)
        if language != _UNTOLD:
            found[i], leads[i] = language, min(lead, _DECISIVE)
    scratch[0] = 0  # keeps the scratch memory alive to here


def _odds(counts: np.ndarray) -> np.ndarray:
    """The odds against each language where another is expected, given how many texts surely have each."""
    rarity = np.log((counts.max() + 1) / (counts + 0.1))
    trust = min(0.3 + counts.max() / 60, 0.8)  # a handful of texts says little about the next one
    return -np.minimum(NAT * (1.5 + trust * rarity), _DECISIVE).astype(np.int64)


_EVEN_ODDS, _ODDS_ALONE = np.zeros(len(NAMES), np.int64), _odds(np.zeros(len(NAMES)))


def _source_languages(sources: np.ndarray, found: np.ndarray, fallback: int) -> np.ndarray:
    """For each source, its commonest language, if one text in twenty has it."""
    sizes, most = np.bincount(sources), np.zeros(sources.max() + 1, np.int64)
    languages = np.full(len(sizes), fallback, np.int8)
    for language in np.flatnonzero(np.bincount(found + 1)[1:]):
        counts = np.bincount(sources[found == language], minlength=len(sizes))
        languages[(counts > most) & (20 * counts >= sizes)] = language
        most = np.maximum(most, counts)
    return languages


def guess_languages(
    texts: Strings | Sequence[Strings],
    sources: np.ndarray | None = None,
    fallback: str | None = "english",
    threads: int | None = None,
) -> np.ndarray:
    """Each text's language, as its place in ``NAMES`` (int8). The result is the same at any thread count.

    A text that is too short to tell takes the commonest language of its source, or else ``fallback``.
    ``sources`` numbers each text's source, from zero up. With no ``fallback``, the commonest language of all serves.
    The texts may come in several runs.
    """
    runs, count = [], 0
    for own in [texts] if isinstance(texts, Strings) else texts:
        runs += [(count + start, own.slice(start, stop)) for start, stop in chunks(len(own), _TEXTS_A_TASK)]
        count += len(own)
    if count == 1:
        return _guess_alone(runs[0][1], fallback or "english")
    found, leads = np.full(count, _UNTOLD, np.int8), np.zeros(count, np.int8)
    model, hasty = _model()[1], count > _TEXTS_A_TASK

    def judge(odds: np.ndarray) -> None:
        def task(run: tuple[int, Strings]) -> None:
            start, own = run
            span = slice(start, start + len(own))
            _guess(own.data.ctypes.data, own.offsets, model, odds, hasty, found[span], leads[span])

        parallel_map(task, runs, threads)

    judge(_EVEN_ODDS)
    if not len(unsure := np.flatnonzero(leads < _DECISIVE)):
        return found
    leanings = found[unsure]
    found[leads < _PROBABLE] = _UNTOLD
    default = NAMES.index(fallback) if fallback else _source_languages(np.zeros_like(found), found, _ENGLISH)[0]
    expected = np.full(len(unsure), default)
    if sources is not None:
        expected = _source_languages(sources, found, default)[sources[unsure]]
    found[unsure] = _UNTOLD
    odds = _odds(np.bincount(found + 1, minlength=len(NAMES) + 1)[1:])
    found[unsure] = expected
    leads[unsure] = _DECISIVE * ((leanings == expected) | (leanings == _UNTOLD))
    judge(odds)
    return found


class KnownLanguages:
    """Tells texts' languages among those of a collection, given how many documents have each, the commonest first.

    No text's result depends on the others. One that is too short to tell, or in another language, takes the commonest.
    """

    def __init__(self, counts: Mapping[str, int]) -> None:
        numbers, sizes = [NAMES.index(name) for name in counts], np.zeros(len(NAMES))
        sizes[numbers] = list(counts.values())
        self._usual, self._odds = numbers[0], _odds(sizes)
        self._hasty = bool(sizes[_ENGLISH] > 0.99 * sizes.sum())
        self.nearest = np.where(sizes > 0, np.arange(len(NAMES)), self._usual).astype(np.int8)  # one a language

    def guess(self, texts: Strings) -> np.ndarray:
        """Each text's likeliest language, which ``nearest`` turns into a known one."""
        found, leads = np.full(len(texts), self._usual, np.int8), np.zeros(len(texts), np.int8)
        _guess(texts.data.ctypes.data, texts.offsets, _model()[1], self._odds, self._hasty, found, leads)
        return found


def _guess_alone(text: Strings, fallback: str) -> np.ndarray:
    found = np.array([NAMES.index(fallback)], np.int8)
    _guess(text.data.ctypes.data, text.offsets, _model()[1], _ODDS_ALONE, False, found, np.zeros(1, np.int8))
    return found


def guess_language(text: str, fallback: str = "english") -> str:
    """The language of one text, or ``fallback`` if it is too short to tell."""
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return NAMES[_guess_alone(Strings(data, np.array([0, len(data)])), fallback)[0]]
