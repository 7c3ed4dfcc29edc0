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
from contest import attempt, climb, defaults
from harness import arguments, print_table, read_jsonl

PEERS = Path(__file__).with_name("reading_peers.py")
ROWS = 100_000
# The pools in which a peer may read a folder. BeautifulSoup holds the GIL, and PDFium is not safe in threads.
POOLS = {"soup": ["processes"], "pypdfium2": ["none", "processes"]}
SAMPLES = {
    "pdf": "ghostscript-ligatures.pdf korean.pdf libreoffice-export.pdf pdftex-two-column.pdf word-export.pdf",
    "office": "various.docx various.pptx two-chapters.epub tracked-changes.odt czech.rtf",
}


class Bench:
    """Each part is a method, and yields rows of input, our seconds, the peer's library, and its seconds."""

    def __init__(self, options, scratch):
        self.options, self.scratch, self.target = options, scratch, scratch / "index"
        self.site = options.corpus / "debian"

    def _run(self, *command):
        shutil.rmtree(self.target, ignore_errors=True)
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)

    def run_ours(self, *sources):
        self._run("-m", "textlode", "index", self.target, *sources)

    def ladders(self, reader, source):
        """A ladder of one trial for each pool in which the peer can read."""
        for pool in POOLS.get(reader, ["none", "threads", "processes"]) if source.is_dir() else ["none"]:
            setting = "read on one core" if pool == "none" else f"read in {pool}"
            yield [attempt(setting, lambda pool=pool: self._run(PEERS, reader, source, self.target, pool))]

    def _ours(self, source):
        return defaults(lambda: self.run_ours(source)).seconds

    def _peer(self, reader, source):
        return climb(self.ladders(reader, source), 0)[0].seconds

    def _documents(self, count=None):
        with (self.options.corpus / "corpus.jsonl").open(encoding="utf-8") as lines:
            return list(map(json.loads, islice(lines, count)))

    def folder(self, name, files):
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

    def copies(self, kind, count):
        """A folder of so many copies of the sample files of a kind."""
        paths = [self.options.data / "files" / name for name in SAMPLES[kind].split()]
        return self.folder(kind, ((path.suffix, path.read_bytes()) for path in islice(cycle(paths), count)))

    def tables(self):
        docs, lines = self._documents(), self.options.corpus / "corpus.jsonl"
        pyarrow.parquet.write_table(pa.Table.from_pylist(docs), parquet := self.scratch / "corpus.parquet")
        plain = self._csv("corpus.csv", [docs[0].keys(), *map(dict.values, docs)])
        for reader, path in {"json": lines, "csv": plain, "pyarrow": parquet}.items():
            yield f"{len(docs):,} rows of {path.suffix}", self._ours(path), reader, self._peer(reader, path)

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

    def mail(self):
        data = self.options.data
        mails = [mail["text"].encode() for mail in read_jsonl(data / "spamassassin" / "train.jsonl.gz")]
        mails = [mail.partition(b"\n")[2] if mail.startswith(b"From ") else mail for mail in mails] * 4
        envelope = b"From a@b Mon Jan  1 00:00:00 2001\n"
        (path := self.scratch / "all.mbox").write_bytes(
            b"".join(envelope + mail.replace(b"\nFrom ", b"\n>From ") + b"\n\n" for mail in mails)
        )
        yield f"a mailbox of {len(mails):,} messages", self._ours(path), "mailbox", self._peer("mailbox", path)

    def tiny(self):
        docs = self._documents(ROWS)
        folder = self.folder("texts", ((".txt", doc["text"].encode()) for doc in docs))
        yield f"{ROWS:,} tiny text files", self._ours(folder), "open", self._peer("open", folder)
        folder = self.folder("records", ((".json", json.dumps(doc).encode()) for doc in docs[:20_000]))
        yield "20,000 tiny JSON files", self._ours(folder), "json", self._peer("json", folder)
        for suffix in (".txt", ".html"):
            paths = sorted(self.site.rglob(f"*{suffix}"))[:100]
            folder = self.folder(suffix[1:], ((suffix, path.read_bytes()) for path in paths))
            reader = "open" if suffix == ".txt" else "pages"
            yield f"100 {suffix} files", self._ours(folder), reader, self._peer(reader, folder)


def main():
    options = arguments(__doc__, "data", "corpus", parts="tables,sheets,mail,tiny")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        rows = (row for part in options.parts.split(",") for row in getattr(bench, part)())
        ratios = ([*row, row[3] / row[1]] for row in rows)
        print_table(["input", "textlode, s", "beside it", "s", "times as fast"], ratios)


if __name__ == "__main__":
    main()
