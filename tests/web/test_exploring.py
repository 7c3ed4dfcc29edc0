import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textlode as tl
from textlode.api import exploring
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


def test_a_large_selection_is_sampled_and_says_so(monkeypatch):
    index = tl.Index.create()
    index.add([f"common word{n % 7} other{n % 3} pad" for n in range(1000)])
    monkeypatch.setattr(exploring, "COUNTED", (300, 800))
    view = exploring.word_report(Selection(index)).view
    assert (view["selected"], view["sampled"], view["summary"]["tokens"]) == (1000, 200, 800)
