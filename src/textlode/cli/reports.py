"""Shows how well a classifier does."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textlode.cli.output import show
from textlode.cli.terminal import tell

if TYPE_CHECKING:
    from textlode.api.classification import Assessment
    from textlode.evaluate.classification import ClassificationReport

Label = Annotated[str | None, typer.Option(metavar="FIELD", help="The field that holds the labels.")]
Beta = Annotated[float, typer.Option(min=0.001, max=1000, help="The F-measure counts recall so many times precision.")]
Mistakes = Annotated[int, typer.Option(min=0, metavar="N", help="List the N worst mistakes.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curves in a .png, .svg or .pdf.")]

_WIDEST_MATRIX = 8
_CONFUSIONS = 10


def check_outputs(output: Path | None, plot: Path | None, sources: list[str]) -> None:
    """Refuse, before long work, files that cannot or must not be written."""
    from textlode.api.export import format_of
    from textlode.core.errors import InputError
    from textlode.evaluate.plots import plot_format

    if output:
        format_of(output)
        if output.expanduser().resolve() in [Path(source).expanduser().resolve() for source in sources]:
            raise InputError(f"{output} is also a source, and writing would replace it. Choose another name.")
    if plot:
        plot_format(plot)


def own_cells(output: Path | None) -> str | None:
    """What to ask of the reader so that ``-o`` can give a table back: cells as written, unless the format has types."""
    return None if output is None else "written" if output.suffix.lower() in (".csv", ".tsv") else "typed"


def show_assessment(assessment: "Assessment", what: str, json: bool, output: Path | None, plot: Path | None) -> None:
    """``-o`` writes the measures of each class; ``--json`` prints everything as one object."""
    report = assessment.report
    if output and report:
        show(report.per_class, output=output)
    if json:
        show([assessment.as_record()], json=True)
    else:
        curve = [{"features": size, "micro_f1": score} for size, score in assessment.feature_curve.items()]
        tables = {"Worst mistakes": assessment.mistakes, "Features": curve, "Learning curve": assessment.learning_curve}
        if report:
            _show_summary(report, what)
            tables = {"By class": report.per_class} | _confusions(report) | tables
        for title, rows in ({"Rules, on the training documents": assessment.rules} | tables).items():
            if rows:
                print()
                show(rows, title=title)
    if plot:
        from textlode.evaluate.plots import save_charts

        save_charts(assessment.charts(), plot)
        tell(f"Drew {plot}.")


def _show_summary(report: "ClassificationReport", what: str) -> None:
    summary = report.summary
    title = f"Accuracy {summary['accuracy']:.1%} on {summary['documents']:,} {what}"
    if report.multilabel:
        title += " (all of a document's labels right)"
    else:
        title += f" (always giving the most common label: {summary['majority_accuracy']:.1%})"
    averages = [
        {"average": kind} | {name[6:]: value for name, value in summary.items() if name.startswith(f"{kind}_")}
        for kind in ("micro", "macro")
    ]
    show(averages, title=title)


def _confusions(report: "ClassificationReport") -> dict[str, list]:
    if report.confusion is None:
        return {}
    names, counts = list(map(str, report.classes)), report.confusion.tolist()
    if len(names) <= _WIDEST_MATRIX:
        rows = [{"": name} | dict(zip(names, row, strict=True)) for name, row in zip(names, counts, strict=True)]
        return {"Confusion (a row for each true label, a column for each prediction)": rows}
    pairs = [
        {"label": names[true], "predicted": names[given], "documents": counts[true][given]}
        for true, given in zip(*report.confusion.nonzero(), strict=True)
        if true != given
    ]
    return {"Most confused": sorted(pairs, key=lambda pair: -pair["documents"])[:_CONFUSIONS]}
