"""Values set by ``update`` follow their documents, and never pass to others."""

import os
import re
import shutil
import threading
import zipfile

import numpy as np
import pytest
from labelling import TEXTS, csv, label_all, labels

import textlode as tl
from textlode.index.writer import Writer
from textlode.ingest import sync_run
from textlode.ingest.versions import Versions
from textlode.reading import gathering


@pytest.fixture
def docs(write, tmp_path):
    for number, text in enumerate(TEXTS[:3], 1):
        write(f"docs/{number}.txt", text)
    return tmp_path / "docs"


@pytest.fixture
def before(index, docs):
    index.sync(tl.read(docs))
    return label_all(index)


def swap(one, other):
    spare = one.rename(one.with_suffix(".spare"))
    other.rename(one)
    spare.rename(other)


def copy_and_remove(old, new):
    shutil.copytree(old, new, copy_function=shutil.copyfile)
    shutil.rmtree(old)
    return new


def test_files_that_take_each_others_names(index, docs, before):
    for number in 3, 2, 1:
        (docs / f"{number}.txt").rename(docs / f"{number + 1}.txt")
    assert index.sync(tl.read(docs)).orphaned == 0 and labels(index) == before
    swap(docs / "2.txt", docs / "3.txt")
    index.add(tl.read(docs))
    assert labels(index) == before


def test_a_file_that_is_rewritten_under_its_name_keeps_its_label(index, docs, before, write):
    write("docs/1.txt", TEXTS[4])
    index.sync(tl.read(docs))
    assert labels(index)[TEXTS[4]] == before[TEXTS[0]]


def test_an_edited_file_is_known_under_another_name_though_its_own_is_taken(index, docs, before, write):
    write("docs/renamed.txt", edited := TEXTS[0] + " Urgent.")
    write("docs/1.txt", TEXTS[4])
    index.sync(tl.read(docs))
    assert (labels(index)[edited], labels(index)[TEXTS[4]]) == (before[TEXTS[0]], None)


def test_a_deleted_files_label_waits_for_its_content_and_not_for_its_name(index, docs, before, write, cli, tmp_path):
    (docs / "1.txt").unlink()
    result = cli("index", index.path, docs, "--json")
    assert result.rows()[0]["orphaned"] == 1 and "textlode orphans" in result.err
    write("docs/1.txt", TEXTS[4])
    index.sync(tl.read(docs))
    assert labels(index)[TEXTS[4]] is None and index.info()["orphans"] == 1
    path = str(docs / "1.txt")
    expected = [{"id": path, "source": path, "excerpt": TEXTS[0], "label": before[TEXTS[0]]}]
    assert index.orphans().to_pylist() == cli("orphans", index.path, "--json").rows() == expected
    index.compact()
    assert index.orphans()["excerpt"].to_pylist() == [None]
    write("docs/restored.txt", TEXTS[0])
    index.sync(tl.read(docs))
    assert labels(index) == before | {TEXTS[4]: None} and not len(index.orphans())


def test_files_with_no_text_are_known_by_their_names(index, write, tmp_path):
    paths = [write(f"docs/{name}.html", f'<img src="{name}.png">') for name in "ab"]
    index.sync(tl.read(tmp_path / "docs"))
    index.update(list(map(str, paths)), label=["a", "b"])
    paths[0].unlink()
    write("docs/c.html", '<img src="c.png">')
    write("docs/moved/b.html", paths[1].read_text())
    paths[1].unlink()
    index.sync()
    assert {row["id"][-6:]: row["label"] for row in index.select().to_pylist()} == {"b.html": "b", "c.html": None}


def test_orphans_are_exported_and_cleared(index, docs, before, cli, tmp_path):
    (docs / "1.txt").unlink()
    index.sync(tl.read(docs))
    assert cli("orphans", index.path, "-o", tmp_path / "lost.csv", "--clear").code == 0
    assert [row["label"] for row in tl.read(tmp_path / "lost.csv")] == [before[TEXTS[0]]]
    assert "Every value" in cli("orphans", index.path).err


@pytest.mark.parametrize("how", ["another name", "the same name", "replace", "after a sync"])
def test_next_months_table_with_the_same_ids(index, write, how):
    january = write("docs/jan.csv", csv("id,text", enumerate(TEXTS[:3])))
    index.sync(tl.read(january.parent))
    label_all(index)
    if how != "replace":
        january.unlink()
    if how == "after a sync":
        index.sync(tl.read(january.parent), allow_empty=True)
    write("docs/jan.csv" if how == "the same name" else "docs/feb.csv", csv("id,text", enumerate(TEXTS[3:])))
    index.sync(tl.read(january.parent), replace=how == "replace")
    assert labels(index) == dict.fromkeys(TEXTS[3:]) and len(index.orphans()) == 3


def test_a_missing_tables_ids_are_not_free_for_another_table(index, write):
    january = write("jan.csv", csv("id,text", enumerate(TEXTS[:3])))
    index.sync(tl.read(january))
    before = label_all(index)
    january.unlink()
    with pytest.raises(tl.TextlodeError, match=r"feb\.csv was left out"):
        index.sync(tl.read(write("feb.csv", csv("id,text", enumerate(TEXTS[3:])))))
    assert labels(index) == before


@pytest.mark.parametrize("ids", [[7, 7, 8, 7], [1, 2, 3, 4]], ids=["repeated", "numbered"])
def test_a_table_is_sorted_and_its_ids_stay_where_they_were(index, write, ids):
    path = write("t.csv", csv("id,text", zip(ids, TEXTS[:4], strict=True)))
    index.sync(tl.read(path))
    before = label_all(index)
    texts = [TEXTS[3], TEXTS[0], TEXTS[2], TEXTS[1].replace("refund", "repay")]
    index.sync(tl.read(write("t.csv", csv("id,text", zip(ids, texts, strict=True)))))
    before[texts[3]] = before.pop(TEXTS[1])
    assert labels(index) == before


def test_rows_with_their_own_ids_are_not_confused_by_likeness(index, write):
    rows = [(number, f"Order {number} has not arrived, and the courier does not answer") for number in range(5)]
    index.sync(tl.read(write("t.csv", csv("id,text", rows[:4]))))
    before = label_all(index)
    index.sync(tl.read(write("t.csv", csv("id,text", [(0, TEXTS[0]), *rows[1:3], rows[4]]))))
    kept = {text: before[text] for _, text in rows[1:3]}
    assert labels(index) == kept | {TEXTS[0]: before[rows[0][1]], rows[4][1]: None}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("recieve", "receive"),
        ("Teh printer is broken", "The printer is broken"),
        ("My pasword was reset", "My password was reset"),
        ("打印机坏了，请尽快派人来修里", "打印机坏了，请尽快派人来修理"),
        ("The lift stops between floors", "The lift stops between two floors"),
    ],
)
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_typo_is_mended_in_a_table_without_ids(index, write, old, new, is_sorted):
    texts = [*TEXTS[:3], old, *TEXTS[3:]]
    index.sync(tl.read(write("t.csv", csv("text,n", ([text, len(text) // 40] for text in texts)))))
    before = label_all(index)
    texts[3] = new
    rows = ([text, len(text) // 40] for text in (sorted(texts) if is_sorted else texts))
    index.sync(tl.read(write("t.csv", csv("text,n", rows))))
    before[new] = before.pop(old)
    assert labels(index) == before


def test_every_row_is_tidied_in_its_place_and_no_search_is_needed(index, write, monkeypatch):
    texts = [f"{TEXTS[number % 6]} Case {number}." for number in range(300)]
    index.sync(tl.read(write("t.csv", csv("text", ([text.upper()] for text in texts)))))
    before, searches, search = label_all(index), [], Versions.search
    monkeypatch.setattr(Versions, "search", lambda *arguments: searches.append(1) or search(*arguments))
    index.sync(tl.read(write("t.csv", csv("text", ([text] for text in texts)))))
    assert labels(index) == {text: before[text.upper()] for text in texts} and len(searches) < 100


def test_a_row_that_goes_does_not_label_a_like_one_that_comes(index, write):
    rows = [[f"Ticket {number} is about the printer on the second floor"] for number in range(40)]
    index.sync(tl.read(write("t.csv", csv("text", rows[:30]))))
    before = label_all(index)
    assert index.sync(tl.read(write("t.csv", csv("text", rows[10:])))).orphaned == 10
    assert labels(index) == {text: before.get(text) for (text,) in rows[10:]}


def test_labels_stay_off_the_paraphrases_in_a_rolling_export(index, write, data):
    questions = list(dict.fromkeys(row["text"].strip() for row in tl.read(data / "banking77/train.jsonl.gz")))
    rows = [[text] for text in questions[:1200] if text.isprintable() and '"' not in text]
    index.sync(tl.read(write("t.csv", csv("text", rows[:800]))))
    before = label_all(index)
    index.sync(tl.read(write("t.csv", csv("text", rows[400:]))))
    assert labels(index) == {text: before.get(text) for (text,) in rows[400:]}


def test_labels_stay_off_the_paraphrases_that_take_their_places(index, write, data):
    questions = list(dict.fromkeys(row["text"].strip() for row in tl.read(data / "banking77/train.jsonl.gz")))
    rows = [[text] for text in questions[:1600] if text.isprintable() and '"' not in text]
    index.sync(tl.read(write("t.csv", csv("text", rows[::2]))))
    label_all(index)
    index.sync(tl.read(write("t.csv", csv("text", rows[1::2]))))
    for text, label in labels(index).items():
        assert label is None or re.findall(r"\w+", label.lower())[1:] == re.findall(r"\w+", text.lower())


def test_rows_that_repeat_each_other_keep_their_own_ids(index, write):
    rows = [[number, ["open", "closed"][number % 2], "Ann"] for number in range(8)]
    index.sync(tl.read(write("t.csv", csv("id,text,owner", rows))))
    index.update(ids := list(map(str, range(8))), label=ids)
    rows[0][1], rows[1][1], rows[2][0] = "closed", "open", 8
    index.sync(tl.read(write("t.csv", csv("id,text,owner", rows))))
    assert [row["label"] for row in index.select().to_pylist()] == ["0", "1", None, *ids[3:]]


def test_a_table_is_renamed_and_gets_a_column(index, write, tmp_path):
    path = write("docs/old.csv", csv("text", ([text] for text in TEXTS)))
    index.sync(tl.read(path.parent))
    before = label_all(index)
    path.unlink()
    write("docs/new.csv", csv("text,seen", ([text, "yes"] for text in TEXTS[::-1])))
    index.sync()
    assert labels(index) == before


def test_rows_with_the_same_text_are_told_apart_by_their_other_cells(index, write):
    rows = [("OK", "Ann", "Oslo"), ("OK", "Bob", "Lima"), (TEXTS[0], "Cy", "Rome")]
    index.sync(tl.read(write("t.csv", csv("text,name,city", rows))))
    table = index.select()
    index.update(table["id"].to_pylist(), label=table["name"].to_pylist())
    index.sync(tl.read(write("t.csv", csv("text,name,city,seen", ([*row, "yes"] for row in rows[::-1])))))
    assert index.select()["label"].to_pylist() == ["Cy", "Bob", "Ann"]


def test_a_sentence_is_put_at_the_top_of_passages(index, write):
    path = write("long.txt", " ".join(TEXTS[1:]))
    index.sync(tl.read(path, passages=15))
    before = label_all(index)
    assert len(before) == 5
    index.sync(tl.read(write("long.txt", " ".join(TEXTS))))
    assert labels(index) == before | {TEXTS[0]: None}


def test_passages_whose_bounds_shift_keep_labels_only_with_their_text(index, write):
    random = np.random.default_rng(0)
    sentences = [" ".join(f"w{n}" for n in random.integers(5000, size=9)).capitalize() + "." for _ in range(61)]
    index.sync(tl.read(write("long.txt", " ".join(sentences[1:])), passages=50))
    count = len(label_all(index))
    index.sync(tl.read(write("long.txt", " ".join(sentences))))
    shares = [np.mean([word in label for word in text.split()]) for text, label in labels(index).items() if label]
    assert len(shares) == count and min(shares) > 0.7


@pytest.mark.parametrize("originals", ["removed", "kept"])
@pytest.mark.parametrize("named", [True, False])
def test_an_index_is_copied_with_its_sources(write, tmp_path, originals, named):
    write("old/docs/a.txt", TEXTS[0])
    write("old/docs/b.txt", TEXTS[1])
    write("old/t.csv", csv("id,text", enumerate(TEXTS[2:4])))
    index = tl.Index.create(tmp_path / "old/i.lode")
    index.sync(tl.read(tmp_path / "old/docs", tmp_path / "old/t.csv"))
    before = label_all(index)
    new = shutil.copytree(tmp_path / "old", tmp_path / "new/deeper", copy_function=shutil.copyfile)
    if originals == "removed":
        shutil.rmtree(tmp_path / "old")
    index = tl.Index.open(new / "i.lode")
    for documents in [tl.read(new / "docs"), tl.read(new / "t.csv")] if named else [None]:
        index.sync(documents)
    assert labels(index) == before and str(new / "docs/a.txt") in index
    assert index.sync().unchanged == 3


def test_an_index_that_moves_alone_keeps_its_sources(index, docs, before, write, tmp_path):
    write("elsewhere/docs/other.txt", TEXTS[5])
    moved = tl.Index.open(index.path.rename(tmp_path / "elsewhere/i.lode"))
    assert moved.sync().unchanged == 3 and labels(moved) == before


@pytest.mark.parametrize("move", [os.rename, copy_and_remove])
@pytest.mark.parametrize("change", ["edit", "rewrite", "delete"])
def test_a_folder_is_renamed_while_one_file_changes(index, docs, before, move, change):
    label = before.pop(TEXTS[0])
    if change == "delete":
        (docs / "1.txt").unlink()
    else:
        (docs / "1.txt").write_text(text := TEXTS[5] if change == "rewrite" else TEXTS[0] + " Mended.")
        before[text] = label
    move(docs, docs.with_name("renamed"))
    index.sync(tl.read(docs.with_name("renamed")))
    assert labels(index) == before and index.sync().unchanged == len(before)


def test_a_missing_folder_is_not_taken_for_another_with_the_same_names(index, docs, before, write):
    shutil.rmtree(docs)
    for number, text in enumerate(TEXTS[3:], 1):
        write(f"next/{number}.txt", text)
    index.sync(tl.read(docs.with_name("next")))
    assert labels(index) == before | dict.fromkeys(TEXTS[3:])


@pytest.mark.parametrize("header", ["id,text", "n,text"])
def test_a_table_is_renamed_and_a_row_appended(index, write, header):
    path = write("old.csv", csv(header, enumerate(TEXTS[:3])))
    index.sync(tl.read(path))
    before = label_all(index)
    path.unlink()
    index.sync(tl.read(write("new.csv", csv(header, enumerate(TEXTS[:4])))))
    assert labels(index) == before | {TEXTS[3]: None}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("how", ["move", "copy", "swap"])
def test_a_file_moves_between_folders_that_are_synced_in_turn(index, docs, write, order, how):
    folders = [docs, write("other/4.txt", TEXTS[3]).parent]
    index.sync(tl.read(*folders))
    before = label_all(index)
    if how == "swap":
        write("docs/1.txt", TEXTS[3])
        write("other/4.txt", TEXTS[0])
    elif how == "copy":
        write("other/1.txt", TEXTS[0])
        (docs / "1.txt").unlink()
    else:
        (docs / "1.txt").rename(folders[1] / "1.txt")
    for folder in folders[::order]:
        index.sync(tl.read(folder))
        assert all(row["label"] in (None, before[row["text"]]) for row in index.select().to_pylist())
    assert labels(index) == before and not len(index.orphans())


@pytest.mark.parametrize("step", ["flush", "_publishing"])
def test_an_update_during_a_sync_follows_its_document(index, docs, before, monkeypatch, step):
    other, original, done = tl.Index.open(index.path), getattr(Writer, step), []

    def updating_first(*arguments):
        if not done:
            done.append(threading.Thread(target=other.update, args=[str(docs / "1.txt")], kwargs={"label": "late"}))
            done[0].start()
            done[0].join(0.2)  # Under the commit lock it has to wait.
        return original(*arguments)

    swap(docs / "1.txt", docs / "2.txt")
    monkeypatch.setattr(Writer, step, updating_first)
    index.sync(tl.read(docs))
    done[0].join()
    assert labels(other) == before | {TEXTS[0]: "late"}


def test_every_update_that_returns_outlasts_a_sync_that_follows_a_renamed_folder(index, write, tmp_path, monkeypatch):
    monkeypatch.setattr(sync_run, "FIRST_COMMIT_SECONDS", 0)
    monkeypatch.setattr(gathering, "_BATCH_SECONDS", 0)
    paths = [str(write(f"docs/{number}.txt", f"note {number}")) for number in range(400)]
    index.sync(tl.read(tmp_path / "docs"))
    other, acknowledged = tl.Index.open(index.path), {}
    other.update(paths[0], label="first")
    syncing = threading.Thread(target=index.sync, args=[tl.read((tmp_path / "docs").rename(tmp_path / "moved"))])
    syncing.start()
    for number, path in enumerate(paths):
        try:
            other.update(path, label=f"label {number}")
        except tl.TextlodeError:
            break
        acknowledged[f"note {number}"] = f"label {number}"
    syncing.join()
    other.refresh()
    assert len(other) == 400 and acknowledged == {text: label for text, label in labels(other).items() if label}


def test_an_update_of_a_document_that_has_just_gone_is_refused(index, docs, before, write):
    other = tl.Index.open(index.path)
    (docs / "2.txt").replace(docs / "1.txt")
    index.sync(tl.read(docs))
    with pytest.raises(tl.TextlodeError, match="deleted since"):
        other.update(str(docs / "1.txt"), label="late")
    assert "late" not in labels(other).values()


def test_a_set_title_is_indexed_with_its_own_document(index, write, tmp_path):
    one, other = write("docs/a.md", f"# Heating\n{TEXTS[0]}"), write("docs/b.md", f"# Money\n{TEXTS[1]}")
    index.sync(tl.read(tmp_path / "docs"))
    index.update(str(one), title="Plumbing")
    swap(one, other)
    index.sync(tl.read(tmp_path / "docs"))
    assert index.search("title:plumbing").ids == [str(other)] and index.search("title:money").ids == [str(one)]


@pytest.mark.parametrize("own", [False, True])
def test_vectors_follow_their_documents(index, docs, write, own):
    def embed(texts):
        return [np.eye(6)[TEXTS.index(text)] for text in texts]

    def nearest():
        options = {"ranking": "hybrid", "k": 1}
        return [index.search("", vector=np.eye(6)[n], **options)[0].fields["text"] for n in range(3)]

    folders = [docs, write("other/4.txt", TEXTS[3]).parent]
    index.sync(tl.read(*folders))
    index.embed(vectors=embed(index.select()["text"].to_pylist())) if own else index.embed(embed)
    swap(docs / "1.txt", docs / "2.txt")
    (docs / "3.txt").rename(docs / "renamed.txt")
    index.sync(tl.read(docs))
    assert own or index.embed(embed) == 0
    assert nearest() == TEXTS[:3]
    (docs / "renamed.txt").rename(folders[1] / "renamed.txt")
    for folder in folders:
        index.sync(tl.read(folder))
    assert nearest() == TEXTS[:3] and not len(index.orphans())


@pytest.mark.parametrize("name", ["1.eml", "3.eml"])
def test_messages_that_differ_only_in_their_headers_are_not_one(index, write, name):
    def message(day):
        return f"Message-ID: <{day}@example.org>\nDate: {day} May 2024 03:00 +0000\nSubject: Backup\n\nAll is well."

    first = write("mail/1.eml", message(1))
    index.sync(tl.read(first.parent))
    index.update(str(first), label="checked")
    first.unlink()
    write(f"mail/{name}", message(3))
    assert index.sync(tl.read(first.parent)).orphaned == 1 and not index.count("label:*")


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)


@pytest.mark.parametrize("member", ["a.txt", "t.csv"])
def test_a_damaged_member_keeps_its_good_copy(index, tmp_path, member):
    members = {"a.txt": TEXTS[0], "t.csv": csv("id,text", [(1, TEXTS[1])]), "u.csv": csv("id,text", [(2, TEXTS[2])])}
    write_zip(path := tmp_path / "docs.zip", members | {"gone.txt": TEXTS[3]})
    index.sync(tl.read(path))
    before = label_all(index)
    write_zip(path, members | {"u.csv": csv("id,text", [(3, TEXTS[4])]) + "4,\n"})
    word = {"a.txt": b"boiler", "t.csv": b"refund"}[member]
    path.write_bytes(path.read_bytes().replace(word, word.upper()))
    for read in 1, 0:
        result = index.sync(tl.read(path))
        assert [each.path for each in result.skipped] == [f"{path}/{member}"] and result.read == read
    found = labels(index)
    assert {text: found.pop(text) for text in TEXTS[:2]} == {text: before[text] for text in TEXTS[:2]}
    assert TEXTS[4] in found and not found.keys() & TEXTS[2:4]


def test_a_table_with_a_bad_line_still_loses_its_deleted_rows(index, write):
    lines = [f'{{"id": {number}, "text": "{text}"}}\n' for number, text in enumerate(TEXTS)]
    index.sync(tl.read(write("t.jsonl", "".join(lines))))
    index.sync(tl.read(write("t.jsonl", "".join(lines[1:]) + "{broken\n")))
    assert list(labels(index)) == TEXTS[1:]


def test_a_table_whose_later_rows_clash_is_left_out_whole(index, write, tmp_path):
    index.sync(tl.read(write("t.csv", csv("id,text", [(1, TEXTS[0])]))))
    write_zip(tmp_path / "z.zip", {"a.csv": csv("id,text", [(2, TEXTS[1])]), "b.csv": csv("id,text", [(1, TEXTS[2])])})
    with pytest.raises(tl.TextlodeError, match=r"z\.zip was left out"):
        index.sync(tl.read(tmp_path / "z.zip", write("zz.csv", csv("id,text", [(2, TEXTS[3])]))))
    assert list(labels(index)) == [TEXTS[0], TEXTS[3]]


def test_many_named_folders_are_renamed_and_keep_their_options(index, write, tmp_path):
    names = ["a", "a b", "a0"]  # These sort just before and just after the files of the first.
    for name, text in zip(names, TEXTS, strict=False):
        write(f"old/{name}/{len(text)}.txt", text)
    for name, words in zip(names, [5, 0, 8], strict=True):
        index.sync(tl.read(tmp_path / "old" / name, passages=words))
    before = label_all(index)
    copy_and_remove(tmp_path / "old", tmp_path / "new")
    index.sync(tl.read([tmp_path / "new" / name for name in names]))
    assert labels(index) == before and index.sync().unchanged == 3
