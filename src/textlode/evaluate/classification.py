"""Measures of classification. Truth and predictions are documents × classes matrices of bools."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError
from textlode.kernels.sparse import inverse

Curve = tuple[np.ndarray, np.ndarray]

_WIDEST_MATRIX = 8
_CONFUSIONS = 10


def breakeven(truth: np.ndarray, scores: np.ndarray) -> float:
    """Precision among as many of the best-scored documents as the class has, where it equals recall.

    Documents that tie at the cut count by their share of members.
    """
    size = int(truth.sum())
    if not size:
        return 0.0
    cut = np.partition(scores, -size)[-size]
    above = scores > cut
    return float(truth[above].sum() + (size - above.sum()) * truth[scores == cut].mean()) / size


def area_under_roc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The share of the pairs of a member and another document in which the member scores higher. A tie is half."""
    members, others = scores[truth], np.sort(scores[~truth])
    beaten = np.searchsorted(others, members, "left") + np.searchsorted(others, members, "right")
    return float(beaten.mean() / (2 * len(others)))


def f_measure(precision: Any, recall: Any, beta: float = 1.0) -> Any:
    return (1 + beta**2) * precision * recall * inverse(np.asarray(beta**2 * precision + recall))


@dataclass
class ClassificationReport(Shown):
    """How predictions compare with the truth. A ratio of nothing to nothing is 0.

    Micro averages pool the counts of all classes. Macro averages are over the classes that occur or are predicted.
    """

    classes: list[Any]
    truth: np.ndarray
    chosen: np.ndarray
    probabilities: np.ndarray  # or any scores that rank the documents of a class
    multilabel: bool
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.beta < 1e6:
            raise InputError(f"beta must be above zero, not {self.beta!r}.")

    @cached_property
    def per_class(self) -> list[dict[str, Any]]:
        """A row of measures for each class that occurs or is predicted."""
        rows = []
        for name, truth, chosen, scores in zip(
            self.classes, self.truth.T, self.chosen.T, self.probabilities.T, strict=True
        ):
            size, picked, right = int(truth.sum()), int(chosen.sum()), int((truth & chosen).sum())
            if size or picked:
                others = len(truth) - size
                rows.append(
                    {"label": name, "documents": size, "predicted": picked}
                    | self._rates(right, picked, size)
                    | {
                        "specificity": (others - picked + right) / max(others, 1),
                        "breakeven": breakeven(truth, scores) if size else None,
                        "auc": area_under_roc(truth, scores) if size and others else None,
                    }
                )
        return rows

    @cached_property
    def summary(self) -> dict[str, Any]:
        """``accuracy`` is the share of documents whose labels are exactly right."""
        rows, size = self.per_class, int(self.truth.sum())
        micro = self._rates(int((self.truth & self.chosen).sum()), int(self.chosen.sum()), size)
        micro["breakeven"] = sum(row["documents"] * (row["breakeven"] or 0) for row in rows) / max(size, 1)
        result = {"documents": len(self.truth), "accuracy": float((self.truth == self.chosen).all(axis=1).mean())}
        if not self.multilabel:
            result["majority_accuracy"] = float(self.truth.mean(axis=0).max())
        result |= {f"micro_{name}": value for name, value in micro.items()}
        for name in [*micro, "auc"]:
            if values := [row[name] for row in rows if row[name] is not None]:
                result[f"macro_{name}"] = float(np.mean(values))
        return result

    @cached_property
    def confusion(self) -> np.ndarray | None:
        """How many documents of each true class (row) got each class (column), if a document has one label."""
        if self.multilabel:
            return None
        rows, columns = np.nonzero(self.chosen)
        counts = np.zeros((len(self.classes),) * 2, int)
        np.add.at(counts, (self.truth.argmax(axis=1)[rows], columns), 1)
        return counts

    def worst_mistakes(self, count: int) -> np.ndarray:
        """The places of the ``count`` wrongly labelled documents whose probabilities are farthest from the truth."""
        wrong = np.flatnonzero((self.truth != self.chosen).any(axis=1))
        errors = np.square(self.truth[wrong] - self.probabilities[wrong]).sum(axis=1)
        return wrong[np.argsort(-errors, kind="stable")[:count]]

    def precision_recall_curve(self, number: int) -> Curve:
        """Recall and precision at each threshold, for the class with this ``number``."""
        from sklearn import metrics

        precision, recall, _ = metrics.precision_recall_curve(self.truth[:, number], self.probabilities[:, number])
        return recall, precision

    def roc_curve(self, number: int) -> Curve:
        """False and true positive rates at each threshold, for the class with this ``number``."""
        from sklearn import metrics

        return metrics.roc_curve(self.truth[:, number], self.probabilities[:, number])[:2]

    def sections(self, what: str = "documents") -> Iterator[Section]:
        summary = self.summary
        remark = "all of a document's labels right"
        if not self.multilabel:
            remark = f"always giving the most common label: {summary['majority_accuracy']:.1%}"
        averages = [
            {"average": kind} | {name[6:]: value for name, value in summary.items() if name.startswith(f"{kind}_")}
            for kind in ("micro", "macro")
        ]
        yield f"Accuracy {summary['accuracy']:.1%} on {summary['documents']:,} {what} ({remark})", averages
        yield "By class", self.per_class
        if self.confusion is None:
            return
        names, counts = list(map(str, self.classes)), self.confusion.tolist()
        if len(names) <= _WIDEST_MATRIX:
            rows = [{"": name} | dict(zip(names, row, strict=True)) for name, row in zip(names, counts, strict=True)]
            yield "Confusion (a row for each true label, a column for each prediction)", rows
        elif pairs := [
            {"label": names[true], "predicted": names[given], "documents": counts[true][given]}
            for true, given in zip(*self.confusion.nonzero(), strict=True)
            if true != given
        ]:
            yield "Most confused", sorted(pairs, key=lambda pair: -pair["documents"])[:_CONFUSIONS]

    def _rates(self, right: int, picked: int, size: int) -> dict[str, float]:
        precision, recall = right / max(picked, 1), right / max(size, 1)
        return {
            "precision": precision,
            "recall": recall,
            f"f{self.beta:g}": float(f_measure(precision, recall, self.beta)),
        }
