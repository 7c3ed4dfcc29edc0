"""All the messages of a conversation have one ``thread``."""

import random
from base64 import b64encode
from collections import defaultdict

import pytest
from outlook_files import SUBJECT, msg

import textlode as tl


def mail(name, headers=""):
    return f"Message-ID: <{name}@x>\nFrom: kim@x\nTo: anna@x\nSubject: {name}\n{headers}\nplans\n"


def conversations(records):
    found = defaultdict(set)
    for record in records:
        found[record["thread"]].add(record["subject"])
    return sorted(map(sorted, found.values()))


def test_each_way_of_replying(tmp_path):
    index = b"\1" + bytes(range(21))
    files = {
        "a": mail("a", f"Thread-Index: {b64encode(index).decode()}\n"),
        "b": mail("b", 'In-Reply-To: Message from Lee <lee@x> of "1 May" <a@x>\n'),
        "c": mail("c", "References: <lost@x>\n <b\n @x>\n"),
        "d": mail("d", f"Thread-Index: {b64encode(index + b'reply').decode()}\n"),
        "f": mail("f", 'In-Reply-To: Message from Lee <lee@x> of "2 May"\nReferences: <kim@x>\n'),
        "g": mail("g", "References: <kim@x>\n"),
        "h": "Message-ID: <>\nSubject: h\n\nplans",
        "i": "Message-ID: <>\nSubject: i\n\nplans",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.eml").write_text(text)
    (tmp_path / "e.msg").write_bytes(msg({SUBJECT: "e", 0x71: index + b"other"}))
    assert conversations(tl.read(tmp_path)) == [list("abcde"), ["f"], ["g"], ["h"], ["i"]]
    assert not [name for name in tl.read(tmp_path).to_arrow().column_names if name.startswith("_")]


@pytest.mark.parametrize("passages", [None, 5])
def test_threads_hold_across_syncs_in_any_order(tmp_path, passages):
    generator, texts = random.Random(passages), []
    for tree in "pqr":
        texts.append(mail(f"{tree}0"))
        texts += [mail(f"{tree}{n}", f"In-Reply-To: <{tree}{generator.randrange(n)}@x>\n") for n in range(1, 8)]
    generator.shuffle(texts)
    index = tl.Index.create()
    index.add([{"id": "other", "text": "no mail", "thread": "its own"}])
    for run in range(4):
        (tmp_path / f"{run}.mbox").write_text("".join(f"From kim\n{text}" for text in texts[run::4]))
        index.sync(tl.read(tmp_path, passages=passages))
        if not run:
            labelled = [hit.id for hit in index.search("plans")]
            index.update(labelled, label="kept")
    records = index.select("plans").to_pylist()
    assert conversations(records) == [[f"{tree}{n}" for n in range(8)] for tree in "pqr"]
    assert len(index.search("plans", collapse="thread")) == 3
    assert index.count(f"thread:{records[0]['thread']}") == 8 and index.count("label:kept") == len(labelled)
    assert index.select("mail").to_pylist()[0]["thread"] == "its own"
    assert index.sync().unchanged == 4
    index.sync(reread=True)
    assert {each["thread"] for each in index.select("plans").to_pylist()} == {each["thread"] for each in records}
