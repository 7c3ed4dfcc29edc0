"""Reading and indexing files, beside the usual library for each format feeding tantivy-py.

Every figure is a whole process, from its start to a committed index. reading_peers.py has the peers.
"""

import csv
import json
import random
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import xlsxwriter
from harness import arguments, best_time, print_table, read_jsonl

PEERS = Path(__file__).with_name("reading_peers.py")
ROWS = 100_000
SAMPLES = {
    "pdf": "ghostscript-ligatures.pdf korean.pdf libreoffice-export.pdf pdftex-two-column.pdf word-export.pdf",
    "office": "various.docx various.pptx two-chapters.epub tracked-changes.odt czech.rtf",
}


class Bench:
    """Each public method is a part, and yields rows of input, our seconds, what stands beside them, and its seconds."""

    def __init__(self, options, scratch):
        self.options, self.scratch, self.target = options, scratch, scratch / "index"
        self.site = options.corpus / "debian", "--include", "*.html"

    def _run(self, *command, before=None, repeats=None):
        """The least seconds. ``before`` prepares each run, in place of removing the index."""
        times = []
        for _ in range(repeats or self.options.repeats):
            before() if before else shutil.rmtree(self.target, ignore_errors=True)
            line = [sys.executable, *map(str, command)]
            times.append(best_time(lambda line=line: subprocess.run(line, check=True, capture_output=True), 1)[0])
        return min(times)

    def _ours(self, *sources, **options):
        return self._run("-m", "textlode", "index", self.target, *sources, **options)

    def _peer(self, reader, source, **options):
        return self._run(PEERS, reader, source, self.target, **options)

    def _documents(self, count=None):
        with (self.options.corpus / "corpus.jsonl").open(encoding="utf-8") as lines:
            return list(map(json.loads, islice(lines, count)))

    def _folder(self, name, files):
        """A folder of (suffix, bytes), a thousand to a sub-folder."""
        for number, (suffix, content) in enumerate(files):
            path = self.scratch / name / str(number // 1000) / f"{number}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return self.scratch / name

    def _csv(self, name, rows, **dialect):
        with (self.scratch / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
        return self.scratch / name

    def soup(self):
        yield "web pages", self._ours(*self.site), "BeautifulSoup", self._peer("soup", self.site[0], repeats=1)

    def pages(self):
        ours = self._ours(*self.site)
        yield "the same web pages again, unchanged", self._ours(*self.site, before=lambda: None), "", ""
        yield "web pages", ours, "resiliparse on one core, with no index", self._run(PEERS, "pages", self.site[0])
        yield "web pages", ours, "resiliparse", self._peer("pages", self.site[0])

    def tables(self):
        docs, lines = self._documents(), self.options.corpus / "corpus.jsonl"
        pyarrow.parquet.write_table(pa.Table.from_pylist(docs), parquet := self.scratch / "corpus.parquet")
        plain = self._csv("corpus.csv", [docs[0].keys(), *map(dict.values, docs)])
        for reader, path in {"json": lines, "csv": plain, "pyarrow": parquet}.items():
            yield f"{len(docs):,} rows of {path.suffix}", self._ours(path), reader, self._peer(reader, path, repeats=1)

    def sheets(self):
        """Tables as offices keep them. The peers leave numbers and dates as words."""
        docs, draw = self._documents(ROWS), random.Random(0)
        header = ["Ticket No", "Subject", "Body", "Opened", "Amount", "Queue"]
        rows = [
            [f"T-{n}", doc["text"][:40], doc["text"][:30_000], opened, draw.randrange(10**7) / 100, doc["source"]]
            for n, doc in enumerate(docs)
            for opened in [datetime(2020, 1, 1) + timedelta(minutes=37 * n)]
        ]
        settings = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd hh:mm"}
        with xlsxwriter.Workbook(book := self.scratch / "tickets.xlsx", settings) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate([header, *rows]):
                sheet.write_row(number, 0, row)
        yield f"{ROWS:,} tickets in Excel", self._ours(book), "calamine", self._peer("calamine", book)
        german = ([*row[:3], f"{row[3]:%d.%m.%Y %H:%M}", f"{row[4]:.2f} €".replace(".", ","), row[5]] for row in rows)
        path = self._csv("tickets.csv", [header, *german])
        yield "the same as CSV, with German dates and prices", self._ours(path), "csv", self._peer("csv", path)
        wide = ([doc["id"], doc["text"], *(draw.randrange(1000) for _ in range(500))] for doc in docs[:10_000])
        path = self._csv("wide.csv", [["id", "text", *(f"q{number}" for number in range(500))], *wide])
        yield "10,000 rows with 500 columns of numbers", self._ours(path), "csv", self._peer("csv", path)

    def files(self):
        data = self.options.data
        for kind, reader in {"pdf": "pypdfium2", "office": "anydoc"}.items():
            paths = [data / "files" / name for name in SAMPLES[kind].split()]
            folder = self._folder(kind, ((path.suffix, path.read_bytes()) for path in islice(cycle(paths), 1000)))
            yield f"1,000 {kind} files", self._ours(folder), reader, self._peer(reader, folder)
        mails = [mail["text"].encode() for mail in read_jsonl(data / "spamassassin" / "train.jsonl.gz")]
        mails = [mail.partition(b"\n")[2] if mail.startswith(b"From ") else mail for mail in mails] * 4
        envelope = b"From a@b Mon Jan  1 00:00:00 2001\n"
        (path := self.scratch / "all.mbox").write_bytes(
            b"".join(envelope + mail.replace(b"\nFrom ", b"\n>From ") + b"\n\n" for mail in mails)
        )
        yield f"a mailbox of {len(mails):,} messages", self._ours(path), "mailbox", self._peer("mailbox", path)

    def tiny(self):
        docs = self._documents(ROWS)
        folder = self._folder("texts", ((".txt", doc["text"].encode()) for doc in docs))
        ours, changed = self._ours(folder), folder / "0" / "0.txt"
        again = self._ours(folder, before=lambda: changed.write_bytes(changed.read_bytes() + b" more"))
        yield f"{ROWS:,} tiny text files", ours, "open", self._peer("open", folder)
        yield "the same again, after one has changed", again, "", ""
        folder = self._folder("records", ((".json", json.dumps(doc).encode()) for doc in docs[:20_000]))
        yield "20,000 tiny JSON files", self._ours(folder), "json", self._peer("json", folder)
        for suffix in (".txt", ".html"):
            paths = sorted(self.site[0].rglob(f"*{suffix}"))[:100]
            folder = self._folder(suffix[1:], ((suffix, path.read_bytes()) for path in paths))
            reader = "open" if suffix == ".txt" else "pages"
            yield f"100 {suffix} files", self._ours(folder), reader, self._peer(reader, folder)

    def appended(self):
        path = Path(shutil.copy(self.options.corpus / self.options.table, self.scratch))

        def append():
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"id": f"new-{path.stat().st_size}", "text": "one more row"}) + "\n")

        whole = self._ours(path, repeats=1)
        yield f"{path.name} again, with a row appended", self._ours(path, before=append), "the first run", whole


def main():
    parts = "soup,pages,tables,sheets,files,tiny,appended"
    options = arguments(__doc__, "data", "corpus", parts=parts, repeats=3, table="corpus.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        rows = (row for part in options.parts.split(",") for row in getattr(bench, part)())
        ratios = ([*row, row[3] and row[3] / row[1]] for row in rows)
        print_table(["input", "textlode, s", "beside it", "s", "times as fast"], ratios)


if __name__ == "__main__":
    main()
