"""The options and output that the commands for classifiers share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textlode.cli.output import draw, show, show_sections

if TYPE_CHECKING:
    from textlode.api.assessment import Assessment

Label = Annotated[str | None, typer.Option(metavar="FIELD", help="The field that holds the labels.")]
Separator = Annotated[str | None, typer.Option(help="What separates several labels in one cell.")]
Beta = Annotated[float, typer.Option(min=0.001, max=1000, help="The F-measure counts recall so many times precision.")]
Mistakes = Annotated[int, typer.Option(min=0, metavar="N", help="List the N worst mistakes.")]


def show_assessment(assessment: "Assessment", json: bool, output: Path | None, plot: Path | None) -> None:
    """``-o`` writes the measures of each class; ``--json`` prints everything as one object."""
    report = assessment.report
    if output and report:
        show(report.per_class, output=output)
    if json:
        show([assessment.as_record()], json=True)
    else:
        show_sections(assessment.sections())
    if plot:
        draw(assessment.charts(), plot)
