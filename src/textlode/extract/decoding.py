"""Runs a tagging model over tokens, a window at a time, so that its scores take bounded memory on any text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from textlode.extract import chain
from textlode.extract.tokens import Tokens

_WINDOW = 1 << 16  # tokens
_MARGIN = 1 << 10  # the context on each side of a cut in a sequence; the feature of position counts no further
_TEMPERATURE = 2.0  # the models are too sure of themselves; this makes confidence close to precision on new text
_RULED_OUT = -1e6


def decode(model: Any, tokens: Tokens, with_confidence: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each token's state and, if asked for, each span's confidence at its last token.

    After a cut, the path is held to the state in which the window before it ended, so a span may cross any number.
    """
    states, confidence = np.empty(len(tokens), np.int32), np.empty(len(tokens) * with_confidence)
    for low, first, stop, high in _windows(tokens.starts):
        window, own = tokens.slice(low, high), slice(first - low, stop - low)
        scores = model.scores(window)
        if low < first:
            free = scores[own.start - 1].copy()
            scores[own.start - 1] = _RULED_OUT
            scores[own.start - 1, states[first - 1]] = 0
        path = chain.best_path(scores, model.transitions, window.starts)
        states[first:stop] = path[own]
        if with_confidence:
            if low < first:
                scores[own.start - 1] = free
            scores /= _TEMPERATURE
            chances = chain.span_confidence(scores, model.transitions / _TEMPERATURE, window.starts, path)
            confidence[first:stop] = chances[own]
    return states, confidence


def _windows(starts: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    """Tokens ``first:stop`` within their context ``low:high``: whole sequences, or a piece of one that is too long.

    A sequence's cuts depend on it alone, so its tags do not depend on the batch that it comes in.
    """
    low = 0
    while low < starts[-1]:
        beyond = np.searchsorted(starts, low + _WINDOW, "right")
        high = int(starts[beyond - 1])
        if high > low:
            yield low, low, high, high
        else:
            high = int(starts[beyond])
            for first in range(low, high, _WINDOW):
                stop = min(first + _WINDOW, high)
                yield max(first - _MARGIN, low), first, stop, min(stop + _MARGIN, high)
        low = high
