"""The shapes and limits of requests, and the shapes of the main answers."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from textlode.api.browsing import rankings
from textlode.api.document_sets import KEY
from textlode.api.index import Index
from textlode.api.selection import Selection
from textlode.core.errors import InputError
from textlode.core.values import Written
from textlode.index.fields import DATE, NUMBER
from textlode.search.rankings.registry import RANKINGS

Id = Annotated[str, Field(min_length=1, max_length=4096, description="A document's id.")]
Name = Annotated[str, Field(min_length=1, max_length=256)]
Key = Annotated[str, Field(pattern=f"^{KEY.pattern}$", description="The key of a set of documents.")]
Format = Literal["csv", "xlsx", "jsonl"]
LineOrder = Annotated[Name | None, Field(description="Of a concordance: left, match, right, FIELD or -FIELD.")]
Condition = Annotated[str, Field(pattern="^[^=]+=", max_length=4096)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Scope(Strict):
    """Which documents: a search, or all of them."""

    q: str = Field("", max_length=10_000, description="A query. Blank selects every document.")
    where: str = Field("", max_length=10_000, description="A filter in the query language.")
    filter: list[Condition] = Field(
        [], max_length=32, description="FIELD=VALUE. A date may be a year, a month or DAY..DAY."
    )
    set: list[Key] = Field([], max_length=32, description="Only the documents that are in each of these sets.")
    complete: bool = Field(False, description="If the query finds nothing, read its last word as the start of one.")
    exact: bool = Field(False, description="Find each word only in the form that is typed.")
    ranking: Literal[tuple(RANKINGS)] = "bm25"  # type: ignore[valid-type]
    min_score: float | None = Field(None, allow_inf_nan=False, description="Documents that score less do not match.")
    rerank: bool = Field(False, description="Have a cross-encoder read the best 30 hits again. It is downloaded once.")
    sort: Name | None = Field(None, description="A field, or -FIELD for descending order.")
    relevant: list[Id] = Field([], max_length=100, description="Documents to find more like.")
    not_relevant: list[Id] = Field([], max_length=100, description="Documents to leave out and steer away from.")

    def selection(self, index: Index, ids: list[str] | None = None) -> Selection:
        if self.ranking not in rankings(index.snapshot):
            raise InputError(f"The ranking {self.ranking} needs the documents' vectors. Make them with textlode embed.")
        filters: list[Any] = [_condition(text, index.snapshot.fields) for text in self.filter]
        return Selection(
            index,
            self.q,
            [*filters, self.where] if self.where else filters,
            ids,
            sets=self.set,
            complete=self.complete,
            ranking=self.ranking,
            exact=self.exact,
            min_score=self.min_score,
            rerank=self.rerank,
            sort=self.sort or (),
            relevant=self.relevant or None,
            not_relevant=self.not_relevant or None,
        )


def _condition(text: str, fields: Mapping[str, str]) -> dict[str, Any]:
    """FIELD=VALUE, where both may hold an equals sign. A number is meant as it is spelled, as facets count it."""
    name = max((name for name in fields if text.startswith(f"{name}=")), key=len, default=text.partition("=")[0])
    value = text[len(name) + 1 :]
    if fields.get(name) == DATE and (days := re.fullmatch(r"([\d-]{10})\.\.([\d-]{10})", value)):
        return {name: {">=": days[1], "<=": days[2]}}
    return {name: Written(value) if fields.get(name) == NUMBER else value}


class Listing(Scope):
    field: list[Name] = Field([], max_length=64, description="Fields to give with each hit.")


class Page(Listing):
    k: int = Field(10, ge=0, le=1000)
    offset: int = Field(0, ge=0, le=100_000)


class Lines(Page):
    order: LineOrder = None


class FacetSearch(Scope):
    field: Name
    containing: str = Field("", max_length=256, description="Only the values that have these letters.")


class OneDocument(Scope):
    id: Id
    field: Name | None = Field(None, description="If this field is too long to give whole, give it around `start`.")
    start: int = Field(0, ge=0)


class Export(Scope):
    format: Format = "csv"
    view: Literal["list", "groups", "concordance", "documents"] = "list"
    order: LineOrder = None
    ids: list[Id] | None = Field(None, max_length=100_000, description="Only these documents.")


class NewDocuments(Strict):
    documents: list[dict[str, Any]] = Field(min_length=1, max_length=100_000, examples=[[{"id": "a", "text": "Hi."}]])
    replace: bool = Field(False, description="Also replace documents with these ids that were read from files.")


class Deletion(Strict):
    ids: list[Id] = Field(min_length=1, max_length=100_000)


class Problem(BaseModel):
    detail: str = Field(description="The cause, and what to do.")


class KeptSet(BaseModel):
    key: Key
    name: str
    documents: int


class Hit(BaseModel):
    id: str
    score: float | None
    title: str | None
    snippet: str
    matches: list[tuple[int, int]] = Field(description="Start and stop of each match in the snippet, in code points.")
    field: str | None = Field(description="The field that the snippet is of.")
    start: int = Field(description="Where in that field its first match is.")
    starts_field: bool
    ends_field: bool
    page: int | None
    fields: dict[str, Any]


class Results(BaseModel):
    total: int
    hits: list[Hit]


class Group(BaseModel):
    label: str
    set: KeptSet
    hits: list[Hit]


class Step(BaseModel):
    description: str
    done: int
    total: int | None


class JobState(BaseModel):
    id: str
    state: Literal["running", "done", "failed", "cancelled"]
    steps: list[Step]
    notices: list[str]
    error: str | None
    result: dict[str, Any] | None
    tables: list[str] = Field(description="The names of the tables that can be downloaded.")
