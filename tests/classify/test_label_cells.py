"""Labels as other programs save them."""

import json

import numpy as np
import pandas as pd
import pytest

import textlode as tl
from textlode.models.classifier.label_cells import unpacked

LABELS = [["billing", "login"], ["billing"], ["login"], ["can't pay, sadly"]] * 3
TEXTS = [" ".join(labels) + f" ticket {number}" for number, labels in enumerate(LABELS)]


def studio(labels):
    skipped = {"result": [], "was_cancelled": True}
    return [{"result": [{"type": "choices", "value": {"choices": own}}]} for own in (["old"], labels)] + [skipped]


SPELLINGS = {
    "pandas": str,
    "json": json.dumps,
    "tuple": lambda labels: str(tuple(labels)),
    "set": lambda labels: str(set(labels)),
    "frozenset": lambda labels: str(frozenset(labels)),
    "numpy": lambda labels: str(np.array(labels)),
    "numpy repr": lambda labels: repr(np.array(labels)),
    "numpy strings": lambda labels: str(list(np.array(labels))),
    "r": lambda labels: f"c({json.dumps(labels)[1:-1]})" if labels[1:] else labels[0],
    "doccano": "#".join,
    "label studio": lambda labels: json.dumps({"choices": labels}) if labels[1:] else labels[0],
    "label studio's annotations": lambda labels: json.dumps(studio(labels)),
    "argilla": lambda labels: str([{"user_id": "u1", "value": labels, "status": "submitted"}]),
    "spacy": lambda labels: str({"other": 0.0} | dict.fromkeys(labels, 1.0)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_that_another_program_saved_gives_the_same_classes(tmp_path, spelling):
    pd.DataFrame({"text": TEXTS, "label": map(SPELLINGS[spelling], LABELS)}).to_csv(tmp_path / "t.csv", index=False)
    model, _ = tl.train_classifier(tl.read(tmp_path / "t.csv"), folds=0)
    assert model.classes_.tolist() == ["billing", "can't pay, sadly", "login"] and model.multilabel_
    assert tl.evaluate_classifier(model, tl.read(tmp_path / "t.csv")).report.classes == model.classes_.tolist()


def test_so_does_a_column_in_python():
    model = tl.Classifier().fit(TEXTS, pd.Series(map(str, LABELS)))
    assert sorted(model.predict(["billing login"])[0]) == ["billing", "login"]


def test_json_exports_of_label_studio_and_prodigy(tmp_path):
    tasks = [{"data": {"text": text}, "annotations": studio(own)} for text, own in zip(TEXTS, LABELS, strict=True)]
    (tmp_path / "studio.json").write_text(json.dumps(tasks))
    answers = [{"text": text, "accept": own, "answer": "accept"} for text, own in zip(TEXTS, LABELS, strict=True)]
    answers.append({"text": "junk", "accept": ["wrong"], "answer": "reject"})
    (tmp_path / "prodigy.jsonl").write_text("\n".join(map(json.dumps, answers)))
    for name, label in (("studio.json", "annotations"), ("prodigy.jsonl", None)):
        model, _ = tl.train_classifier(tl.read(tmp_path / name), label, folds=0)
        assert model.classes_.tolist() == ["billing", "can't pay, sadly", "login"] and model.examples_ == len(TEXTS)
        assert sorted(model.predict(["billing login"])[0]) == ["billing", "login"]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("key", ["text", "my_text"])
def test_a_whole_task_of_label_studio_is_read_with_no_options(tmp_path, name, key):
    tasks = [
        {"id": number, "created_at": "2024-03-09T21:52:49Z", "file_upload": "tickets.csv"}
        | {"data": {key: f"{text} as it was sent", "category": "imported"}, "annotations": studio(own)}
        for number, (text, own) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    (tmp_path / name).write_text(json.dumps(tasks) if name == "t.json" else "\n".join(map(json.dumps, tasks)))
    assert [record["text"] for record in tl.read(tmp_path / name)] == [task["data"][key] for task in tasks]
    model, _ = tl.train_classifier(tl.read(tmp_path / name), folds=0)
    assert model.classes_.tolist() == ["billing", "can't pay, sadly", "login"]


def test_the_fields_of_an_argilla_record_are_its_own(tmp_path):
    record = {"status": "completed", "fields": {"text": "Wrong bill"}, "responses": {"label": [{"value": "billing"}]}}
    (tmp_path / "t.json").write_text(json.dumps([record]))
    assert [record["text"] for record in tl.read(tmp_path / "t.json")] == ["Wrong bill"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[ 2 14]", "[2]", "[]", "", None], [[2, 14], [2], [], "", None]),
        (["{oil,gas}", "{oil}"], [["oil", "gas"], ["oil"]]),
        (["[crude oil, gas]", "[gas]"], [["crude oil", "gas"], ["gas"]]),
        (["set()", '["\\ud83d\\ude00"]', "['a\\'b' 'c']"], [[], ["😀"], ["a'b", "c"]]),
    ],
)
def test_other_spellings_of_lists(cells, labels):
    assert unpacked(cells) == labels


@pytest.mark.parametrize(
    "cells",
    [
        ["[0, 10]", "[10, 20]"],
        ["[0, 10]", "(10, 20]"],
        ["[spam]", "[ham]"],
        ["Other ('misc')", "(none)", ":)", "[a, b]"],
    ],
)
def test_labels_that_only_have_brackets_stay_whole(cells):
    assert unpacked(cells) == cells


def test_a_sharp_sign_in_a_name_parts_nothing():
    rows = [{"text": f"about {name} {n}", "label": name} for name in ("C#", "F#", "C") for n in range(3)]
    assert tl.train_classifier(rows, folds=0)[0].classes_.tolist() == ["C", "C#", "F#"]
