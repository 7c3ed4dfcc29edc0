"""The peers of reading.py: python benchmarks/reading_peers.py READER SOURCE INDEX POOL

A reader takes the texts out of each file, in the POOL (none, threads or processes), and tantivy-py indexes and stores
them on all cores. Each reader imports only its own library, since the whole process is timed.
"""

# pathlib would slow the peers.
# ruff: noqa: PTH102, PTH118, PTH123
import os
import sys
from functools import partial
from itertools import chain


def read_soup(path):
    import bs4

    with open(path, "rb") as file:
        return [bs4.BeautifulSoup(file.read(), "lxml").get_text(" ")]


def read_pages(path):
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    return [extract_plain_text(HTMLTree.parse(page)) for page in read_open(path)]


def read_open(path):
    with open(path, "rb") as file:
        return [file.read().decode(errors="replace")]


def read_json(path):
    import json

    with open(path, "rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def read_csv(path):
    import csv

    csv.field_size_limit(1 << 30)
    with open(path, encoding="utf-8", newline="") as file:
        yield from map(" ".join, csv.reader(file))


def read_pyarrow(path):
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path).read()["text"].to_pylist()


def read_calamine(path):
    from python_calamine import CalamineWorkbook

    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    return (" ".join(map(str, row)) for row in sheet.iter_rows())


def read_pypdfium2(path):
    import pypdfium2

    return ["\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))]


def read_anydoc(path):
    import anydoc

    return [anydoc.to_markdown(path)]


def read_mailbox(message):
    """One message's bytes, so that a pool can share a mailbox."""
    import email

    parts = (part for part in email.message_from_bytes(message).walk() if part.get_content_maintype() == "text")
    return [b"\n".join(part.get_payload(decode=True) for part in parts).decode(errors="replace")]


def messages_of(path):
    with open(path, "rb") as file:
        return [message.partition(b"\n")[2] for message in file.read().split(b"\nFrom ")]


def index(texts, folder):
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
    os.mkdir(folder)
    writer = tantivy.Index(schema.build(), folder).writer(256_000_000)
    for number, text in enumerate(texts):
        writer.add_document(tantivy.Document(id=str(number), text=text))
    writer.commit()
    writer.wait_merging_threads()


def texts_of(read, path):
    return list(read(path))


def main(reader, source, folder, pool):
    paths = [os.path.join(parent, name) for parent, _, names in os.walk(source) for name in sorted(names)] or [source]
    paths = [path for path in paths if reader not in ("soup", "pages") or path.endswith(".html")]
    paths = messages_of(source) if reader == "mailbox" else paths
    read = globals()[f"read_{reader}"]
    if pool == "none":
        index(chain.from_iterable(map(read, paths)), folder)
        return
    from multiprocessing.pool import Pool, ThreadPool

    with {"threads": ThreadPool, "processes": Pool}[pool]() as workers:
        chunk = len(paths) // 256 + 1
        index(chain.from_iterable(workers.imap_unordered(partial(texts_of, read), paths, chunk)), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
