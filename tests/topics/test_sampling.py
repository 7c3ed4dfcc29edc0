"""Large collections are learnt from a sample, and every document is assigned."""

import numpy as np
import pytest

from textlode.api.mining import Collection, sample_rows
from textlode.evaluate.clustering import score_clusters
from textlode.models.themes import sampling, themes

SUBJECTS = ["flour dough oven yeast crust", "wheel brake chain pedal saddle", "planet comet orbit lens moon"]


@pytest.mark.parametrize("kind", ["topics", "clusters"])
@pytest.mark.parametrize("entries", [200_000, 5])
def test_a_sample_that_is_extended_gives_what_one_call_does(monkeypatch, kind, entries):
    monkeypatch.setattr(sampling, "_DOCUMENTS", 10)
    monkeypatch.setattr(sampling, "_FEWEST_DOCUMENTS", 4)
    monkeypatch.setattr(sampling, "_ENTRIES", entries)
    random = np.random.default_rng(0)
    truth = random.choice(3, 900, p=[0.34, 0.33, 0.33]).tolist()
    whole = Collection.of([" ".join(random.choice(SUBJECTS[subject].split(), 9)) for subject in truth])
    rows = sample_rows(900, 3)
    assert len(rows) == 200

    first = getattr(Collection.of(whole.table.take(rows)), kind)(3)
    direct = getattr(whole, kind)(3)
    monkeypatch.setattr(themes, "_ASSIGNED_AT_ONCE", 130)
    extended = first.extended(whole, rows)
    assert extended.summary() == direct.summary()
    assert extended.documents().equals(direct.documents())
    assert len(first.model.labels_) == 200
    assert score_clusters(truth, direct.model.labels_.tolist())["ari"] == pytest.approx(1)
    assert [theme["size"] for theme in direct.summary()] == sorted(np.bincount(truth), reverse=True)
    assert direct.model.predict(whole.table).tolist() == direct.model.labels_.tolist()
