import gzip
import json

import numpy as np
import pytest
from scipy import stats

from textlode.api.corpus_statistics import corpus_statistics
from textlode.corpus.statistics import log_likelihood_ratio


def test_counts_and_probabilities():
    statistics = corpus_statistics(["The studies of New York", "new York studies; a new study"], stem=True)
    assert [(row["word"], row["count"]) for row in statistics.frequent_words(2)] == [("studies", 3), ("new", 3)]
    assert [row["words"] for row in statistics.frequency_of_frequencies()[:3]] == [3, 1, 2]
    assert statistics.ngrams(after="NEW", k=1) == [{"words": "new york", "count": 2, "probability": 2 / 3}]
    assert [row["words"] for row in statistics.collocations()] == ["new york"]
    assert statistics.ngrams(after="unseen") == statistics.ngrams(9) == []


def test_g_squared_matches_scipy():
    expected = stats.chi2_contingency([[8, 12], [22, 958]], correction=False, lambda_="log-likelihood")[0]
    assert log_likelihood_ratio(np.array([8]), 20, 30, 1000)[0] == pytest.approx(expected)


def test_fits_recover_known_laws():
    zipf = corpus_statistics(["".join(f"w{rank} " * (10_000 // rank) for rank in range(1, 300))]).zipf()
    assert (zipf.exponent, zipf.constant) == pytest.approx((-1, 10_000), rel=0.02)
    heaps = corpus_statistics([" ".join(f"w{int(9 * n**0.5)}" for n in range(200_000))]).heaps()
    assert heaps.exponent == pytest.approx(0.5, abs=0.02)


def test_keywords_of_a_selection(cli, tmp_path):
    docs = [{"text": f"the price of {word}", "label": word} for word in ["oil", "wheat"] * 5]
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, docs)))
    rows = cli("stats", tmp_path / "d.jsonl", "--where", "label:oil", "--json", "--plot", tmp_path / "p.png").rows()
    assert [(row["word"], row["count"], row["elsewhere"]) for row in rows if row["table"] == "keywords"] == [
        ("oil", 5, 0)
    ]
    assert (tmp_path / "p.png").stat().st_size and "--where" in cli(
        "stats", tmp_path / "d.jsonl", "--table", "keywords"
    ).err


def test_one_word(cli, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    assert "hello" in cli("stats", tmp_path / "a.txt").out


def test_tom_sawyer(data):
    statistics = corpus_statistics(gzip.decompress((data / "tom-sawyer/tom-sawyer.txt.gz").read_bytes()).decode())
    assert [row["word"] for row in statistics.frequent_words(5)] == ["the", "and", "a", "to", "of"]
    assert {"aunt polly", "injun joe"} <= {row["words"] for row in statistics.collocations(3)}
    assert -1.2 < statistics.zipf().exponent < -0.8
