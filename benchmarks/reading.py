"""Reading and indexing files, beside the usual library for each format feeding tantivy-py.

Every figure is a whole process, from its start to a committed index. reading_peers.py has the peers. Each input is
large enough to take its peer two seconds or more, and a row says so if it did not. --rows names some rows, with commas
between them. --keep names a folder in which the inputs are kept for the next run.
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
TICKETS, WIDE_ROWS, FILES, OFFICE_FILES = 150_000, 30_000, 150_000, 4_000
LEAST_SECONDS = 2
# The pools in which a peer may read a folder. Threads slow those that hold the GIL, and PDFium is not safe in them.
POOLS = {"soup": ["processes"], "mailbox": ["processes"], "anydoc": ["threads", "processes"]}
POOLS |= {reader: ["none", "processes"] for reader in ("pypdfium2", "open", "json")}
SAMPLES = {
    "pdf": "ghostscript-ligatures.pdf korean.pdf libreoffice-export.pdf pdftex-two-column.pdf word-export.pdf",
    "office": "various.docx various.pptx two-chapters.epub tracked-changes.odt czech.rtf",
}

ROWS = {  # each row's label, the peer's reader, and the name of the input
    "jsonl": ("the large corpus as JSON Lines", "json", "corpus.jsonl"),
    "csv": ("the same as CSV", "csv", "corpus.csv"),
    "parquet": ("the same as Parquet", "pyarrow", "corpus.parquet"),
    "excel": (f"{TICKETS:,} tickets in Excel, with no id or text column", "calamine", "tickets.xlsx"),
    "prices": ("the same as CSV, with German dates and prices", "csv", "tickets.csv"),
    "wide": (f"{WIDE_ROWS:,} rows with 500 columns of numbers", "csv", "wide.csv"),
    "texts": (f"{FILES:,} tiny text files", "open", "texts"),
    "records": (f"{FILES:,} tiny JSON files", "json", "records"),
    "office": (f"{OFFICE_FILES:,} office files", "anydoc", "office"),
    "mail": ("a mailbox of 16,528 messages", "mailbox", "all.mbox"),
}


class Bench:
    """Makes inputs, and runs textlode and the peers on them."""

    def __init__(self, options, scratch):
        self.options, self.scratch, self.target = options, scratch, scratch / "index"

    def _run(self, *command):
        shutil.rmtree(self.target, ignore_errors=True)
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)

    def run_ours(self, *sources):
        self._run("-m", "textlode", "index", self.target, *sources)

    def ladders(self, reader, source):
        """A ladder of one trial for each pool in which the peer can read."""
        is_shared = source.is_dir() or reader == "mailbox"
        for pool in POOLS.get(reader, ["none", "threads", "processes"]) if is_shared else ["none"]:
            setting = "read on one core" if pool == "none" else f"read in {pool}"
            yield [attempt(setting, lambda pool=pool: self._run(PEERS, reader, source, self.target, pool))]

    def row(self, name):
        label, reader, file_name = ROWS[name]
        if not (source := self.scratch / file_name).exists():
            getattr(self, f"make_{name}")(file_name)
        ours = defaults(lambda: self.run_ours(source)).seconds
        peer = climb(self.ladders(reader, source), 0)[0]
        remark = "" if peer.seconds >= LEAST_SECONDS else " (too small an input)"
        return label + remark, ours, f"{reader}, {peer.setting}", peer.seconds, peer.seconds / ours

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

    def _csv(self, name, rows):
        with (self.scratch / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)

    def copies(self, kind, count):
        """A folder of so many copies of the sample files of a kind."""
        paths = [self.options.data / "files" / name for name in SAMPLES[kind].split()]
        return self.folder(kind, ((path.suffix, path.read_bytes()) for path in islice(cycle(paths), count)))

    def make_jsonl(self, name):
        shutil.copy(self.options.corpus / "corpus.jsonl", self.scratch / name)

    def make_csv(self, name):
        docs = self._documents()
        self._csv(name, [docs[0].keys(), *map(dict.values, docs)])

    def make_parquet(self, name):
        pyarrow.parquet.write_table(pa.Table.from_pylist(self._documents()), self.scratch / name)

    def _tickets(self):
        """A table as offices keep them, with its header. The peers leave numbers and dates as words."""
        draw = random.Random(0)
        yield ["Ticket No", "Subject", "Body", "Opened", "Amount", "Queue"]
        for number, doc in enumerate(self._documents(TICKETS)):
            opened, amount = datetime(2020, 1, 1) + timedelta(minutes=37 * number), draw.randrange(10**7) / 100
            yield [f"T-{number}", doc["text"][:40], doc["text"][:30_000], opened, amount, doc["source"]]

    def make_excel(self, name):
        settings = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd hh:mm"}
        with xlsxwriter.Workbook(self.scratch / name, settings) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate(self._tickets()):
                sheet.write_row(number, 0, row)

    def make_prices(self, name):
        header, *rows = self._tickets()
        german = ([*row[:3], f"{row[3]:%d.%m.%Y %H:%M}", f"{row[4]:.2f} €".replace(".", ","), row[5]] for row in rows)
        self._csv(name, [header, *german])

    def make_wide(self, name):
        draw = random.Random(0)
        rows = ([doc["id"], doc["text"], *draw.choices(range(1000), k=500)] for doc in self._documents(WIDE_ROWS))
        self._csv(name, [["id", "text", *(f"q{number}" for number in range(500))], *rows])

    def make_texts(self, name):
        self.folder(name, ((".txt", doc["text"].encode()) for doc in self._documents(FILES)))

    def make_records(self, name):
        self.folder(name, ((".json", json.dumps(doc).encode()) for doc in self._documents(FILES)))

    def make_office(self, name):
        self.copies(name, OFFICE_FILES)

    def make_mail(self, name):
        mails = [mail["text"].encode() for mail in read_jsonl(self.options.data / "spamassassin" / "train.jsonl.gz")]
        mails = [mail.partition(b"\n")[2] if mail.startswith(b"From ") else mail for mail in mails] * 4
        envelope = b"From a@b Mon Jan  1 00:00:00 2001\n"
        (self.scratch / name).write_bytes(
            b"".join(envelope + mail.replace(b"\nFrom ", b"\n>From ") + b"\n\n" for mail in mails)
        )


def main():
    options = arguments(__doc__, "data", "corpus", rows=",".join(ROWS), keep="")
    if unknown := set(options.rows.split(",")) - ROWS.keys():
        sys.exit(f"There is no row {unknown.pop()!r}. The rows are: {', '.join(ROWS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(options.keep or scratch))
        bench.scratch.mkdir(parents=True, exist_ok=True)
        header = ["input", "textlode, s", "the peer", "peer, s", "times as fast"]
        print_table(header, map(bench.row, options.rows.split(",")))


if __name__ == "__main__":
    main()
