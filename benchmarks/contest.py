"""The one rule by which textlode's defaults are compared with a peer.

The peer gets its best chance: its own idiom, all cores, and the least work that reaches textlode's quality, or its own
best quality if it cannot. A *ladder* is an iterator of the peer's trials, from the least work to the most. A peer has
one ladder for each way of doing the job.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

TOLERANCE = 0.005  # a quality within this share of another has reached it
RUNS, PATIENCE = 3, 5.0  # work is run so many times, but is not begun again after so many seconds


class Trial(NamedTuple):
    setting: str
    seconds: float
    quality: float = 0.0  # stays 0 for a job that has only one right result
    note: str = ""


class Contest(NamedTuple):
    job: str
    peer: str
    ours: Trial
    ladders: Iterable[Iterable[Trial]]  # lazy, so that textlode can be timed alone
    measure: str = ""  # a format for the two qualities, such as "NMI {:.3f} / {:.3f}"
    sign: int = 1  # -1 if a lower quality is better


def attempt(setting: str, work: Callable[[], Any], score: Callable[[Any], float] = lambda _: 0.0) -> Trial:
    """The least time of some runs, and the score of the last one's result."""
    times: list[float] = []
    while len(times) < RUNS and sum(times) < PATIENCE:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return Trial(setting, min(times), float(score(result)))


def defaults(work: Callable[[], Any], score: Callable[[Any], float] = lambda _: 0.0) -> Trial:
    """textlode's trial, after one run that loads or compiles its kernels."""
    work()
    return attempt("defaults", work, score)


def climb(ladders: Iterable[Iterable[Trial]], target: float, sign: int = 1) -> tuple[Trial, list[Trial]]:
    """The peer's fastest trial that reaches the target, or else its own best quality; and every trial that it made."""

    def reaching(goal: float) -> list[Trial]:
        return [trial for trial in tried if sign * (goal - trial.quality) <= TOLERANCE * abs(goal)]

    tried: list[Trial] = []
    for ladder in ladders:
        for trial in ladder:
            tried.append(trial)
            if any(good.seconds <= trial.seconds for good in reaching(target)):
                break
    best = sign * max(sign * trial.quality for trial in tried)
    return min(reaching(target) or reaching(best), key=lambda trial: trial.seconds), tried
