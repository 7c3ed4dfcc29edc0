"""The routes of Explore. A job makes an overview, and the routes under `results` lead from it to its documents."""

from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query
from pydantic import Base64Bytes, Field, FiniteFloat
from starlette.responses import Response

from textlode.api import exploring, word_overviews
from textlode.api.document_sets import DocumentSets
from textlode.api.index import Index
from textlode.api.jobs import Report
from textlode.api.overview import Overview, Part
from textlode.api.report import report_html
from textlode.api.selection import Selection
from textlode.api.theme_overview import MapOverview, ThemeOverview
from textlode.core.display import counted
from textlode.corpus.dictionary import Dictionary
from textlode.documents.periods import Period
from textlode.web.jobs import Runner
from textlode.web.replies import DOWNLOAD, as_json, as_table
from textlode.web.schemas import Format, JobState, Name, Scope, Strict

Value = Annotated[str, Field(max_length=4096, description="A value of the field, or a period's name.")]
_RESULT = "/api/explore/results/{id}"


class Modelling(Scope):
    count: int | None = Field(None, ge=1, le=100, description="How many topics or clusters.")
    trend: Name | None = Field(None, description="The field to compare them by. Default: the date.")
    embeddings: bool = Field(False, description="Compare documents by meaning, with a model that is downloaded once.")


class Reading(Scope):
    clean: bool = Field(False, description="Count no words of addresses, quoted replies, signatures or boilerplate.")


class Exploration(Modelling, Reading):
    first_view: bool = Field(False, description="Answer from a sample of a large selection. `whole` goes on from it.")


class Reporting(Modelling):
    kind: Literal["topics", "clusters"] = "topics"
    by: Name | None = Field(None, description="The field whose groups' words are compared.")


class Word(Reading):
    word: Name = Field(description="A word or a phrase, in which * stands for any letters.")
    window: int = Field(5, ge=1, le=50, description="How many words on each side are near it.")


class Counting(Reading):
    dictionary: str = Field(max_length=2_000_000, description="Categories of words: YAML, LIWC's .dic or a table.")


class DictionaryFile(Scope):
    name: Name
    content: Base64Bytes


class Grouping(Strict):
    field: Name | None = Field(None, description="The field that makes groups. Default: one that suits the documents.")
    period: Period | None = Field(None, description="For dates and years. Default: as suits their span.")


class Contrast(Reading, Grouping):
    first: Value | None = None
    second: Value | None = None


class GroupingFile(Grouping):
    format: Format = "csv"


class Some(GroupingFile):
    group: int | None = Field(None, description="The number of a theme, a category or a side of a comparison.")
    value: Value | None = None
    outside: bool = Field(False, description="Those that the field's breakdown leaves off its chart.")
    box: list[FiniteFloat] | None = Field(None, min_length=4, max_length=4, description="Left, top, right, bottom.")
    k: int = Field(15, ge=0, le=10_000, description="How many to list.")

    def part(self) -> Part:
        return Part(self.group, self.field, self.period, self.value, self.outside, self.box)


class NewField(Strict):
    field: Name
    overwrite: bool = Field(False, description="Replace any values that these documents have in it.")


def add_routes(app: FastAPI, index: Index, jobs: Runner) -> None:
    _add_word_routes(app, index, jobs)
    _add_result_routes(app, jobs)

    @app.post("/api/explore/report", response_model=JobState)
    def report(asked: Reporting) -> Response:
        """A report on the selection, as one HTML `file`."""
        options = asked.model_dump(include={"kind", "by", "trend", "embeddings"})
        options |= {"themes": asked.count, "chosen": _described(asked, index)}
        return jobs.start("report", asked, lambda own: _file("report.html", report_html(own, **options).encode()))

    @app.post("/api/explore/{kind}", response_model=JobState)
    def explore(kind: Literal["words", "topics", "clusters", "map"], asked: Exploration) -> Response:
        """An overview of the selection. Of the documents `selected`, it learns from those `sampled`."""
        if kind == "words":
            return jobs.start(
                kind, asked, lambda own: exploring.word_report(own, clean=asked.clean, first_view=asked.first_view)
            )
        options = kind, asked.count, asked.trend, asked.embeddings
        return jobs.start(kind, asked, lambda own: exploring.theme_report(own, *options, first_view=asked.first_view))


def _add_word_routes(app: FastAPI, index: Index, jobs: Runner) -> None:
    @app.post("/api/explore/word", response_model=JobState)
    def look_up(asked: Word) -> Response:
        """A word's count, its dispersion and its collocates."""
        options = asked.word, asked.window, asked.clean
        return jobs.start("word", asked, lambda own: word_overviews.WordProfile(own, *options))

    @app.post("/api/explore/dictionary", response_model=JobState)
    def count_categories(asked: Counting) -> Response:
        """The counts of a dictionary's categories."""

        def work(selection: Selection) -> Report:
            return word_overviews.DictionaryCounts(selection, Dictionary.parse(asked.dictionary), asked.clean)

        return jobs.start("dictionary", asked, work)

    @app.post("/api/explore/dictionary/file", response_model=JobState)
    def read_dictionary(asked: DictionaryFile) -> Response:
        """A dictionary's file as `text`, to edit and to count."""
        return jobs.start(
            "file", asked, lambda _: Report({"text": word_overviews.dictionary_text(asked.name, asked.content)})
        )

    @app.post("/api/explore/compare", response_model=JobState)
    def compare(asked: Contrast) -> Response:
        """The words that set the group `first` apart from `second`, which by default is all the other documents."""
        options = asked.field, asked.first, asked.second, asked.period, asked.clean
        return jobs.start("compare", asked, lambda own: word_overviews.Comparison(own, *options))

    @app.post("/api/explore/matrix", response_model=JobState)
    def matrix(asked: Reading) -> Response:
        """The document-term matrix, as a zip `file` with Matrix Market and the names of its rows and columns."""
        return jobs.start(
            "matrix", asked, lambda own: _file("matrix.zip", word_overviews.matrix_archive(own, asked.clean))
        )


def _file(name: str, content: bytes) -> Report:
    return Report({"file": name}, files={name: content})


def _described(scope: Scope, index: Index) -> str:
    """How the documents were selected, in words."""
    sets = [DocumentSets.of(index).get(key).name for key in scope.set]
    like = [f"like {counted(len(scope.relevant), 'marked document')}"] * bool(scope.relevant)
    filters = [condition.replace("=", ": ", 1) for condition in scope.filter]
    return "; ".join(filter(None, [scope.q.strip(), *like, *sets, *filters, scope.where]))


def _add_result_routes(app: FastAPI, jobs: Runner) -> None:
    @app.post(f"{_RESULT}/whole", response_model=JobState)
    def whole(id: str) -> Response:
        """Go on from a first view, until every selected document is `counted`."""
        return jobs.follow("whole", id, jobs.result(id, Overview).whole)

    @app.get(f"{_RESULT}/part", response_model=dict[str, Any])
    def part(id: str, asked: Annotated[Some, Query()]) -> Response:
        """Keep the documents that meet all the conditions as a set, and list the `first` of them."""
        return as_json(jobs.result(id, Overview).listing(asked.part(), asked.k))

    @app.get(f"{_RESULT}/part/table", **DOWNLOAD)
    def part_table(id: str, asked: Annotated[Some, Query()]) -> Response:
        """All of those documents, in that order, with what was found in each."""
        return as_table(jobs.result(id, Overview).part_table(asked.part()), "documents", asked.format)

    @app.get(f"{_RESULT}/breakdown", response_model=dict[str, Any] | None)
    def breakdown(id: str, asked: Annotated[Grouping, Query()]) -> Response:
        """The findings by period, or for a field's commonest values. Null if there is no field to go by."""
        return as_json(jobs.result(id, Overview).breakdown(asked.field, asked.period))

    @app.get(f"{_RESULT}/breakdown/table", **DOWNLOAD)
    def breakdown_table(id: str, asked: Annotated[GroupingFile, Query()]) -> Response:
        """The findings for every value of the field."""
        return as_table(jobs.result(id, Overview).breakdown_table(asked.field, asked.period), "trends", asked.format)

    @app.get(f"{_RESULT}/colouring", response_model=dict[str, Any])
    def colouring(id: str, field: Annotated[Name, Query()]) -> Response:
        """Which of a map's points have each of a field's commonest values."""
        return as_json(jobs.result(id, MapOverview).colouring(field))

    @app.post(f"{_RESULT}/field", response_model=dict[str, Any])
    def save_themes(id: str, asked: NewField) -> Response:
        """Store each document's topic or cluster in a `field`. Gives how many `documents` have one."""
        return as_json({"documents": jobs.result(id, ThemeOverview).write(asked.field, asked.overwrite)})
