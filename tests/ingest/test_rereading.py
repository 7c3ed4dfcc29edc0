"""A file that has not changed keeps its labels and its own vectors, however differently it is read."""

import numpy as np
import openpyxl
import pytest
from labelling import TEXTS, csv, label_all

import textlode as tl


def label_with(index, name):
    table = index.select()
    index.update(table["id"].to_pylist(), label=[f"for {value}" for value in table[name].to_pylist()])


def are_labelled_with(index, name):
    return all(row["label"] == f"for {row[name]}" for row in index.select().to_pylist())


@pytest.mark.parametrize("key", ["id", "n"])
def test_another_encoding_changes_every_word(index, tmp_path, key):
    words = ["привет", "кошка", "собака", "дерево", "молоко"]
    path = tmp_path / "t.csv"
    path.write_bytes(csv(f"{key},text", enumerate(words)).encode("cp1251"))
    index.sync(tl.read(path, encoding="koi8-r"))
    label_with(index, key)
    index.embed(vectors=np.eye(5))
    assert index.sync(tl.read(path, encoding="cp1251")).orphaned == 0 and are_labelled_with(index, key)
    assert [index.search("", vector=row, ranking="hybrid", k=1)[0].fields["text"] for row in np.eye(5)] == words


def test_a_whole_file_keeps_its_own_vector(index, write, tmp_path):
    write("docs/a.txt", "привет".encode("cp1251"))
    write("docs/b.txt", "кошка".encode("cp1251"))
    index.sync(tl.read(tmp_path / "docs", encoding="koi8-r"))
    index.embed(vectors=np.eye(2))
    index.sync(tl.read(tmp_path / "docs", encoding="cp1251"))
    assert index.search("", vector=np.eye(2)[1], ranking="hybrid", k=1)[0].fields["text"] == "кошка"


@pytest.mark.parametrize("key", ["id", "n"])
def test_another_sheet_has_other_rows(index, tmp_path, key):
    book = openpyxl.Workbook()
    for name, texts in ("Jan", TEXTS[:3]), ("Feb", TEXTS[3:]):
        sheet = book.create_sheet(name)
        for row in [(key, "text"), *enumerate(texts)]:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    index.sync(tl.read(path, sheet="Jan"))
    label_all(index)
    assert index.sync(tl.read(path, sheet="Feb")).orphaned == 3


def test_a_table_is_saved_again_with_its_values_written_otherwise(index, write):
    rows = [(["yes", "no"][n % 2], f"${n}.10", f"{n + 13}/01/2024") for n in range(15)]
    index.sync(tl.read(write("t.csv", csv("text,price,day", rows))))
    index.update(index.select()["id"].to_pylist(), label=[f"for {n}.1" for n in range(15)])
    rows = [(["yes", "no"][n % 2], f"{n}.1", f"2024-01-{n + 13}") for n in range(15)]
    index.sync(tl.read(write("t.csv", csv("text,price,day", rows[::-1]))))
    assert are_labelled_with(index, "price")
