import pytest

import textlode as tl
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.errors import InputError, TextlodeError


def test_following_the_suggestions_teaches_the_subjects(index, articles, hostile):
    index.delete([hostile["id"]])
    truth, teacher, asked = {article["id"]: article["category"] for article in articles}, Teacher(index), []
    for _ in range(20):
        asked.append(id := teacher.lesson().next[0]["id"])
        teacher.label(id, truth[id])
    lesson = teacher.lesson()
    assert len(set(asked)) == sum(lesson.counts.values()) == 20
    assert lesson.accuracy >= 0.7 and lesson.held_out <= 20
    teacher.predict()
    assert sum(index.get(id)["label_predicted"] == truth[id] for id in truth.keys() - asked) >= 18


def test_suggestions_keep_to_the_selection_and_skip(index):
    teacher, selection = Teacher(index), Selection(index, "telescope")
    first = teacher.lesson(selection).next[0]["id"]
    offered = {own["id"] for own in teacher.lesson(selection, skip=[first]).next}
    assert offered == set(index.search("telescope", 50).ids) - {first}


def test_labels_survive_reopening_and_indexing_again(tmp_path):
    (sheet := tmp_path / "rows.csv").write_text("id,text\n1,first words\n2,second words\n")
    index = tl.Index.create(tmp_path / "x.lode")
    index.sync(tl.read(sheet))
    assert Teacher(index).label("1", " Very  good ") == Teacher(index).label("2", "very GOOD") == "Very good"
    Teacher(index).label("2", None)
    sheet.write_text("id,text\n2,second words\n1,first words changed\n")
    index.sync(tl.read(sheet))
    assert Teacher(tl.Index.open(index.path), "Label").counts() == {"Very good": 1}


@pytest.mark.parametrize("field", ["id", "text", "title", "date", "path", "_source", "a b"])
def test_other_fields_are_not_written_over(index, field):
    with pytest.raises(InputError):
        Teacher(index, field)


def test_predictions_do_not_replace_the_documents_own_field(index):
    index.add([{"text": "x", "label_predicted": ["mine"]}])
    with pytest.raises(InputError, match="of their own"):
        Teacher(index).predict()


def test_a_label_taken_back_does_not_hide_a_later_one_from_the_source():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "words"}])
    Teacher(index).label("a", "slip")
    Teacher(index).label("a", None)
    assert "label" not in index.get("a")
    index.add([{"id": "a", "text": "words", "label": "right"}])
    assert index.get("a")["label"] == "right"


def test_labels_join_the_classes_that_the_documents_brought(index, hostile):
    assert Teacher(index, "category").label(hostile["id"], "Astronomy") == "astronomy"
    assert Teacher(index, "category").lesson().counts["astronomy"] == 9
    index.add([{"id": "n", "text": "words", "label": 0}])
    assert Teacher(index).label("1", "0") == 0
    assert Teacher(index).label("2", ["a", "a ", " "]) == ["a"]


def test_a_question_mark_is_no_label(index):
    index.update(["1", "2", "3", "4"], label=["money", "cooking", "Money", "?"])
    teacher = Teacher(index)
    assert sorted(teacher.counts().values()) == [1, 2]
    assert teacher.labels()["id"].to_pylist() == ["1", "2", "3"]


def test_class_names_alone_start_a_model_which_labels_then_correct(index, articles):
    try:
        tl.Encoder()
    except TextlodeError as error:
        pytest.skip(f"needs the embeddings model: {error}")
    teacher, truth = Teacher(index), {article["id"]: article["category"] for article in articles}
    teacher.name_classes(dict.fromkeys(truth.values(), ""))
    assert teacher.lesson().next[0]["predicted"] in truth.values()
    for _ in range(2):
        teacher.predict()
        assert sum(index.get(id)["label_predicted"] == truth[id] for id in truth) >= 32
        teacher.answer(id := teacher.lesson().next[0]["id"], truth.get(id, "astronomy"))
    assert teacher.lesson().accuracy is None  # The guesses that stand in for labels are not scored.


def test_labels_are_learnt_from_where_the_names_cannot_be(index, monkeypatch, caplog):
    monkeypatch.setattr("textlode.models.embedder._default_model", lambda _: str(index.path / "no such model"))
    teacher = Teacher(index)
    teacher.name_classes(["stars", "food"])
    assert teacher.lesson().model is None and "names are not used" in caplog.text
    assert [own["label"] for own in teacher.overview()["classes"]] == ["stars", "food"]
