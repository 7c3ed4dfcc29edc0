import pytest
from sklearn.utils.estimator_checks import check_estimator

from textlode import classify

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


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45
