"""What training or evaluating a classifier reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlode.core.display import Section, Shown
from textlode.evaluate.classification import ClassificationReport
from textlode.evaluate.plots import Chart

_PLOTTED_CLASSES = 10


@dataclass
class Assessment(Shown):
    """How well a classifier does, and where it goes most wrong. ``report`` is None if nothing could be held out."""

    report: ClassificationReport | None
    mistakes: list[dict[str, Any]] = field(default_factory=list)
    feature_curve: dict[int, float] = field(default_factory=dict)
    learning_curve: list[dict[str, Any]] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    held_out: bool = False

    def sections(self) -> Iterator[Section]:
        if self.report:
            yield from self.report.sections("held-out documents" if self.held_out else "documents")
        tables = {
            "Rules, on the training documents": self.rules,
            "Worst mistakes": self.mistakes,
            "Features": [{"features": size, "micro_f1": score} for size, score in self.feature_curve.items()],
            "Learning curve": self.learning_curve,
        }
        yield from ((title, rows) for title, rows in tables.items() if rows)

    def as_record(self) -> dict[str, Any]:
        """All the figures, as one dict that JSON can hold."""
        record: dict[str, Any] = {"documents": 0}
        if report := self.report:
            record = report.summary | {"classes": report.per_class, "mistakes": self.mistakes}
            if report.confusion is not None:
                record["confusion"] = {"labels": report.classes, "counts": report.confusion.tolist()}
        curves = {"feature_curve": list(self.feature_curve.items()), "learning_curve": self.learning_curve}
        return record | {name: curve for name, curve in (curves | {"rules": self.rules}).items() if curve}

    def charts(self) -> list[Chart]:
        """Precision-recall and ROC curves of the largest classes, and any other curves that were measured."""
        charts = []
        if report := self.report:
            sizes = report.truth.sum(axis=0)
            largest = np.argsort(-sizes, kind="stable")[:_PLOTTED_CLASSES].tolist()
            shown = {str(report.classes[n]): n for n in largest if 0 < sizes[n] < len(report.truth)}
            for title, x, y, curve in (
                ("Precision and recall", "recall", "precision", report.precision_recall_curve),
                ("ROC", "false positive rate", "true positive rate", report.roc_curve),
            ):
                charts += [Chart(title, x, y, {name: curve(n) for name, n in shown.items()})] if shown else []
        if self.feature_curve:
            line = list(self.feature_curve), list(self.feature_curve.values())
            charts.append(Chart("Feature selection", "features", "micro-F1", {"cross-validated": line}, "x"))
        if points := self.learning_curve:
            counts = [point["documents"] for point in points]
            lines = {name: (counts, [point[name] for point in points]) for name in ("micro_f1", "macro_f1")}
            charts.append(Chart("Learning curve", "training documents", "held-out score", lines, "x"))
        return charts
