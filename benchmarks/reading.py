"""Time reading and indexing files against peers. FOLDER is the large corpus.

Every figure is a whole process, from its start to a committed index.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import arguments, best_time, print_table

PAGES = "import sys; from pathlib import Path; pages = sorted(Path(sys.argv[1]).rglob('*.html'))"
BARE_EXTRACTION = f"""{PAGES}
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
for page in pages:
    extract_plain_text(HTMLTree.parse(page.read_bytes().decode(errors="replace")))
"""
SOUP_AND_TANTIVY = f"""{PAGES}
import os
from multiprocessing import get_context
import bs4, tantivy

def extract(page):
    soup = bs4.BeautifulSoup(page.read_bytes(), "lxml")
    return str(page), soup.title.get_text() if soup.title else "", soup.get_text(" ")

rows = get_context("fork").Pool().imap(extract, pages, 16)
schema = tantivy.SchemaBuilder()
schema.add_text_field("id", stored=True, tokenizer_name="raw")
for name in ("title", "text"):
    schema.add_text_field(name, stored=True, tokenizer_name="en_stem")
os.mkdir(sys.argv[2])
writer = tantivy.Index(schema.build(), sys.argv[2]).writer(256_000_000)
for path, title, text in rows:
    writer.add_document(tantivy.Document(id=path, title=title, text=text))
writer.commit()
writer.wait_merging_threads()
"""


def timed(*command, fresh=None, repeats=3):
    def run():
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)

    return best_time(run, repeats)[0]


def index(path, *sources, again=False):
    return timed("-m", "textlode", "index", path, *sources, fresh=None if again else path)


def pages(folder, scratch):
    target = scratch / "pages.lode"
    ours = index(target, folder / "debian", "--include", "*.html")
    yield "textlode, HTML pages", ours, ""
    yield "textlode, the same again", index(target, folder / "debian", "--include", "*.html", again=True), ""
    bare = timed("-c", BARE_EXTRACTION, folder / "debian", repeats=2)
    yield "resiliparse, text only, one core", bare, bare / ours


def soup(folder, scratch):
    ours = index(scratch / "pages.lode", folder / "debian", "--include", "*.html")
    yield "textlode, HTML pages", ours, ""
    seconds = timed("-c", SOUP_AND_TANTIVY, folder / "debian", scratch / "tantivy", repeats=1)
    yield "BeautifulSoup (lxml) on all cores, feeding tantivy", seconds, seconds / ours


def tables(folder, scratch):
    with (folder / "corpus.jsonl").open(encoding="utf-8") as lines, (scratch / "corpus.csv").open("w") as file:
        writer = csv.DictWriter(file, ["id", "text", "source"])
        writer.writeheader()
        writer.writerows(map(json.loads, lines))
    jsonl = index(scratch / "table.lode", folder / "corpus.jsonl")
    yield "textlode, JSONL", jsonl, ""
    seconds = index(scratch / "table.lode", scratch / "corpus.csv")
    yield "textlode, the same as CSV", seconds, seconds / jsonl


def small(folder, scratch):
    times = {}
    for suffix in ("txt", "html"):
        (scratch / suffix).mkdir()
        for number, path in enumerate(sorted((folder / "debian").rglob(f"*.{suffix}"))[:10]):
            shutil.copy(path, scratch / suffix / f"{number}.{suffix}")
        times[suffix] = index(scratch / "small.lode", scratch / suffix)
        yield f"textlode, ten .{suffix} files", times[suffix], times[suffix] / times["txt"]


def main():
    options = arguments(__doc__, "folder", parts="pages,soup,tables,small")
    parts = {part.__name__: part for part in (pages, soup, tables, small)}
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for name in options.parts.split(",") for row in parts[name](options.folder, Path(scratch)))
        print_table(["job", "seconds", "times the first of its group"], rows)


if __name__ == "__main__":
    main()
