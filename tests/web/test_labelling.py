import random
import threading

import pytest

import textlode as tl
from textlode.api.labelling import Labeller
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.errors import ConflictError, InputError


def indexed(*labels, path=None, **options):
    index = tl.Index.create(path, types={"label": "keyword"} | options)
    index.add([{"id": str(n), "text": f"words number{n}", "label": own} for n, own in enumerate(labels)])
    return index


def held(index):
    return [row.get("label") for row in map(index.get, map(str, range(len(index))))]


def keys(index):
    return {own.key: own.label for own in Labeller(index).given().listed()}


@pytest.mark.parametrize("form", [list, "; ".join, repr, "|".join])
def test_one_of_several_labels_comes_and_goes_however_the_cell_is_written(form):
    index = indexed(form(["wheat", "corn", "oats"]), form(["corn", "wheat"]), form(["oats"]))
    labeller = Labeller(index)
    assert labeller.counts() == {"wheat": 2, "corn": 2, "oats": 2}
    labeller.answer("0", "rice", action="add")
    labeller.answer("0", "CORN", action="remove")
    assert index.get("0")["label"] == ["wheat", "oats", "rice"]
    assert labeller.counts() == {"wheat": 2, "corn": 1, "oats": 2, "rice": 1}


@pytest.mark.parametrize("label", ["n/a", "?", "-", "TBD", "a; b", "=1+1"])
def test_a_label_that_is_typed_is_taken_as_it_is(label):
    index = indexed("a", "b", "n/a", None)
    teacher = Teacher(index)
    edit = teacher.answer("3", label)
    assert teacher.counts() == {"a": 1, "b": 1, label: 1}
    assert label in teacher.model().classes_
    teacher.undo(edit)
    assert teacher.counts() == {"a": 1, "b": 1}


@pytest.mark.parametrize("kind", ["keyword", "text"])
def test_renaming_and_merging_reach_every_document_and_can_be_undone(kind):
    index = indexed(*["spam", "Spam", "junk", "ham"] * 3, label=kind)
    labeller = Labeller(index)
    before = keys(index)
    edit = labeller.rename("SPAM", "junk")
    assert held(index) == ["junk", "junk", "junk", "ham"] * 3 and len(edit.ids) == 6
    assert index.count("label:junk") == 9
    labeller.undo(edit)
    assert [label.lower() for label in held(index)] == ["spam", "spam", "junk", "ham"] * 3 and keys(index) == before
    labeller.rename("ham", "Ham")
    labeller.rename("junk", None)
    assert held(index)[2:4] == [None, "Ham"]


def test_keys_keep_their_meaning(tmp_path):
    index = indexed("b", "b", "a", *[None] * 6, path=tmp_path / "x.lode")
    labeller = Labeller(index)
    assert keys(index) == {"1": "b", "2": "a"}
    for id in "345":
        labeller.answer(id, "a")
    labeller.answer("6", "c")
    labeller.rename("a", "z")
    labeller.rename("b", "c")
    labeller.answer("7", "d")
    index.compact()
    index.check()
    assert keys(tl.Index.open(index.path)) == {"2": "z", "3": "c", "4": "d"}


def test_what_was_not_seen_is_not_replaced(tmp_path):
    index = indexed("a", None, path=tmp_path / "x.lode")
    mine, theirs = Labeller(index), Labeller(tl.Index.open(index.path))
    version = mine.version("1")
    theirs.answer("1", "b", seen=[])
    with pytest.raises(ConflictError, match="now labelled b"):
        mine.answer("1", "a", seen=[])
    assert mine.answer("1", "B", seen=[]).ids == []  # as when a request is sent again
    theirs.rename("a", "c")
    with pytest.raises(ConflictError, match="no label 'a'"):
        mine.answer("1", "a", new=False)
    theirs.index.add([{"id": "1", "text": "other words"}])
    with pytest.raises(ConflictError, match="text"):
        mine.answer("1", "c", version=version)
    assert held(index) == ["c", "b"]


def test_labels_that_are_added_at_once_all_stay(tmp_path):
    index = indexed(["a"], path=tmp_path / "x.lode")

    def add(label):
        Labeller(tl.Index.open(index.path)).answer("0", label, action="add")

    threads = [threading.Thread(target=add, args=[label]) for label in "bcdef"]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    index.refresh()
    assert sorted(index.get("0")["label"]) == list("abcdef")


def test_a_whole_selection_is_labelled():
    index = indexed("a", None, None, None)
    labeller, selection = Labeller(index), Selection(index, ids=["0", "1", "2"])
    with pytest.raises(ConflictError, match="3 documents"):
        labeller.label_all(selection, "b", count=2)
    edit = labeller.label_all(selection, "b", count=3)
    assert held(index) == ["a", "b", "b", None]
    labeller.answer("2", "c")
    assert labeller.undo(edit).ids == ["1"] and held(index) == ["a", None, "c", None]
    labeller.label_all(selection, "b", action="add")
    assert held(index) == [["a", "b"], "b", ["c", "b"], None]


def test_an_earlier_answer_is_undone_without_the_later_ones():
    index = indexed(["a", "b"])
    labeller = Labeller(index)
    added, removed = labeller.answer("0", "c", action="add"), labeller.answer("0", "a", action="remove")
    labeller.answer("0", "d", action="add")
    labeller.undo(added)
    labeller.undo(removed)
    assert held(index) == [["b", "d", "a"]]


def test_no_prediction_outlives_its_class(index, articles):
    teacher = Teacher(index)
    edits = {own["category"]: teacher.answer(own["id"], own["category"]) for own in articles[::8]}
    teacher.predict()
    first, second, third, *others = edits
    before = teacher.predicted().counts
    teacher.undo(edits[first])
    teacher.rename(second, "renamed")
    assert first in before and index.count(f"label_predicted:{first}") == 0
    assert index.count("label_predicted:renamed") == before[second]
    for label in (third, *others):
        teacher.rename(label, None)
    assert teacher.predicted().counts == {}


@pytest.mark.parametrize("seed", range(4))
def test_any_steps_agree_with_sets_and_are_undone_in_reverse(seed):
    choose, names = random.Random(seed), ["a", "b", "c", "n/a"]
    truth = [set(choose.sample(names[:3], choose.randint(1, 2))) for _ in range(5)]
    index = indexed(*map(sorted, truth))
    labeller, steps = Labeller(index), []
    for _ in range(20):
        row, one, other, before = choose.randrange(5), *choose.sample(names, 2), (list(truth), keys(index))
        action = choose.choice(["set", "add", "remove", "rename"])
        if action != "rename":
            edit = labeller.answer(str(row), one, action=action)
            truth[row] = {"set": {one}, "add": truth[row] | {one}, "remove": truth[row] - {one}}[action]
        elif one in labeller.counts():
            edit, truth = labeller.rename(one, other), [own - {one} | {other} if one in own else own for own in truth]
        else:
            continue
        assert [set(own or ()) for own in held(index)] == truth
        steps.append((edit, before))
    for edit, before in reversed(steps):
        labeller.undo(edit)
        assert ([set(own or ()) for own in held(index)], keys(index)) == before


def test_bad_answers_are_refused():
    labeller = Labeller(indexed("a"))
    for label, options in ((" ", {}), ("b", {"action": "toggle"})):
        with pytest.raises(InputError):
            labeller.answer("0", label, **options)
    with pytest.raises(InputError, match="two classes"):
        labeller.name_classes(["only one"])
