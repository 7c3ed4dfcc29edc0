"""LSI, LDA and PLSA beside scikit-learn and tomotopy, on 20 Newsgroups.

python benchmarks/topics.py DATA [--only lsi,lda,plsa] [--seeds 1]
"""

import warnings

import numpy as np
from harness import arguments, best_time, print_table, read_jsonl
from sklearn.decomposition import NMF, TruncatedSVD

import textlode as tl
from textlode.core.sparse import SparseRows
from textlode.core.threads import thread_count
from textlode.evaluate.coherence import npmi
from textlode.topics import LDA, LSI, PLSA
from textlode.topics.mixtures import log_likelihood, perplexity, proportions


def counts_of(docs):
    return tl.Vectorizer("count", stop_words=True, min_df=5, max_df=0.5).fit_transform(docs)


def lsi(docs, options):
    matrix = tl.Vectorizer().fit_transform(docs)
    LSI(10).fit_transform(matrix[:500])
    rows = []
    for name, model, repeats in ("textlode", LSI(200), 3), ("TruncatedSVD", TruncatedSVD(200, random_state=0), 1):
        seconds, points = best_time(lambda model=model: model.fit_transform(matrix), repeats)
        rows.append([name, seconds, f"{points.var(axis=0, dtype=float).sum():.5f}"])
    print_table([f"LSI-200, {matrix.shape}", "seconds", "variance captured"], rows)


def lda(docs, options):
    """Every tenth message is held out. Both models are scored by the same code, each with the prior that it learnt."""
    import tomotopy

    counts, held = counts_of(docs), np.arange(len(docs)) % 10 == 0
    train, test, rows = counts[~held], counts[held], []

    def report(name, seconds, words, prior):
        coherence = npmi(np.argsort(-words, axis=0)[:10].T, train).mean()
        rows.append([name, seconds, coherence, perplexity(test, words, prior)])

    LDA(50, n_iter=2).fit(train[:200])
    for seed in range(options.seeds):
        seconds, ours = best_time(lambda seed=seed: LDA(50, random_state=seed).fit(train), 1)
        report(f"textlode, seed {seed}", seconds, ours.term_vectors_, ours.prior_)
    peer, random = tomotopy.LDAModel(k=50, seed=0), np.random.default_rng(0)
    for row in train[train.getnnz(axis=1) > 0]:
        peer.add_doc(random.permutation(np.repeat(row.indices, row.data.astype(int))).astype(str).tolist())
    seconds, _ = best_time(lambda: peer.train(200, workers=thread_count()), 1)
    words = np.full((train.shape[1], 50), 1e-8, np.float32)
    words[np.array(list(peer.used_vocabs), int)] = np.array([peer.get_topic_word_dist(k) for k in range(50)]).T
    report("tomotopy, 200 iterations", seconds, words, np.array(peer.alpha))
    print_table([f"LDA-50, {train.sum():,.0f} tokens", "seconds", "NPMI", "perplexity"], rows)


def plsa(docs, options):
    """NMF under KL divergence maximises the same likelihood. PLSA gets the fewest tens of steps that reach NMF's.

    NMF is slow, so this uses the training part alone.
    """
    counts = counts_of(read_jsonl(options.data / "20newsgroups/train.jsonl.gz"))
    peer = NMF(20, beta_loss="kullback-leibler", solver="mu", random_state=0)
    theirs, weights = best_time(lambda: peer.fit_transform(counts), 1)
    mixtures = proportions(weights * peer.components_.sum(axis=1))
    target = log_likelihood(SparseRows.of(counts), mixtures, proportions(peer.components_).T)
    PLSA(20).fit(counts[:200])
    for steps in range(10, 121, 10):
        ours, model = best_time(lambda steps=steps: PLSA(20, held_out=0, max_iter=steps, tol=0).fit(counts), 1)
        if model.log_likelihood_ >= target:
            break
    print_table(
        ["PLSA-20", "seconds", "steps", "log-likelihood a word"],
        [
            ["textlode", ours, model.n_iter_, f"{model.log_likelihood_ / counts.sum():.4f}"],
            ["NMF", theirs, peer.n_iter_, f"{target / counts.sum():.4f}"],
        ],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)  # tomotopy warns that two workers are not reproducible
    options = arguments(__doc__, "data", only="lsi,lda,plsa", seeds=1)
    docs = [doc for part in ("train", "test") for doc in read_jsonl(options.data / f"20newsgroups/{part}.jsonl.gz")]
    for name in options.only.split(","):
        {"lsi": lsi, "lda": lda, "plsa": plsa}[name](docs, options)
