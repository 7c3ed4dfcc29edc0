import gzip
import io
import shutil
import tarfile

import pytest
from sample_files import docx, message, pdf, workbook, zipped

import textlode as tl


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def only(path, **options):
    (record,) = tl.read(path, **options)
    return record


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_in_any_encoding(write, encoding):
    text = "The café in Zürich opens on Monday.\nAsk Mr Müller for his résumé."
    path = write("notes.txt", text.replace("\n", "\r\n").encode(encoding))
    record = only(path)
    assert (record["text"], record["id"], record["path"]) == (text, str(path), str(path))


def test_markdown_has_a_title(write):
    assert only(write("a.md", "---\nauthor: x\n---\n# Plans\n\nText"))["title"] == "Plans"


def test_pdf_words_are_mended(write):
    lines = ["The tem-", "perature of a short-", "lived of\x01ce is a well-known thresh-", "old of it."]
    assert (
        only(write("a.pdf", pdf(lines)))["text"]
        == "The temperature of a short-lived office is a well-known threshold of it."
    )


def test_running_headers_break_no_phrase_and_hits_know_their_page(write):
    bodies = [
        ["Prices rose.", "The quick brown"],
        ["fox jumps over", "the lazy tem-"],
        ["perature today.", "Zebras graze."],
    ]
    path = write("a.pdf", pdf(*(["Annual Report", *body, f"Page {n} of 3"] for n, body in enumerate(bodies, 1))))
    for options in ({}, {"passages": 12}):
        index = tl.Index.create()
        index.add(tl.read(path, **options))
        pages = [index.search(query)[0].page for query in ('"brown fox"', "lazy", '"temperature today"', "zebras")]
        assert pages == [1, 2, 2, 3]


POSTSCRIPT = "%!PS\n/Helvetica findfont 24 scalefont setfont 72 700 moveto (Harbour cranes at dawn) show showpage\n"


@needs("gs")
def test_postscript(write):
    assert only(write("a.ps", POSTSCRIPT))["text"] == "Harbour cranes at dawn"


@pytest.fixture
def scan(write):
    import pypdfium2

    image = pypdfium2.PdfDocument(pdf(["Harbour cranes at dawn"]))[0].render(scale=3, crop=(0, 680, 300, 0)).to_pil()
    for name in ("scan.png", "scan.pdf"):
        image.save(path := write(name, b""), resolution=216)
    return path


@needs("tesseract")
def test_pictures_go_to_tesseract(scan):
    assert [record["text"] for record in tl.read(scan.parent)] == ["Harbour cranes at dawn"] * 2


def test_a_missing_program_is_reported_with_how_to_install_it(scan, write, monkeypatch):
    write("a.ps", POSTSCRIPT)
    monkeypatch.setenv("PATH", "")
    documents = tl.read(scan.parent)
    assert list(documents) == []
    assert [
        ("install ghostscript" in why, "install tesseract" in why, retry) for _, why, retry in documents.skipped
    ] == [
        (True, False, True),
        (False, True, True),
        (False, True, True),
    ]


def test_office_files_whatever_their_names(write):
    for name in ("a.docx", "a.doc", "unnamed"):
        record = only(write(name, docx("First *point*", "Second")))
        assert (record["title"], record["text"]) == ("Minutes", "First *point*\n\nSecond")
    assert only(write("a.rtf", r"{\rtf1\ansi Caf\'e9 {\b open}\par}"))["text"] == "Café open"


def test_a_message_with_attachments(write):
    attachments = {"plan.pdf": pdf(["Cranes"]), "sums.xlsx": workbook(A=[["Harbour"]]), "tool.exe": b"MZ\0\1\2" * 50}
    documents = tl.read(write("a.eml", message("Grüße", "See these.", attachments)))
    (record,) = documents
    assert record["text"].split() == ["Grüße", "See", "these.", "Cranes", "Harbour"]
    assert (record["subject"], record["sender"]) == ("Grüße", "Kim Müller <kim@Acme.example>")
    assert (record["sender_domain"], record["date"]) == ("acme.example", "2024-01-15T10:00:00+01:00")
    assert record["attachments"] == list(attachments)
    assert [each.path for each in documents.skipped] == [f"{record['id']}/tool.exe"]


def test_a_mailbox_with_an_unknown_charset_and_a_repeat(write):
    odd = b"Subject: odd\nContent-Type: text/plain; charset=unknown\n\nThe caf\xe9 is open on Monday\nFrom here on\n"
    messages = [message("one", "first"), odd, message("one", "first")]
    path = write("Inbox", b"".join(b"From kim Mon Jan 15 10:00:00 2024\n" + each + b"\n" for each in messages))
    records = list(tl.read(path))
    assert records[1]["text"] == "odd\n\nThe café is open on Monday\nFrom here on"
    assert len({record["id"] for record in records}) == 3


def test_a_maildir(write, tmp_path):
    for name in ("cur/1.host:2,S", "new/2.host", "tmp/3.host", ".Sent/cur/4.host"):
        write(f"mail/{name}", message(name, "body"))
    assert [record["subject"] for record in tl.read(tmp_path / "mail")] == [
        ".Sent/cur/4.host",
        "cur/1.host:2,S",
        "new/2.host",
    ]


def test_a_web_archive(write):
    def response(url, status, body):
        http = f"HTTP/1.1 {status} X\r\nContent-Type: text/html; charset=koi8-r\r\n\r\n".encode() + body.encode(
            "koi8-r"
        )
        head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-01-15T10:00:00Z\r\n"
        head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(http)}\r\n\r\n"
        return gzip.compress(head.encode() + http + b"\r\n\r\n")

    archive = response("http://a.example/", 200, "<a href=b>да</a>") + response("http://a.example/b", 404, "no")
    record = only(write("a.warc.gz", archive))
    assert (record["url"], record["text"]) == ("http://a.example/", "да")
    assert record["links"] == [["http://a.example/b", "да"]]


def test_archives_are_read_like_folders(write):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(write("c.txt", "deep"), "c.txt")
    members = {
        "set/spam/a.txt": "win",
        "set/ham/t.csv": "id,text\n1,row",
        "set/b.tgz": buffer.getvalue(),
        "set/.x": "no",
    }
    path = write("a.zip", zipped(members))
    assert [(record["id"], record["text"], record.get("folder")) for record in tl.read(path)] == [
        (f"{path}/set/spam/a.txt", "win", "spam"),
        ("1", "row", None),
        (f"{path}/set/b.tgz/c.txt", "deep", None),
    ]


def test_a_folder(write, tmp_path):
    for name in ("top.txt", "spam/a.txt", "ham/old/b.md", ".hidden.txt", ".git/c.txt", "~$lock.docx", "skip/d.txt"):
        write(f"docs/{name}", name)
    (tmp_path / "docs/loop").symlink_to(tmp_path / "docs/ham")
    tl.Index.create(tmp_path / "docs/own.lode").add("x")
    documents = tl.read(tmp_path / "docs", tmp_path / "docs/top.txt", exclude="skip")
    assert [(each["text"], each.get("folder")) for each in documents] == [
        ("ham/old/b.md", "ham"),
        ("spam/a.txt", "spam"),
        ("top.txt", None),
    ]
    assert only(tmp_path / "docs", include="*.MD")["text"] == only(f"{tmp_path}/**/*.md")["text"] == "ham/old/b.md"


def test_documents_know_their_file_type(write, tmp_path):
    write("a.TXT", "one")
    write("b.zip", zipped({"c.docx": docx("two"), "d.csv": "text\nthree"}))
    write("e.html.gz", gzip.compress(b"four"))
    write("f.mbox", "From a 10:00\nSubject: five\n")
    write("plain", "six")
    assert [record.get("filetype") for record in tl.read(tmp_path)] == ["txt", "docx", "csv", "html", "eml", None]
    index = tl.Index.create()
    index.add(tl.read(tmp_path))
    assert (index.count("filetype:docx"), index.count("text:docx")) == (1, 0)


@pytest.mark.parametrize("name", ["Inbox", "all.mbox"])
def test_a_large_mailbox_is_read_in_spans_as_it_is_whole(write, monkeypatch, name):
    bodies = ["long\n" * 100, *(f"body {'x' * size}\n>From here" for size in range(60))]
    path = write(name, "".join(f"From a 10:00\nMessage-ID: <{n % 50}>\n\n{body}\n\n" for n, body in enumerate(bodies)))
    whole = list(tl.read(path))
    assert [record["text"] for record in whole] == [body.replace(">", "").strip() for body in bodies]
    monkeypatch.setattr("textlode.reading.pool._RANGE_BYTES", 23)
    assert list(tl.read(path)) == whole


def test_a_text_about_gif_is_no_picture(write):
    assert only(write("a.txt", "GIF89a is a format."))["text"] == "GIF89a is a format."
