import gzip
import zlib

import brotli
import zstandard
from office_files import xls_stream
from outlook_files import compound
from sample_files import docx

import textlode as tl
from textlode.reading.limits import Limits

PAGE = b"<p>harbour cranes " + b" ".join(b"w%d" % n for n in range(500))


def record(name, body, *headers, media_type="text/html", miscount=0):
    http = "\r\n".join(["HTTP/1.1 200 OK", f"Content-Type: {media_type}", *headers, "\r\n"]).encode() + body
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.example/{name}\r\n"
    return f"{head}Content-Length: {len(http) + miscount}\r\n\r\n".encode() + http + b"\r\n\r\n"


def read(path, **options):
    documents = tl.read(path, **options)
    texts = {record["url"].rpartition("/")[2]: record["text"] for record in documents}
    return texts, [each.path.rpartition("/")[2] for each in documents.skipped]


def test_bodies_in_every_encoding(write):
    packed = gzip.compress(PAGE)
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in (packed[:50], packed[50:], b""))
    bodies = [(PAGE, "none"), (PAGE, "utf-8"), (PAGE, "gzip"), (PAGE, "br"), (packed, "x-gzip"), (packed, "deflate")]
    bodies += [(zlib.compress(PAGE), "deflate"), (zlib.compress(PAGE, wbits=-15), "deflate")]
    bodies += [(brotli.compress(PAGE), "br"), (zstandard.compress(PAGE), "zstd")]
    records = [record(n, body, f"Content-Encoding: {coding}") for n, (body, coding) in enumerate(bodies)]
    records.append(record("chunks", chunks, "Content-Encoding: gzip", "Transfer-Encoding: chunked"))
    records.append(record("joined", PAGE, "Transfer-Encoding: chunked"))
    texts, skipped = read(write("a.warc", b"".join(records)))
    assert list(texts.values()) == [PAGE[3:].decode()] * len(records) and not skipped


def test_pages_are_decoded_as_browsers_do(write):
    latin = "text/html; charset=ISO-8859-1"
    word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    records = record("a", b"\x93caf\xe9\x94", media_type=latin) + record("b", "\ufeff“café”".encode(), media_type=latin)
    texts, _ = read(write("a.warc", records + record("get?id=1", docx("“café”"), media_type=word)))
    assert list(texts.values()) == ["“café”"] * 3


def test_damage_costs_one_record(write):
    first, last = record("first", b"one"), record("last", PAGE)
    for bad in (
        record("bad", gzip.compress(PAGE)[:400], "Content-Encoding: gzip"),
        record("bad", PAGE, miscount=90),
        record("bad", PAGE, miscount=-90),
        record("bad", PAGE, miscount=10**9),
    ):
        texts, skipped = read(write("a.warc", first + bad + last))
        assert list(texts) == ["first", "bad", "last"] and texts["bad"].startswith("harbour") and skipped == ["bad"]
    one, two, three = map(gzip.compress, (first, record("bad", PAGE), last))
    texts, skipped = read(write("a.warc.gz", one + two[:300] + b"\xff" * 40 + two[340:] + three))
    assert (texts["first"], texts["last"]) == ("one", PAGE[3:].decode()) and "a.warc.gz" in skipped
    texts, skipped = read(write("a.warc.gz", one + three[:-20]))
    assert texts["first"] == "one" and "w400" in texts["last"] and "a.warc.gz" in skipped


def test_a_body_may_not_unpack_without_end(write):
    for coding, compress in (("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)):
        data = record("a", b"one") + record("b", compress(b" " * (3 << 20)), f"Content-Encoding: {coding}")
        assert read(write("a.warc", data), limits=Limits(free_bytes=1000, expansion=2)) == ({"a": "one"}, ["a.warc"])


def test_tables_that_were_fetched(write):
    book = compound({"Workbook": xls_stream("A cell of four words")})
    records = record("a", b"id,bird\n1,crane", media_type="text/csv")
    records += record("b", book, media_type="application/vnd.ms-excel")
    assert {own["text"] for own in tl.read(write("a.warc", records))} == {"id,bird\n1,crane", "A cell of four words"}
