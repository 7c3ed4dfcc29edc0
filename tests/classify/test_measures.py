import numpy as np
import pytest
from sklearn import metrics

from textlode.evaluate.classification import ClassificationReport, breakeven
from textlode.evaluate.splitting import assign_folds
from textlode.vectors.targets import Targets


def test_breakeven():
    assert breakeven(np.array([1, 0, 1, 0], bool), np.array([4, 3, 2, 1])) == 0.5
    assert breakeven(np.array([1, 1, 0, 0, 0], bool), np.array([2, 1, 1, 1, 0])) == pytest.approx(2 / 3)


def test_report_matches_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.random((200, 4))
    truth, chosen = random.random((200, 4)) < scores**2, scores > [0.5, 0.7, 0.9, 1]
    report = ClassificationReport(list("abcd"), truth, chosen, scores, True, beta=2)
    for average in "micro", "macro":
        expected = metrics.precision_recall_fscore_support(truth, chosen, beta=2, average=average, zero_division=0)
        assert [report.summary[f"{average}_{name}"] for name in ("precision", "recall", "f2")] == pytest.approx(
            expected[:3]
        )
    assert report.summary["accuracy"] == metrics.accuracy_score(truth, chosen)
    assert report.summary["macro_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert report.per_class[0]["specificity"] == pytest.approx(metrics.recall_score(~truth[:, 0], ~chosen[:, 0]))
    true, given = random.integers(4, size=(2, 200))
    single = ClassificationReport(
        list("abcd"), np.eye(4, dtype=bool)[true], np.eye(4, dtype=bool)[given], scores, False
    )
    assert np.array_equal(single.confusion, metrics.confusion_matrix(true, given))


def test_folds_spread_classes_and_keep_groups_whole():
    classes, groups = np.repeat([0, 1], [90, 10]), np.arange(100) // 2
    folds = assign_folds(Targets.of(classes, 2).members, 5, groups=groups)
    assert np.array_equal(folds[::2], folds[1::2]) and np.bincount(folds[classes == 1]).tolist() == [2] * 5
