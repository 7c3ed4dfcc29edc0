"""The options and output that ``topics`` and ``cluster`` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textlode.cli.options import MODEL, assignments
from textlode.cli.output import show, show_sections
from textlode.cli.terminal import tell

if TYPE_CHECKING:
    from textlode.api.mining import Collection, Findings

Count = Annotated[int | None, typer.Option("-k", min=1, help="How many. Default: chosen from the documents.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="WORDS", help="Words to leave out.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Rename = Annotated[list[str] | None, typer.Option(metavar="N=NAME", help="Give one a name. May be repeated.")]
Merge = Annotated[list[str] | None, typer.Option(metavar="N,N...", help="Join these. May be repeated.")]
Documents = Annotated[bool, typer.Option("--documents", help="Show each document. This is what -o writes by default.")]
Summary = Annotated[bool, typer.Option("--summary", help="Make -o write the summary in place of the documents.")]
Trend = Annotated[str | None, typer.Option(metavar="FIELD", help="Show shares by a date or any other field.")]
By = Annotated[str | None, typer.Option(help="Group a trend's dates by decade, year, quarter, month, week or day.")]
Tree = Annotated[bool, typer.Option("--tree", help="Show them joined into a hierarchy.")]
Score = Annotated[str | None, typer.Option(metavar="FIELD", help="Show NMI, ARI and purity against known classes.")]
Write = Annotated[str | None, typer.Option(metavar="FIELD", help="Store each document's result in the index.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --write replace a field's values.")]
Save = Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model."), MODEL]


@dataclass
class Edits:
    """What to do to a model before it is shown. All numbers are those shown without any edits."""

    rename: list[str] | None
    merge: list[str] | None
    write: str | None
    overwrite: bool
    save: Path | None

    def __post_init__(self) -> None:
        self.names = assignments(self.rename, str) or {}

    def apply(self, findings: "Findings") -> None:
        for theme, name in self.names.items():
            findings.model.rename(theme, name)
        if self.merge:
            findings.model.merge(*(group.split(",") for group in self.merge))
        if self.save:
            findings.model.save(self.save)
            tell(f"Saved {self.save}.")
        if self.write:
            findings.write(self.write, self.overwrite)
            tell(f"Stored each document's {findings.model.kind} in the field {self.write}.")


@dataclass
class View:
    """What to show, and where."""

    documents: bool
    summary: bool
    trend: str | None
    by: str | None
    tree: bool
    score: str | None
    json: bool
    output: Path | None

    def only_one(self, **others: object) -> None:
        views = {name: getattr(self, name) for name in ("documents", "summary", "trend", "tree", "score")} | others
        if len(asked := [f"--{name}" for name, value in views.items() if value]) > 1:
            raise typer.BadParameter(f"Choose one of {' and '.join(asked)}.")
        if self.by and not self.trend:
            raise typer.BadParameter("--by goes with --trend FIELD.")

    def check(self, collection: "Collection", edits: Edits) -> None:
        """Refuse a wrong field before the long work."""
        if field := self.trend or self.score:
            collection.values(field)
        if edits.write:
            collection.check_writable(edits.write, edits.overwrite)

    def show(self, findings: "Findings") -> None:
        for_people = not (self.json or self.output)
        if self.trend:
            show(findings.trends(self.trend, self.by), self.json, self.output)
        elif self.score:
            show([findings.score(self.score)], self.json, self.output)
        elif self.tree:
            show([_tree_line(node) if for_people else node for node in findings.tree()], self.json, self.output)
        elif self.documents:
            show(findings.documents(all_fields=bool(self.output)), self.json, self.output)
        else:
            if self.output:
                show(findings.summary() if self.summary else findings.documents(all_fields=True), output=self.output)
            show(findings.summary(), json=True) if self.json else show_sections(findings.sections())
        if left_out := int((findings.model.labels_ < 0).sum()):
            tell(f"{left_out:,} of the documents have no {findings.model.kind}: they have no words to go by.")
        model = findings.model
        if not model.embeddings and model.method in ("auto", "lda") and not getattr(model, "distance", None):
            from textlode.api.advice import advice_on_themes

            if advice := advice_on_themes(findings.collection.table, model.fields):
                tell(advice)


def _tree_line(node: dict) -> dict:
    return {"node": node["node"], "size": node["size"], "name": node["branch"] + node["name"]}
