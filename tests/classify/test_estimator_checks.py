import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import textlode as tl
from textlode import classify, cluster, topics
from textlode.core.errors import InputError
from textlode.vectors import estimator as ours

ESTIMATORS = [
    classify.LinearSVM(),
    classify.LinearSVM(loss="hinge"),
    classify.Perceptron(),
    classify.NaiveBayes(),
    classify.NaiveBayes("bernoulli"),
    classify.Rocchio(),
    classify.NearestNeighbors(5, metric="euclidean"),
    classify.KernelSVM(),
    classify.DecisionTree(),
    classify.BoostedTrees(5),
    classify.OneAgainstAll(),
    classify.AllPairs(),
    classify.OutputCodes(bits=6),
    classify.FeatureSelection(),
]
# These ask for seven digits, which float32 and an early stop do not give. test_scikit_learn.py asks for fewer.
TOO_EXACT = {f"check_sample_weight_equivalence_on_{kind}_data": "precision" for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore:.*does not inherit")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator, on_skip=None, expected_failed_checks=TOO_EXACT)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_settings_reach_into_an_inner_estimator():
    model = tl.Classifier().set_params(method__C=3, method=classify.LinearSVM(), language="german")
    assert repr(model) == "Classifier(method=LinearSVM(C=3), language='german')"
    for copy in clone(model), ours.clone(model):
        assert copy.get_params()["method__C"] == 3 and copy.method is not model.method
    for name in "cost", "language__C":
        with pytest.raises(InputError, match="no setting"):
            model.set_params(**{name: 1})
    assert is_classifier(model) and is_clusterer(tl.Clusterer()) and is_clusterer(cluster.SphericalKMeans())


def test_an_unfitted_model_raises_the_error_of_both_libraries():
    with pytest.raises(InputError, match="Call fit first") as caught:
        tl.Classifier().predict(["a"])
    assert isinstance(caught.value, NotFittedError)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


@pytest.mark.parametrize("seed", [-1, 1 << 40, 0.5, "x"])
def test_a_bad_seed_is_named(seed):
    for kind in tl.Classifier, tl.TopicModel, tl.Clusterer:
        with pytest.raises(InputError, match="seed must be"):
            kind(random_state=seed).fit(["red fox", "blue sea"], ["a", "b"])
    for kind in classify.LinearSVM, topics.LSI, topics.LDA, topics.PLSA, cluster.SphericalKMeans:
        with pytest.raises(InputError, match="seed must be"):
            kind(random_state=seed).fit(np.eye(2), [0, 1])


def test_a_tagger_without_tags_says_so():
    with pytest.raises(InputError, match="each with its tags"):
        tl.Tagger().fit([["Ada"]], None)
