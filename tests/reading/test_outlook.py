import json
from base64 import encodebytes
from datetime import UTC, datetime

import pytest
from compressed_rtf import compress
from outlook_files import BODY, CODE_PAGE, DATA, FILE_NAME, HTML, RTF, SUBJECT, Narrow, msg, storage, tnef
from sample_files import docx, zipped

import textlode as tl
from textlode.core.errors import MissingDependencyError, import_extra
from textlode.reading.formats import explain
from textlode.reading.limits import Limits


def read(write, files, **options):
    """Each file's document, by its name, and the reasons for what was skipped."""
    (folder,) = {write(name, content).parent for name, content in files.items()}
    documents = tl.read(folder, **options)
    records = {record["id"].removeprefix(f"{folder}/"): record for record in documents}
    return records, {path.removeprefix(f"{folder}/"): reason for path, reason, _ in documents.skipped}


def test_a_message_under_any_name_with_its_people_and_attachments(write):
    own = {SUBJECT: "Plan", BODY: "See both.\r\n", 0x39: datetime(2024, 1, 15, 9, tzinfo=UTC), 0x1035: "<1@acme>"}
    own |= {0x0C1A: "Kim", 0x0C1F: "/O=ACME/CN=KIM", 0x5D01: "kim@Acme.example"}
    people = [{0x0C15: n, 0x3001: name, 0x39FE: f"{name}@b.example"} for n, name in enumerate(["to", "cc", "bcc"], 1)]
    inner = storage({SUBJECT: "Older", BODY: "gantry"}, attachments=[{FILE_NAME: "deep.txt", DATA: b"winch"}])
    files = [{FILE_NAME: "a.docx", DATA: docx("cranes")}, {DATA: inner}, {FILE_NAME: "b.dwg", DATA: b"AC10\0"}]
    data = msg(own, people, files)
    records, skipped = read(write, {"a.msg": data, "unnamed": data, "a.doc": data, "z.zip": zipped({"a.msg": data})})
    assert len(records) == 4 and set(skipped.values()) == {"not supported: AutoCAD"} and "a.msg/b.dwg" in skipped
    for record in records.values():
        assert record["text"].split() == ["Plan", "See", "both.", "Minutes", "cranes", "Older", "gantry", "winch"]
        assert [record[name] for name in ("to", "cc", "bcc")] == [f"{n} <{n}@b.example>" for n in ("to", "cc", "bcc")]
        assert (record["sender"], record["sender_domain"]) == ("Kim <kim@Acme.example>", "acme.example")
        assert (record["date"], record["message_id"]) == ("2024-01-15T09:00:00+00:00", "1@acme")
        assert record["attachments"] == ["a.docx", "deep.txt", "b.dwg"]


@pytest.mark.parametrize("make", [msg, tnef])
def test_bodies_and_code_pages(write, make):
    wrapped = rb"{\rtf1\ansi\fromhtml1{\*\htmltag64 <p class=x>}\htmlrtf {\htmlrtf0 Caf\'e9\htmlrtf\par}\htmlrtf0}"
    cases = [
        ({RTF: compress(rb"{\rtf1\ansi\ansicpg1251 \'c4\'e0 {\b yes}\par}")}, "Да yes"),
        ({RTF: compress(wrapped)}, "Café"),
        ({HTML: "<p>Привет<style>p{}</style>".encode("koi8-r"), 0x3FDE: 20866}, "Привет"),
        ({HTML: "<p>Żółw"}, "Żółw"),
        ({BODY: "one two", HTML: b"<p>one two<p>three"}, "one two\n\nthree"),
        ({SUBJECT: Narrow("中文測試".encode("cp950")), CODE_PAGE: 950}, "中文測試"),
        ({BODY: Narrow("Да".encode("cp1251")), 0x3FDE: 20866}, "Да"),
        ({BODY: Narrow("Ναι".encode("cp1253")), 0x3FF1: 0x0408}, "Ναι"),
        ({0x1A: "IPM.Contact", SUBJECT: "Kim", 0x3A16: "Acme", 0x3A08: "555 0100"}, "Kim\n\n555 0100\n\nAcme"),
        ({0x1A: "IPM.Contact", SUBJECT: "Kim", 0x3A16: "Acme", 0x3A17: '[{"a": 1}]', 0x3A18: "BT=2;"}, "Kim\n\nAcme"),
    ]
    records, skipped = read(write, {f"{n}.dat": make(own) for n, (own, _) in enumerate(cases)})
    assert [record["text"] for record in records.values()] == [text for _, text in cases] and not skipped


def test_winmail_alone_attached_and_cut(write):
    files = [{FILE_NAME: "Übersicht.txt", DATA: b"cranes"}, {DATA: tnef({SUBJECT: "Older", BODY: "gantry"})}]
    data = tnef({SUBJECT: "Plan", BODY: "See this.\nAnd more."}, files)
    mail = b"Subject: Plan\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee this.\n--b\n"
    mail += b"Content-Type: application/ms-tnef; name=winmail.dat\nContent-Transfer-Encoding: base64\n\n"
    records, skipped = read(write, {"winmail.dat": data, "a.eml": mail + encodebytes(data), "cut.dat": data[:-30]})
    for name in ("winmail.dat", "a.eml"):
        assert " ".join(records[name]["text"].split()) == "Plan See this. And more. cranes Older gantry"
        assert records[name]["attachments"] == ["Übersicht.txt"]
    assert "cranes" in records["cut.dat"]["text"] and list(skipped) == ["cut.dat"]


def test_limits_and_damage(write):
    nested = storage({SUBJECT: "innermost"})
    for level in range(3):
        nested = storage({SUBJECT: f"level{level}"}, attachments=[{DATA: nested}])
    files = {
        "deep.msg": msg({SUBJECT: "top"}, attachments=[{DATA: nested}]),
        "bad-rtf.msg": msg({BODY: "plain", RTF: b"junk" * 9}),
        "text.msg": "Hello",
        "zeros.msg": bytes(600),
        "cut.pst": b"!BDN\0\0\0\0SM" + bytes(600),
    }
    records, skipped = read(write, files, limits=Limits(depth=2))
    assert [each["text"].split() for each in records.values()] == [["plain"], ["top", "level2", "level1"], ["Hello"]]
    assert ["nested" in reason for reason in skipped.values()] == [False, False, True, False]


def test_a_missing_extra_is_named_and_tried_again():
    with pytest.raises(MissingDependencyError) as caught:
        import_extra("no_such_module", "outlook")
    reason, retry = explain(caught.value)
    assert 'pip install ".[outlook]"' in reason and retry


def test_real_files(data, write):
    for each in map(json.loads, (data / "office/expected.jsonl").read_text(encoding="utf-8").splitlines()):
        if each["file"].endswith((".msg", ".pst", ".dat", ".mbox")):
            index = tl.Index.create()
            index.add(tl.read(data / "office" / each["file"]))
            assert all(index.count(f'"{phrase}"') for phrase in each["phrases"]), each["file"]
    path = write("sub/a.ost", (data / "office/testPST_variousBodyTypes.pst").read_bytes())
    records = list(tl.read(path.parent.parent))
    assert [record["folder"] for record in records] == ["Inbox/tmp"] * 4
    assert len({record["thread"] for record in records}) == 1 and records[2]["text"].endswith("Forwarded RTF")
