import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textlode as tl
from textlode.api import exploring, word_overviews
from textlode.api.selection import Selection
from textlode.cluster.layout import plane_layout


def test_the_layout_keeps_planted_groups_apart():
    random, groups = np.random.default_rng(0), np.arange(400) % 8
    vectors = random.normal(size=(8, 30))[groups] + 0.6 * random.normal(size=(400, 30))
    points = plane_layout(vectors)
    nearest = (cdist(points, points) + 9 * np.eye(400)).argmin(axis=1)
    assert (groups[nearest] == groups).mean() > 0.97
    assert np.array_equal(points, plane_layout(vectors))


@pytest.mark.parametrize("vectors", [np.zeros((5, 3)), np.ones((1, 1)), np.ones((2, 1)), np.eye(3)])
def test_the_layout_of_degenerate_points_is_within_bounds(vectors):
    points = plane_layout(vectors)
    assert points.shape == (len(vectors), 2) and ((points >= 0) & (points <= 1 + 1e-9)).all()


def test_a_first_view_of_words_says_that_it_is_a_sample(monkeypatch):
    index = tl.Index.create()
    index.add([f"common word{n % 7} other{n % 3} pad" for n in range(1000)])
    monkeypatch.setattr(word_overviews, "COUNTED", (300, 800))
    first = exploring.word_report(Selection(index), first_view=True)
    assert (first.view["selected"], first.view["counted"], first.view["summary"]["tokens"]) == (1000, 200, 800)
    assert not first.tables
    for whole in first.whole(), exploring.word_report(Selection(index)):
        assert whole.view["counted"] == 1000 and whole.tables["words"][0]["count"] == 1000
