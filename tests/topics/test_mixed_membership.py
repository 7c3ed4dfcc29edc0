import numpy as np
import planted
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import textlode as tl
from textlode.core.errors import InputError
from textlode.evaluate.coherence import npmi
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows
from textlode.topics import LDA, LSI, PLSA
from textlode.topics.gibbs import NOISE, resample
from textlode.topics.mixtures import fold_in, log_likelihood, perplexity


def naive_step(counts, mixtures, words, beta=1.0):
    """Expected counts as documents × terms × topics."""
    posterior = (mixtures[:, None, :] * words[None]) ** beta
    return counts[:, :, None] * posterior / posterior.sum(axis=2, keepdims=True)


@pytest.mark.parametrize("beta", [1.0, 0.8])
@pytest.mark.parametrize("topics", [3, 11])
def test_folding_in_is_em(beta, topics):
    counts = planted.counts(documents=12)[0].toarray()
    words = np.random.default_rng(0).dirichlet(np.ones(counts.shape[1]), topics).T
    mixtures = np.ones((12, topics))
    for _ in range(40):
        mixtures = naive_step(counts, mixtures, words, beta).sum(axis=1)
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(fold_in(counts, words, beta=beta), mixtures, atol=1e-4)
    np.testing.assert_allclose(fold_in(counts[:1], words, beta=beta), mixtures[:1], atol=1e-4)
    expected = (counts * np.log(mixtures @ words.T)).sum()
    assert log_likelihood(SparseRows.of(counts), mixtures, words) == pytest.approx(expected, rel=1e-5)


def test_plsa_shards_add_up_to_the_naive_step():
    counts = planted.counts(documents=30)[0]
    rows, model = SparseRows.of(counts), PLSA(4)
    model.start(rows)
    words = model.term_vectors_.astype(float)
    mixtures = naive_step(counts.toarray(), np.ones((30, 4)), words).sum(axis=1)
    found = sum(model.accumulate(model.shard(part)) for part in (rows.slice(0, 11), rows.slice(11, 30)))
    np.testing.assert_allclose(found[:, :4], naive_step(counts.toarray(), mixtures, words).sum(axis=0), atol=1e-4)


def test_plain_em_never_loses_likelihood():
    counts = planted.counts()[0]
    scores = [PLSA(6, held_out=0, max_iter=steps, tol=0).fit(counts).log_likelihood_ for steps in (1, 2, 5, 20, 60)]
    assert scores == sorted(scores)


def test_tempering_predicts_better_than_em_run_to_the_end():
    counts = planted.counts(documents=300)[0]
    tempered, plain = PLSA(12).fit(counts[:200]), PLSA(12, held_out=0).fit(counts[:200])
    assert tempered.beta_ < 1 == plain.beta_
    assert perplexity(counts[200:], tempered.term_vectors_, 0.1) < perplexity(counts[200:], plain.term_vectors_, 0.1)


def test_the_sampler_draws_from_the_full_conditional():
    size, alpha, eta = 20_000, np.linspace(0.1, 1, 11), 0.5
    word_counts, totals = np.arange(1.0, 12)[::-1], np.arange(50.0, 61)
    topics, noise = np.tile(np.int16([2, 9]), size), np.random.default_rng(0).standard_exponential(NOISE + 16)
    settings = padded(word_counts[None]), padded(1 / totals[None])[0], padded(alpha[None])[0], np.float32(eta)
    tokens = np.arange(0, 2 * size + 1, 2), np.zeros(2 * size, np.int32), topics
    histogram = resample(*tokens, *settings, (1 / noise).astype(np.float32), 1, 0, size)
    odds = (np.eye(11)[9] + alpha) * (word_counts - np.eye(11)[2] + eta) / totals
    np.testing.assert_allclose(np.bincount(topics[::2]) / size, odds / odds.sum(), atol=0.015)
    assert (np.arange(len(histogram)) @ histogram)[:11].tolist() == np.bincount(topics).tolist()


@pytest.mark.parametrize("kind", [PLSA, LDA])
@pytest.mark.parametrize("groups", [2, 5, 20])
def test_planted_topics_are_found(kind, groups, tmp_path):
    counts, truth = planted.counts(groups, documents=30 * groups)
    model = kind(groups).fit(counts)
    mixtures = model.transform(counts)
    assert adjusted_rand_score(truth, mixtures.argmax(axis=1)) > 0.9
    np.testing.assert_allclose([*mixtures.sum(axis=1), *model.components_.sum(axis=1)], 1, atol=1e-4)
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(tl.load(tmp_path / "m").transform(counts), mixtures)


@pytest.mark.parametrize("model", [PLSA(5, max_iter=6), LDA(5, n_iter=12)])
def test_threads_change_nothing(model):
    counts = planted.counts(documents=5000)[0]
    one, three = (model.set_params(threads=threads).fit(counts).components_.copy() for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("kind", [PLSA, LDA])
def test_awkward_matrices(kind):
    for counts in [[1]], [[2, 1], [2, 1], [0, 0]], np.eye(3) / 10:
        np.testing.assert_allclose(kind(17).fit(counts).transform(counts).sum(axis=1), 1, atol=1e-5)
    with pytest.raises(InputError, match="Negative"):
        kind(2).fit([[1, -1]])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [LSI(2), PLSA(2), LDA(2, n_iter=5)])
def test_scikit_learns_conventions(model):
    assert not [check["check_name"] for check in check_estimator(model, on_fail=None) if check["status"] == "failed"]


def test_coherence():
    counts = [[1, 2, 0, 1, 0], [3, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 0, 0]]
    always, never, by_chance, absent, unknown = npmi([[0, 1], [0, 2], [0, 3], [0, 4], [0, 1, -1]], counts)
    assert (always, never, by_chance, absent, unknown) == pytest.approx((1, -1, 0, -1, -1 / 3))
