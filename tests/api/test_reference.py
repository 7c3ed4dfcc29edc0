"""Every public call is documented and typed, its examples run, and docs/api.md says what the docstrings say."""

import ast
import doctest
import inspect
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

import textlode as tl
from textlode.api.mining import Collection
from textlode.api.search_options import RankingName, SearchOptions
from textlode.api.sources import SourceOptions
from textlode.classify.feature_selection import MEASURES
from textlode.core.errors import InputError
from textlode.models.classifier import classifier, methods
from textlode.models.themes.clusterer import ClusterOptions
from textlode.models.themes.topic_model import TopicOptions
from textlode.reading import formats
from textlode.reading.options import ReadOptions
from textlode.search.rankings.registry import RANKINGS
from textlode.search.request import Request
from textlode.vectors.weighting import IDFS, SCHEMES

ROOT = Path(__file__).parents[2]
script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "make_api_reference.py")))
PUBLIC = {path: script.find(path) for paths in script.CHAPTERS.values() for path in paths}
PUBLIC |= {f"{path}.{name}": member for path, owner in PUBLIC.items() for name, member in script.members(owner)}
WITH_EXAMPLES = [path for path, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")]


def parameters(call):
    return [name for name in inspect.signature(call).parameters if name not in ("self", "_mistyped")]


def test_every_public_call_has_a_docstring():
    assert [path for path, value in PUBLIC.items() if not inspect.getdoc(value)] == []


def test_every_parameter_is_documented():
    missing = []
    for path, value in PUBLIC.items():
        function, text = script.function_of(path, value), inspect.getdoc(value) or ""
        if function and path.rpartition(".")[2] not in script.INTERNAL:
            listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^    ([\w, ]+):", text)))
            named = {*listed, *re.findall(r"``(\w+)``", text), *script.SHARED, "input_features"}
            missing += [f"{path}({name})" for name in parameters(function) if name not in named]
    assert missing == []


def test_the_reference_is_up_to_date():
    assert script.PAGE.read_text(encoding="utf-8") == script.reference(), "Run python scripts/make_api_reference.py"


def test_the_main_calls_have_examples():
    names = ["Index", "Index.search", "read", "write", "load", "Classifier", "Clusterer", "TopicModel", "Tagger"]
    assert {f"textlode.{name}" for name in names} <= set(WITH_EXAMPLES)


@pytest.mark.parametrize("path", WITH_EXAMPLES)
def test_example_runs(path, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[path]), {"tl": tl}, path, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_types_list_the_names_and_options_that_exist():
    vectorizer = tl.Vectorizer.__init__.__annotations__
    assert set(get_args(RankingName)) == set(RANKINGS)
    assert set(get_args(methods.MethodName)) == set(methods.METHODS)
    assert set(get_args(formats.Format)) == set(formats.READERS)
    assert get_args(classifier.Measure) == MEASURES
    assert get_args(vectorizer["weighting"]) == SCHEMES
    assert set(get_args(get_args(vectorizer["idf"])[0])) == set(IDFS)
    assert parameters(tl.Index.search) == ["query", "k", *SearchOptions.__annotations__]
    assert parameters(Request)[1:] == parameters(tl.Index.search)[1:]
    assert parameters(tl.Classifier) == list(classifier.ClassifierOptions.__annotations__)
    assert list(SourceOptions.__annotations__) == [*parameters(tl.read)[1:], "ray"]
    assert {*TopicOptions.__annotations__, "language", "fields"} == set(parameters(tl.TopicModel)[1:])
    assert {*ClusterOptions.__annotations__, "language", "fields"} == set(parameters(tl.Clusterer)[1:])
    assert parameters(tl.read) == ["sources", *(option.name for option in fields(ReadOptions))]


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("search", ["rye"]),
        ("search_many", [["rye"]]),
        ("count", []),
        ("similar", ["a"]),
        ("explain", ["rye", "a"]),
        ("concordance", ["rye"]),
    ],
)
def test_a_mistyped_option_of_a_search_is_named(method, arguments):
    index = tl.Index.create()
    index.add({"id": "a", "text": "rye"})
    with pytest.raises(InputError, match=rf"'rankng' for Index\.{method}\. Did you mean 'ranking'\?"):
        getattr(index, method)(*arguments, rankng="bm25")


def test_other_mistyped_options_are_named():
    with pytest.raises(TypeError, match=r"'pasages' for read\. Did you mean 'passages'"):
        tl.read(".", pasages=100)
    with pytest.raises(InputError, match=r"'zzz' for read\. It takes: id, text, "):
        tl.read(".", zzz=100)
    with pytest.raises(InputError, match=r"'metod' for train_classifier\. Did you mean 'method'"):
        tl.train_classifier(["rye"], metod="svm")
    with pytest.raises(InputError, match=r"'zzz' for Collection\.read\. It takes: paths, where, "):
        Collection.read(["."], zzz=100)
    with pytest.raises(InputError, match=r"'metod' for Collection\.topics\. Did you mean 'method'"):
        Collection.of(["rye"]).topics(metod="lda")
    with pytest.raises(InputError, match=r"'canopy' for Collection\.clusters\. Did you mean 'canopies'"):
        Collection.of(["rye"]).clusters(canopy=True)


def test_read_knows_which_options_were_given(tmp_path):
    assert tl.read(tmp_path, passages=0, prefix_ids=False, id=None).given_options == {
        "passages": None,
        "prefix_ids": False,
    }


PROGRAM = """\
import textlode as tl
index = tl.Index.create()
index.add(tl.read("notes", passages=True, dates="dmy"))
hits = index.search("a", ranking="bm25", where={"year": 2024})
tl.Classifier("svm").fit(hits, ["x", "y"]).predict(index)
index.search("a", rankng="bm25")  # wrong
index.search("a", ranking="bm52")  # wrong
index.count("a", wher="year:2024")  # wrong
tl.read("notes", pasages=100)  # wrong
tl.Classifier("smv")  # wrong
tl.Clasifier()  # wrong
from textlode.api.mining import Collection
Collection.read(["notes"], passages=100).clusters(3, method="ward")
Collection.read(["notes"], pasages=100)  # wrong
Collection.of(index).topics(method="ward")  # wrong
tl.Classifier().fit(hits, ["x", "y"]).predict(hits).tolist()
tl.Classifier().fit(hits, [["x"], ["y"]]).predict(hits)[0][0].upper()
tl.Classifier().fit(hits, [["x"], ["y"]]).predict(hits).tolist()  # wrong
tl.load("topics.model", tl.TopicModel).related_terms("rye")
tl.load("topics.model", tl.TopicModel).predict_proba(hits)  # wrong
tl.load("topics.model").predict_proba(hits)  # wrong
"""


def test_mypy_catches_mistyped_options_and_names(tmp_path, monkeypatch):
    pytest.importorskip("mypy", reason="needs mypy")
    program = tmp_path / "program.py"
    program.write_text(PROGRAM, encoding="utf-8")
    monkeypatch.setenv("MYPYPATH", str(ROOT / "src"))
    done = subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True)
    wrong = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", done.stdout))) == wrong, done.stdout + done.stderr


@pytest.mark.parametrize("stub", sorted((ROOT / "src").rglob("*.pyi")), ids=lambda stub: stub.parent.name)
def test_a_package_exports_what_its_stub_promises(stub):
    package = import_module(".".join(stub.parent.relative_to(ROOT / "src").parts))
    imports = [node for node in ast.parse(stub.read_text(encoding="utf-8")).body if isinstance(node, ast.ImportFrom)]
    promised = {own.asname: getattr(import_module(node.module), own.name) for node in imports for own in node.names}
    assert {name: getattr(package, name) for name in package.__all__} == promised
