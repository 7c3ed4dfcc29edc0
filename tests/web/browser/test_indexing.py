"""The page while the server indexes and watches files."""

import threading

import pytest
from workbench_pages import expect

import textlode as tl
from textlode.api.indexer import Indexer
from textlode.ingest import sync_run, watching
from textlode.reading.gathering import Gathering


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "<b>docs").mkdir()
    return folder


@pytest.fixture
def open_page(visit, serve_app, docs, tmp_path):
    def open_page():
        index = tl.Index.create(tmp_path / "docs.lode")
        page = visit(serve_app(index, indexer=Indexer(index, [str(docs)])))
        page.goto("/")
        return page, index

    return open_page


def test_labelling_goes_on_while_files_are_indexed(open_page, docs, monkeypatch):
    for n in range(6):
        (docs / f"{n}.txt").write_text(f"harbour report number{n}")
    (docs / "program.bin").write_bytes(bytes(range(256)))
    gates, take = {"0.txt": threading.Event(), "3.txt": threading.Event()}, Gathering.take

    def slowly(self, file, pieces):
        if gate := gates.get(file.relative_name):
            gate.wait(120)
        self.due = 0  # so that each file ends a batch
        return take(self, file, pieces)

    monkeypatch.setattr(Gathering, "take", slowly)
    monkeypatch.setattr(sync_run, "FIRST_COMMIT_SECONDS", 0)
    page, index = open_page()
    line = page.locator("#indexing")
    expect(page.locator("main")).to_contain_text("Reading your files")
    gates["0.txt"].set()
    expect(line).to_contain_text("Reading files: 3 of 7 · 3 documents read. Results are not complete yet.")
    expect(page.locator(".hit")).to_have_count(3)

    page.goto("/#/teach")
    expect(page.locator(".stage[data-id][aria-busy=false]")).to_be_visible()
    id = page.locator(".stage[data-id]").get_attribute("data-id")
    page.get_by_label("New label", exact=True).fill("urgent")
    page.keyboard.press("Enter")
    expect(page.locator(".choices")).to_contain_text("urgent")
    assert len(index) == 3 and index.get(id)["label"] == "urgent"

    gates["3.txt"].set()
    expect(line.locator("progress")).to_be_hidden()
    expect(page.locator("#skipped")).to_contain_text("Skipped 1 file")
    line.get_by_text(f"Watching {docs.name}").click()
    expect(line.locator("code")).to_have_text(str(index.path))
    assert len(index) == 6 and index.get(id)["label"] == "urgent"


def test_the_page_follows_the_folder(open_page, docs, monkeypatch):
    monkeypatch.setattr(watching, "_AWAY_SECONDS", 0)
    page, _ = open_page()
    expect(page.locator("main")).to_contain_text("No documents yet")
    (docs / "a.txt").write_text("pea soup")
    expect(page.locator(".hit")).to_contain_text("pea soup")
    away = docs.rename(docs.with_name("away"))
    expect(page.locator("#indexing").get_by_role("alert")).to_contain_text("kept until it is back")
    expect(page.locator(".hit")).to_have_count(1)
    away.rename(docs)
    expect(page.locator("#indexing").get_by_role("alert")).to_have_count(0)
