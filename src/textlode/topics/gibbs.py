"""One sweep of collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

With its own assignment taken out of the counts, a token of word w in document d moves to topic k with probability

    p(k) ∝ (n[d, k] + α[k]) (n[w, k] + η) / (n[k] + V η).

The word counts stay as they were at the start of the sweep, so documents are independent and threads need no
locks. A topic is drawn as the k that maximises p(k) / E[k] for exponential variates E, which needs no running
sum and so fits vector registers.
"""

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, prefetch, shift_right
from textlode.kernels.simd import LANES, at_least, greatest_tag, load, spread, store, tagged

NOISE = 1 << 13  # variates drawn for each span of documents; every token reads a random stretch of them
LONGEST = 256  # counts above this share the last bin of a histogram


@kernel
def resample(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    word_counts: np.ndarray,
    inverse_totals: np.ndarray,
    alpha: np.ndarray,
    eta: float,
    noise: np.ndarray,
    state: int,
    start: int,
    stop: int,
) -> np.ndarray:
    """Draw new ``topics``. The result, at [c, k], is how many documents now have c tokens of topic k."""
    width = word_counts.shape[1]
    histogram = np.zeros((LONGEST + 1, width), np.int32)
    document = np.zeros(width, np.float32)
    unit = np.zeros(3 * width, np.float32)  # read from width - k on, it is one at k alone
    unit[width] = 1
    for row in range(start, stop):
        for token in range(starts[row], starts[row + 1]):
            document[topics[token]] += 1
        new = -1  # a token's new topic joins the document's counts as the next token reads them
        for token in range(starts[row], starts[row + 1]):
            soon = address(word_counts) + 4 * width * words[min(token + 4, len(words) - 1)]
            state = state * 6364136223846793005 + 1442695040888963407
            luck, word, best = shift_right(state, 40) & (NOISE - 1), words[token] * width, spread(0)
            for k in range(0, width, LANES):
                prefetch(soon + 4 * k)
                own = load(unit, width - topics[token] + k)
                counts = load(document, k) - own + load(unit, width - new + k)
                store(document, k, counts)
                weight = (load(word_counts, word + k) - own + eta) * load(inverse_totals, k) * load(noise, luck + k)
                best = at_least(tagged((counts + load(alpha, k)) * weight, k), best)
            topics[token] = new = greatest_tag(best)
        if new >= 0:
            document[new] += 1
        for k in range(width):
            histogram[min(int(document[k]), LONGEST), k] += 1
            document[k] = 0
    return histogram


@kernel
def recount(words: np.ndarray, topics: np.ndarray, word_counts: np.ndarray, start: int, stop: int) -> None:
    """Add these tokens to a terms × topics matrix."""
    for token in range(start, stop):
        ahead = min(token + 16, stop - 1)
        prefetch(address(word_counts) + 4 * (words[ahead] * word_counts.shape[1] + topics[ahead]))
        word_counts[words[token], topics[token]] += 1
