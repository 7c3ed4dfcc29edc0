"""The summary's rows for mining. Each yields contests; see summary.py. The same code scores both sides."""

import os
import time
from functools import partial

import numpy as np
from contest import Contest, Trial, attempt, defaults
from harness import best_time, read_jsonl
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, normalize
from sklearn.svm import LinearSVC
from summary_search import documents
from tagging import Crfsuite, same_features

import textlode as tl
from textlode.classify import LinearSVM
from textlode.cluster import SphericalKMeans
from textlode.evaluate.tagging import tagging_scores
from textlode.extract import read_examples
from textlode.topics import LDA, LSI, PLSA

CORES = os.cpu_count()


def newsgroups(options, *parts):
    """The texts and the classes of some parts of 20 Newsgroups."""
    docs = [doc for part in parts for doc in read_jsonl(options.data / f"20newsgroups/{part}.jsonl.gz")]
    docs = docs[:: 40 if options.small else 1]
    return [f"{doc.get('title', '')} {doc['text']}" for doc in docs], np.array([doc["labels"][0] for doc in docs])


def ladder(name, values, work, score):
    """A trial of ``work(value)`` for each value of one setting."""
    for value in values:
        yield attempt(name.format(value), partial(work, value), score)


def hashed(texts, longest=1):
    """Counts of words, or of runs of words, on all cores. Of scikit-learn's vectorizers, only this can be split."""
    hasher = HashingVectorizer(ngram_range=(1, longest), alternate_sign=False, norm=None)
    size = len(texts) // (4 * CORES) + 1
    jobs = (delayed(hasher.transform)(texts[at : at + size]) for at in range(0, len(texts), size))
    return sparse.vstack(Parallel(CORES)(jobs), "csr")


def with_workers(trials):
    """The trials, once joblib's processes have started and imported scikit-learn, which is not timed."""
    hashed(["warm"] * 4 * CORES)
    OneVsRestClassifier(LinearSVC(), n_jobs=CORES).fit(np.eye(4 * CORES), np.arange(4 * CORES))
    yield from trials


def _vectors(job, texts):
    ways = {
        "TfidfVectorizer": lambda: TfidfVectorizer().fit_transform(texts),
        "HashingVectorizer on all cores": lambda: TfidfTransformer().fit_transform(hashed(texts)),
    }
    ours = defaults(lambda: tl.Vectorizer().fit_transform(texts))
    return Contest(job, "scikit-learn", ours, with_workers([attempt(*way)] for way in ways.items()))


def vectors(options, _):
    yield _vectors("Text to tf-idf vectors", newsgroups(options, "train")[0])
    yield _vectors("The same, for short documents", [doc["text"] for doc in documents(options)])


def svm(options, _):
    texts, y = newsgroups(options, "train")
    X, signs = TfidfVectorizer().fit_transform(texts), np.where(y[:, None] == np.unique(y), 1, -1)

    def objective(*models):
        weights = np.vstack([model.coef_ for model in models]).astype(float)
        intercepts = np.hstack([model.intercept_ for model in models])
        losses = np.maximum(1 - signs * (X @ weights.T + intercepts), 0) ** 2
        return (np.square(weights).sum() + np.square(intercepts).sum()) / 2 + losses.sum()

    def split(tol):
        return OneVsRestClassifier(LinearSVC(tol=tol), n_jobs=CORES).fit(X, y).estimators_

    tolerances = 3, 1, 0.3, 0.1, 0.01, 0.0001
    ladders = [
        ladder("tol={}", tolerances, lambda tol: LinearSVC(tol=tol).fit(X, y), objective),
        with_workers(ladder("tol={}, classes on all cores", tolerances, split, lambda models: objective(*models))),
    ]
    ours = defaults(lambda: LinearSVM().fit(X, y), objective)
    yield Contest("Train a linear SVM", "scikit-learn", ours, ladders, "objective {:,.0f} / {:,.0f}", -1)


def classifier(options, _):
    (texts, y), (new, truth) = newsgroups(options, "train"), newsgroups(options, "test")

    def accuracy(model):
        return 100 * np.mean(np.asarray(model.predict(new)) == truth)

    def peer(longest):
        counts = FunctionTransformer(partial(hashed, longest=longest))
        machine = OneVsRestClassifier(LinearSVC(tol=0.3), n_jobs=CORES)
        return make_pipeline(counts, TfidfTransformer(sublinear_tf=True), machine).fit(texts, y)

    ladders = [with_workers(ladder("hashed n-grams to {}, LinearSVC", (1, 2), peer, accuracy))]
    ours = defaults(lambda: tl.Classifier().fit(texts, y), accuracy)
    yield Contest("Train the default classifier", "scikit-learn", ours, ladders, "accuracy {:.1f} / {:.1f}")


def lsi(options, _):
    matrix = tl.Vectorizer().fit_transform(newsgroups(options, "train", "test")[0])

    def variance(points):
        return points.var(axis=0, dtype=float).sum()

    def peer(steps):
        return TruncatedSVD(200, n_iter=steps, random_state=0).fit_transform(matrix)

    ladders = [ladder("n_iter={}", (4, 5, 6, 7, 10), peer, variance)]
    ours = defaults(lambda: LSI(200).fit_transform(matrix), variance)
    yield Contest("LSI", "scikit-learn", ours, ladders, "variance captured {:.4f} / {:.4f}")


def counts_of(texts):
    return tl.Vectorizer("count", stop_words=True, min_df=5, max_df=0.5).fit_transform(texts)


def chances(counts, mixtures, topics):
    """p(word | document) for each entry of a COO matrix of counts. Both factors' rows are proportions."""
    return np.einsum("ik,ik->i", mixtures[counts.row], np.ascontiguousarray(topics.T)[counts.col]) + 1e-30


def perplexity(counts, mixtures, topics):
    return np.exp(-np.average(np.log(chances(counts, mixtures, topics)), weights=counts.data))


def completion_perplexity(counts, topics, prior):
    """A random half of each document gives its mixture, by EM, and that predicts the other half."""
    seen, unseen = counts.tocoo(copy=True), counts.tocoo(copy=True)
    seen.data = np.random.default_rng(0).binomial(seen.data.astype(int), 0.5).astype(float)
    unseen.data = unseen.data - seen.data
    seen.eliminate_zeros()
    mixtures = np.full((counts.shape[0], len(topics)), 1 / len(topics))
    for _ in range(30):
        ratios = sparse.coo_array((seen.data / chances(seen, mixtures, topics), (seen.row, seen.col)), seen.shape)
        mixtures = normalize(mixtures * (ratios @ topics.T) + prior, "l1")
    return perplexity(unseen, mixtures, topics)


def lda(options, _):
    counts = counts_of(newsgroups(options, "train", "test")[0])
    held = np.arange(counts.shape[0]) % 10 == 0
    train = counts[~held]
    known = train.getnnz(axis=0) > 0
    train, test = train[:, known], counts[held][:, known]

    def sweeps():
        """One chain, scored as it goes. It has textlode's prior on words, and learns alpha as often."""
        import tomotopy

        peer, random, seconds = tomotopy.LDAModel(k=50, eta=LDA().eta, seed=0), np.random.default_rng(0), 0.0
        peer.optim_interval = 5
        for row in train[train.getnnz(axis=1) > 0]:
            peer.add_doc(random.permutation(np.repeat(row.indices, row.data.astype(int))).astype(str).tolist())
        for total in 60, 80, 100, 125, 150, 175, 200, 250, 300, 350, 400:
            start = time.perf_counter()
            peer.train(total - peer.global_step, workers=CORES)
            seconds += time.perf_counter() - start
            topics = np.zeros((peer.k, train.shape[1]))
            topics[:, np.array(list(peer.used_vocabs), int)] = [peer.get_topic_word_dist(k) for k in range(peer.k)]
            yield Trial(f"{total} sweeps", seconds, float(completion_perplexity(test, topics, peer.alpha)))

    ours = defaults(lambda: LDA(50).fit(train), lambda lda: completion_perplexity(test, lda.components_, lda.prior_))
    yield Contest("LDA", "tomotopy", ours, [sweeps()], "perplexity {:,.0f} / {:,.0f}", -1)


def plsa(options, _):
    """NMF under KL divergence maximises PLSA's likelihood of the training words, so that is the measure."""
    counts, model = counts_of(newsgroups(options, "train")[0]), PLSA(20)

    def score(weights, topics):
        return float(perplexity(counts.tocoo(), normalize(weights * topics.sum(axis=1), "l1"), normalize(topics, "l1")))

    def steps():
        """One run of multiplicative updates, scored every ten steps, as NMF does itself by default."""
        peer = NMF(20, beta_loss="kullback-leibler", solver="mu", max_iter=10, tol=0, random_state=0)
        factors, seconds = {}, 0.0
        for total in range(10, 151, 10):
            more, weights = best_time(partial(peer.fit_transform, counts, **factors), 1)
            seconds += more
            yield Trial(f"{total} steps", seconds, score(weights, peer.components_))
            factors = {"W": weights, "H": peer.components_}
            peer.set_params(init="custom")

    ours = defaults(lambda: model.fit_transform(counts), lambda mixtures: score(mixtures, model.components_))
    yield Contest("PLSA", "scikit-learn's NMF", ours, [steps()], "perplexity {:,.0f} / {:,.0f}", -1)


def cluster(options, _):
    """Our time runs from text to named clusters. The peer's is its fit alone."""
    texts, truth = newsgroups(options, "train", "test")
    nmi = partial(normalized_mutual_info_score, truth)

    def starts():
        from sib import SIB

        def peer(count):
            return SIB(20, n_init=count, n_jobs=CORES, fast_log=True, random_state=0).fit(counts).labels_

        counts = CountVectorizer(stop_words="english", max_df=0.5, max_features=10_000).fit_transform(texts)
        SIB(2, n_init=2 * CORES, n_jobs=CORES).fit(counts[:50])  # starts its processes
        yield from ladder("{} starts", (2, 4, 10), peer, nmi)

    ours = defaults(lambda: tl.Clusterer(20).fit_predict(texts), nmi)
    yield Contest("Cluster, default method", "sib-clustering", ours, [starts()], "NMI {:.3f} / {:.3f}")


def kmeans(options, _):
    texts, truth = newsgroups(options, "train", "test")
    nmi = partial(normalized_mutual_info_score, truth)
    matrix = tl.Vectorizer("sublinear", stop_words=True, min_df=3).fit_transform(texts)

    def plain(count):
        return KMeans(20, n_init=count, random_state=0).fit_predict(matrix)

    def reduced(dimensions):
        """As in scikit-learn's example of clustering text."""
        svd = TruncatedSVD(dimensions, n_iter=3, random_state=0)
        return make_pipeline(svd, Normalizer(), KMeans(20, random_state=0)).fit_predict(matrix)

    ladders = [
        ladder("after LSA to {} dimensions", (20, 30, 50, 100), reduced, nmi),
        ladder("n_init={}", (1, 3), plain, nmi),
    ]
    ours = defaults(lambda: SphericalKMeans(20).fit(matrix).labels_, nmi)
    yield Contest("k-means", "scikit-learn", ours, ladders, "NMI {:.3f} / {:.3f}")


def _crf(options, name):
    """Our time includes making the features. The peer is given the same ones before its clock starts."""
    train, test = (read_examples(options.data / name / f"{part}.conll.gz") for part in ("train", "test"))
    step = 30 if options.small else 1
    tokens, tags, new, truth = (rows[::step] for rows in (train.inputs, train.answers, test.inputs, test.answers))

    def span_f1(model):
        return 100 * tagging_scores(truth, model.predict(new)).span_f1

    def ladders():
        peer = Crfsuite(same_features).load(tokens, tags)
        for algorithm, passes in ("pa", (2, 5, 10, 20)), ("l2sgd", (5, 15)), ("lbfgs", (50,)):
            yield ladder(f"{algorithm}, {{}} passes", passes, partial(peer.train, algorithm), span_f1)

    ours = defaults(lambda: tl.Tagger().fit(tokens, tags), span_f1)
    return Contest(f"Train a CRF on {name}", "python-crfsuite", ours, ladders(), "span F1 {:.1f} / {:.1f}")


def crf(options, _):
    return (_crf(options, name) for name in ("cora-headers", "wikigold"))
