"""The rule that picks a peer's setting, and the publishing of what comes out."""

from importlib import import_module
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"
PAGE = "## Summary\n\nBefore.\n\n| old |\n| --- |\n\nAfter.\n"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return import_module


@pytest.mark.parametrize(
    ("ladders", "target", "sign", "chosen", "trials"),
    [
        ([[(1, 50), (2, 80), (4, 90)]], 80, 1, 2, 2),  # it stops on reaching the target
        ([[(1, 50), (2, 79.8), (4, 90)]], 80, 1, 2, 2),  # or nearly
        ([[(1, 300), (2, 190), (4, 100)]], 200, -1, 2, 2),  # lower is better
        ([[(1, 50), (2, 70), (4, 70.1), (8, 60)]], 80, 1, 2, 4),  # the cheapest way to its own best
        ([[(3, 80)], [(1, 50), (2, 80)]], 80, 1, 2, 3),  # a later ladder is faster
        ([[(3, 80)], [(1, 50), (4, 60), (8, 90)]], 80, 1, 3, 3),  # one that is already slower is left
        ([[(3, 0)], [(2, 0)], [(5, 0)]], 0, 1, 2, 3),  # no measure of quality
    ],
)
def test_the_peer_does_the_least_work_that_reaches_our_quality(script, ladders, target, sign, chosen, trials):
    contest = script("contest")
    best, tried = contest.climb([[contest.Trial("", *rung) for rung in ladder] for ladder in ladders], target, sign)
    assert (best.seconds, len(tried)) == (chosen, trials)


def figures_of(script, *peer_times):
    trial = script("contest").Trial
    figures = {row: {"publishable": True, "contests": []} for row in script("harness").SUMMARY_ROWS}
    figures["lda"]["contests"] = [
        {"job": job, "peer": "p", "measure": "F1 {} / {}", "ours": trial("", 2, 9)._asdict()}
        | {"theirs": trial("a rung", seconds, 8)._asdict()}
        for job, seconds in peer_times
    ]
    return figures


def test_a_loss_is_published_as_a_loss(script):
    chart = script("chart")
    page = chart.with_figures(PAGE, figures_of(script, ("Slow", 1), ("Sets: a", 24), ("Sets: b", 6)))
    assert "| Slow | p | a rung | 2.00 s | 1.00 s | **0.50** | F1 9 / 8 |\n" in page
    assert page.startswith("## Summary\n\nBefore.\n\n| Job |")
    assert page.endswith("|\n\nAfter.\n")
    assert chart.summary(page) == [["Slow", "p", "0.50"], ["Sets", "p", "3.0–12"]]
    drawn = chart.draw(chart.summary(page))
    assert drawn.count('class="loss"') == 1
    assert "0.50×, slower" in drawn


def test_a_partial_run_is_not_published(script):
    figures = figures_of(script)
    figures["svm"]["publishable"] = False
    del figures["crf"]
    with pytest.raises(SystemExit, match="--rows svm crf"):
        script("chart").with_figures(PAGE, figures)
