"""The tags and keys of model files stay as they are, whatever the code's own names become."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pandas as pd
import pytest
from fixtures import make
from fixtures.answers import archives, recorded, stored_names, unpack

import textlode as tl
from textlode.core.errors import InputError
from textlode.core.saveable import Saveable
from textlode.models import model_file

TAGS = model_file._tags()
SELDOM = {("models.Classifier", "columns_"), ("models.Clusterer", "landmarks_")}  # keys that no fixture has
PRETRAINED = ("models.EncoderScorer", "models.EntityModel")  # which need a model, and have tests of their own


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack(archives("models")[-1], tmp_path_factory.mktemp("models"))


def test_the_table_has_the_names_in_the_fixtures(stored):
    listed = {(tag.name, key) for tag in TAGS.values() for key in tag.attributes if key != "feature_names_in_"}
    found = set().union(*(stored_names(stored / name) for name in recorded(archives("models")[-1])))
    found |= {*PRETRAINED, *((tag, key) for tag in PRETRAINED for key in ("identity", "languages"))}
    assert listed.union(TAGS) == found | SELDOM, "Tags and keys never change. For new ones, run tests/fixtures/make.py."


def test_every_class_that_can_be_saved_has_a_tag_that_leads_to_it():
    for module in pkgutil.walk_packages(tl.__path__, "textlode."):
        if module.name.split(".")[1] not in ("__main__", "distributed"):
            import_module(module.name)

    def family(base):
        return {base}.union(*(family(kind) for kind in base.__subclasses__() if "textlode." in kind.__module__))

    kinds = {f"{kind.__module__}.{kind.__qualname__}": kind for kind in family(Saveable)}
    leaves = {path for path, kind in kinds.items() if family(kind) == {kind}}
    assert leaves <= {tag.class_path for tag in TAGS.values()} <= kinds.keys()


@pytest.mark.parametrize(("name", "train"), [pytest.param(name, train, id=name) for name, train, _ in make.models()])
def test_a_new_model_is_saved_under_the_same_names(name, train, stored, tmp_path):
    train().save(tmp_path / name)
    assert stored_names(tmp_path / name) - SELDOM == stored_names(stored / name)


def test_keys_that_few_models_have_are_saved(tmp_path):
    records = [doc | {"label": label} for doc, label in zip(make.DOCS, make.LABELS, strict=True)]
    tl.train_classifier(records, "label")[0].save(tmp_path / "table")
    tl.Clusterer(3, method="em", lsi=4).fit(make.DOCS).save(tmp_path / "landmarks")
    assert stored_names(tmp_path / "table") | stored_names(tmp_path / "landmarks") >= SELDOM


@pytest.mark.parametrize("tag", [name for name, tag in TAGS.items() if "n_features_in_" in tag.attributes])
def test_the_names_of_a_frames_columns_are_saved(tag, tmp_path):
    frame = pd.DataFrame(make.MATRIX, columns=list("abcdefghi"))
    model = pkgutil.resolve_name(TAGS[tag].class_path)()
    model.set_params(**{name: 2 for name in ("n_clusters", "n_components", "split") if name in model.get_params()})
    model.fit(frame, [0, 1] * 12).save(tmp_path / "model")
    assert list(getattr(tl.load(tmp_path / "model"), "feature_names_in_", frame)) == list(frame)


class Renamed(Saveable):
    """``Hierarchy`` after a move, with other names for itself and its attribute."""


def test_a_class_and_its_attributes_can_be_renamed(monkeypatch, tmp_path):
    tree, _ = tl.Clusterer(3).fit(make.DOCS).hierarchy()
    tree.save(tmp_path / "before")
    tag = model_file._Tag("cluster.Hierarchy", f"{__name__}.Renamed", {"linkage": "merges"})
    monkeypatch.setitem(TAGS, tag.name, tag)
    loaded = tl.load(tmp_path / "before")
    assert type(loaded) is Renamed and list(vars(loaded)) == ["merges"] and (loaded.merges == tree.linkage).all()
    loaded.save(tmp_path / "after")
    assert stored_names(tmp_path / "after") == stored_names(tmp_path / "before")
    loaded.joins = vars(loaded).pop("merges")
    with pytest.raises(InputError, match=r"no place for Renamed\.joins"):
        loaded.save(tmp_path / "careless")


def test_loading_imports_only_what_the_file_needs(stored):
    script = "import sys, textlode; textlode.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, stored / "vectorizer"], text=True).split()
    assert "textlode.vectors.space" in loaded
    assert not {"sklearn", "textlode.classify", "textlode.extract", "textlode.topics"}.intersection(loaded)
