"""Builds a knowledge base of each WebKB university, with a classifier trained on the pages of all the other sites."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from harness import arguments, print_table

import textlode as tl
from textlode.knowledge import Ontology

options = arguments(__doc__, "data", sites="cornell,texas,washington,wisconsin")
pages, rows = list(tl.read(options.data / "webkb/pages.jsonl.gz")), []
for site in options.sites.split(","):
    own, others = ([page for page in pages if (page["site"] == site) == inside] for inside in (True, False))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(Path(__file__).parents[1] / "examples/university", Path(name, "university")))
        tl.Classifier().fit(others, [page["labels"][0] for page in others]).save(folder / "pages.model")
        ontology = Ontology.read(folder / "ontology.toml")
        summary = tl.build_knowledge_base(folder / "site.db", ontology, own)
        with closing(sqlite3.connect(folder / "site.db")) as database:
            placed = dict(database.execute("SELECT id, class FROM pages WHERE class IS NOT NULL"))
    truth = {page["id"]: ontology.lineage.get(page["labels"][0], []) for page in own}
    right = sum(kind in truth[id] for id, kind in placed.items())
    counts = [sum(row["count"] for row in summary if row["kind"] == kind) for kind in ("attribute", "relation")]
    recall = right / sum(map(bool, truth.values()))
    rows.append([site, len(own), len(placed), 100 * right / len(placed), 100 * recall, *counts])
print_table(["site", "pages", "placed", "precision, %", "recall, %", "attributes", "relations"], rows)
