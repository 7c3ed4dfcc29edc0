"""Write docs/api.md from the signatures and docstrings of the public calls: python scripts/make_api_reference.py"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import textlode
from textlode.core.lazy import on_demand

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

MAIN = [f"textlode.{name}" for name in dict.fromkeys(["Index", "read", "write", "Classifier", *textlode.__all__])]
RESULTS = [
    "textlode.search.Hits",
    "textlode.search.Hit",
    "textlode.search.results.snippets.Snippet",
    "textlode.search.results.concordance.Line",
    "textlode.reading.reader.Documents",
    "textlode.index.writer.Changes",
    "textlode.ingest.sync_run.SyncResult",
    "textlode.models.themes.themes.Theme",
    "textlode.models.themes.themes.Trend",
    "textlode.extract.spans.Span",
    "textlode.api.assessment.Assessment",
    "textlode.evaluate.classification.ClassificationReport",
    "textlode.evaluate.tagging.TaggingScores",
    "textlode.search.results.explanation.Explanation",
    "textlode.reading.walk.Skipped",
    "textlode.analysis.analyzer.Token",
    "textlode.cluster.hierarchy.Hierarchy",
    "textlode.api.mining.Findings",
    "textlode.api.result_clusters.ResultCluster",
    "textlode.api.retrieval_evaluation.RetrievalReport",
    "textlode.api.retrieval_evaluation.RankingComparison",
    "textlode.corpus.term_matrix.TermMatrix",
]
OTHERS = [
    "textlode.api.assistant.Assistant",
    "textlode.api.corpus_statistics.corpus_statistics",
    "textlode.api.extraction.write_extractions",
    "textlode.api.mining.Collection",
    "textlode.api.result_clusters.cluster_results",
    "textlode.api.classification.train_from_names",
    "textlode.api.suggesting.suggest",
    "textlode.api.validation.cross_validate",
    "textlode.api.validation.learning_curve",
    "textlode.api.validation.measure",
    "textlode.evaluate.clustering.score_clusters",
    "textlode.evaluate.coherence.npmi",
    "textlode.extract.read_examples",
    "textlode.knowledge.entity_table",
    "textlode.topics.mixtures.perplexity",
]
CHAPTERS = {"Main calls": MAIN, "Results": RESULTS, "Other calls": OTHERS}

# Members that the package's own modules call. They need a docstring, but are left out of the reference.
INTERNAL = """
    ascii_algorithm batches best_classes captions cells check_writable chosen compare conclude find fingerprint
    fit_partitions fit_rows get_metadata_routing highlighter labels_from main_topics packed_table plain_terms query
    read_files rows sections snapshot stems_see_accents stored_table stream text_parts texts unreadable_texts vocabulary
    write_duplicates writing
""".split()  # noqa: SIM905

# Parameters that mean the same in every call, so that no docstring repeats them.
SHARED = {
    "docs": "documents: what `read` gives, an index, hits, strings, dicts, or a table of Arrow, pandas or polars",
    "labels": "a label, or a list of labels, for each document, or a 0/1 matrix. Null or blank means unlabelled",
    "where": "a filter, which does not score: a query string, or a dict of fields and values",
    "language": "a language's name, or an `Analyzer`. Default: that of the documents' index, or English",
    "typed": "give numbers and dates, or null, for cells such as `$1.10`. Without it they are strings, as written",
    "threads": "how many to use. Default: one for each core",
    "random_state": "a seed. The same one gives the same result",
    "y": "ignored by models that need no labels. It is there for scikit-learn, as is `input_features`",
}

INTRODUCTION = """\
# API reference

Made from the docstrings by `python scripts/make_api_reference.py`. The examples follow `import textlode as tl`.

Every expected failure is a `tl.TextlodeError`, whose message says what to do. Its kinds are in `textlode.core.errors`:

| Error | Raised by | When |
| --- | --- | --- |
| `InputError`, a `ValueError` | any call | a document, label, id or option cannot be used, or a model is not trained |
| `QueryError`, an `InputError` | calls with `where` | the filter has bad syntax or an unknown field |
| `StorageError` | calls that open or write an index or a model | it is missing, locked, damaged or read-only |
| `ClusterError` | calls on an index with `ray` | the cluster cannot be reached, or cannot finish the work |
| `MissingDependencyError`, an `ImportError` | calls that need an optional package | it is not installed |

`StrPath` is a string or a `Path`. `IdsLike` is an id, a hit or a record, several of those, or a table with ids.
`SearchOptions` are the keywords of [`Index.search`](#indexsearch). These parameters mean the same in every call:

| Parameter | Meaning |
| --- | --- |
"""


def find(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def members(owner: Any) -> Iterator[tuple[str, Any]]:
    """The methods and properties that a class has from textlode, its own first."""
    bases = owner.__mro__ if inspect.isclass(owner) else ()
    bases = [base for base in bases if base.__module__.startswith("textlode.")]
    for name in dict.fromkeys(name for base in bases for name in vars(base) if not name.startswith("_")):
        member = getattr(owner, name)
        if inspect.isfunction(member) or inspect.ismethod(member) or isinstance(member, property | on_demand):
            yield name, member


def function_of(path: str, value: Any) -> Any:
    """The function whose parameters users fill in, or None: a property has none, and they do not make results."""
    if inspect.isclass(value):
        made_by_users = path in MAIN and value is not textlode.Index
        value = value.__init__ if made_by_users else None
    return value if inspect.isfunction(value) or inspect.ismethod(value) else None


def signature(name: str, function: Any) -> str:
    """As the source has it, so that aliases keep their names."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    arguments = definition.args
    for parameters in arguments.posonlyargs, arguments.args:
        parameters[:] = [each for each in parameters if each.arg not in ("self", "cls")]
    if arguments.kwarg and arguments.kwarg.arg.startswith("_"):  # it only catches mistakes
        arguments.kwarg = None
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = _unquoted(each.annotation)
    result = "" if function.__name__ == "__init__" else f" -> {ast.unparse(_unquoted(definition.returns))}"
    line = f"{name}({ast.unparse(arguments)}){result}".replace("=", " = ")
    return textwrap.fill(line, 110, subsequent_indent="    ", break_on_hyphens=False)


def _unquoted(annotation: Any) -> Any:
    return ast.Name(annotation.value) if isinstance(getattr(annotation, "value", None), str) else annotation


def markdown(docstring: str) -> str:
    """A docstring in Google's style."""
    paragraphs = []
    for paragraph in docstring.replace("``", "`").split("\n\n"):
        heading, _, body = paragraph.partition("\n")
        body = textwrap.dedent(body)
        if heading == "Example:":
            paragraph = f"```pycon\n{body}\n```"
        elif heading in ("Args:", "Raises:", "Attributes:"):
            items = re.sub(r"(?m)^(\w[\w, ]*):", r"- `\1`:", body)
            paragraph = items if heading == "Args:" else f"{heading}\n\n{items}"
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def entry(level: int, path: str, name: str, value: Any) -> Iterator[str]:
    yield f"{'#' * level} {name}"
    if function := function_of(path, value):
        text = signature(path if level == 3 else name, function)
        yield f"```text\n{text}\n```"
        for alias, meaning in inspect.unwrap(function).__globals__.items():
            if get_origin(meaning) is Literal and re.search(rf"\b{alias}\b", text):
                yield f"`{alias}` is one of {', '.join(f'`{choice}`' for choice in get_args(meaning))}."
    yield markdown(inspect.getdoc(value) or "")
    if path in RESULTS and level == 3 and (fields := [name for name in value.__annotations__ if name[0] != "_"]):
        yield f"Attributes: {', '.join(f'`{field}`' for field in fields)}."


def reference() -> str:
    blocks = [INTRODUCTION + "\n".join(f"| `{name}` | {meaning} |" for name, meaning in SHARED.items())]
    described: dict[Any, str] = {}  # the class under which each inherited member stands
    for title, paths in CHAPTERS.items():
        blocks.append(f"## {title}")
        for path in paths:
            name, value = path.rpartition(".")[2], find(path)
            blocks += entry(3, path, name, value)
            repeated = []
            for own, member in members(value):
                if own not in INTERNAL and (first := described.setdefault(member, name)) != name:
                    repeated.append(f"[`{own}`](#{first.lower()}{own})")
                elif own not in INTERNAL:
                    blocks += entry(4, path, f"{name}.{own}", member)
            if repeated:
                blocks.append(f"`{name}` also has {', '.join(repeated)}.")
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
