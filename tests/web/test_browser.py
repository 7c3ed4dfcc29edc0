"""The four areas in headless Chromium. The ``page`` fixture checks that no document's markup took effect."""

import csv
import re
import time

import pytest

from textlode.api import exploring
from textlode.core.progress import progress

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_search_as_you_type_and_read_a_document(page, hostile):
    page.goto("/")
    expect(page.locator(".hit")).to_have_count(10)
    page.keyboard.type("zeb")
    expect(page.locator(".hit h3")).to_have_text([hostile["title"]])
    expect(page.locator(".hit mark")).to_have_text("zebra")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("dialog article .text")).to_have_text(hostile["text"])
    expect(page.locator("dialog article mark")).to_have_text("zebra")
    expect(page.get_by_label("Why it ranked")).to_contain_text("zeb")
    title = (similar := page.get_by_label("Similar documents").get_by_role("link").first).inner_text()
    similar.click()
    expect(page.locator("dialog h1")).to_have_text(title)
    page.go_back()
    page.reload()
    expect(page.locator("dialog h1")).to_have_text(hostile["title"])
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("doc="))
    page.get_by_role("link", name="Concordance").click()
    expect(page.locator(".concordance .right")).to_contain_text("<script>")


def test_refine_a_search(page, index):
    page.goto("/#/search?q=telescoop")
    page.locator(".advice a").click()
    expect(page.get_by_role("status")).to_have_text(f"{index.count('telescope')} documents")
    page.get_by_role("link", name="Groups").click()
    expect(page.locator(".groups .bar[aria-current]")).to_have_count(1)
    page.goto("/#/search?q=tomato")
    page.get_by_label("category").get_by_role("link", name="gardening").click()
    expect(page.locator(".hit")).to_have_count(3)
    assert {row["category"] for row in downloaded(page, page.get_by_role("button", name="CSV"))} == {"gardening"}
    page.get_by_title("2024-07: 1").click()
    expect(page.locator(".hit h3")).to_have_text(["Why tomato leaves turn yellow"])
    page.goto("/#/search?q=tomato")
    page.locator(".hit", has_text="Tomato sauce").get_by_role("link", name="Relevant", exact=True).click()
    expect(page.locator(".hits")).to_contain_text("Roast vegetables")  # which has no tomato in it
    page.goto("/#/search?ranking=lsi&q=moon")
    expect(page.locator(".hit .tag").first).to_have_text("astronomy")
    page.goto("/#/search?page=4")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".hit")).to_have_count(1)


def test_errors_say_what_to_do_and_commits_appear(page, index):
    page.goto("/#/search?filter=colour%3Dred")
    expect(page.locator(".failed")).to_contain_text("There is no field 'colour'")
    page.goto("/#/search?q=quagga")
    expect(page.locator("main")).to_contain_text("No document matches")
    index.add([{"title": "A new arrival", "text": "quagga"}])
    expect(page.locator(".hit h3")).to_have_text("A new arrival")


def test_explore_leads_back_to_documents(page, hostile):
    page.goto("/#/explore?q=telescope")
    expect(page.get_by_role("img", name="Zipf")).to_be_visible()
    page.locator(".card", has_text="Distinctive words").get_by_title("binoculars", exact=True).click()
    expect(page.locator(".hit mark", has_text="binoculars").first).to_be_visible()
    for tab in ("topics", "clusters"):
        page.goto(f"/#/explore?tab={tab}&count=5&theme=1")
        expect(page.locator(".tabs [aria-current]")).to_have_text(tab.title())
        expect(page.locator(".stack")).to_have_count(12)
        expect(page.locator(".titles li")).to_have_count(int(page.locator(".theme[aria-current] .count").inner_text()))
    page.goto("/#/explore?tab=map&color=category")
    expect(page.locator("circle")).to_have_count(41)
    box = page.locator(".plane svg").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] - 2)
    page.mouse.up()
    expect(page.get_by_role("group", name="41 documents")).to_be_visible()
    page.locator("circle").last.click(force=True)
    expect(page.locator("dialog h1")).to_have_text(hostile["title"])


def test_teach_by_keyboard(page, index, articles, hostile):
    truth = {doc["id"]: doc["category"] for doc in [*articles, hostile]}
    stage, keys, given = page.locator(".stage"), {}, {}
    page.goto("/#/search?page=5")
    page.locator(".hit h3 a").click()
    page.get_by_role("link", name="Label it").click()
    expect(stage.locator(".text")).to_have_text(hostile["text"])
    for _ in range(14):
        id = stage.get_attribute("data-id")
        label = given[id] = truth[id]
        if label in keys:
            page.keyboard.press(keys[label])
        else:
            keys[label] = str(len(keys) + 1)
            page.keyboard.type(f"n{label}\n")
        expect(stage).not_to_have_attribute("data-id", id)
        expect(page.locator(".choices button")).to_have_count(len(keys))
    page.keyboard.press("u")
    expect(stage).to_have_attribute("data-id", id)
    del given[id]
    expect(page.locator(".score")).to_contain_text("held-out")
    page.get_by_role("link", name="label_predicted").click()
    expect(page.get_by_label("label_predicted")).to_be_visible()
    page.goto("/#/teach")
    saved = downloaded(page, page.get_by_role("group", name="Labels").get_by_role("button", name="CSV"))
    assert {row["id"]: row["label"] for row in saved} == given


def test_extract(page, hostile):
    page.goto("/#/extract?q=zebra")
    expect(page.locator(".excerpts mark")).to_have_text(["$5", "3 May 2024"])
    page.get_by_label("Extractor").select_option("own")
    page.get_by_role("textbox", name="Rules").fill("tag = [unclosed")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".failed")).to_contain_text("line 1")
    page.get_by_role("textbox", name="Rules").fill("tag = /<script>/")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".excerpts mark")).to_have_text(["<script>"])
    rows = downloaded(page, page.get_by_role("group", name="Download").get_by_role("button", name="CSV"))
    assert [(row["document"], row["value"]) for row in rows] == [(hostile["id"], "<script>")]
    rows = downloaded(page, page.get_by_role("group", name="By document").get_by_role("button", name="CSV"))
    assert rows == [{"document": hostile["id"], "title": f"'{hostile['title']}", "tag": "<script>"}]
    page.locator(".excerpts h3 a").click()
    expect(page.locator("dialog mark.span")).to_have_text(["<script>"])


def test_a_long_job_shows_progress_and_can_be_cancelled(page, client, monkeypatch):
    def slow(selection):
        with progress("Pondering", 6000) as advance:
            for _ in range(6000):
                advance(1)
                time.sleep(0.02)

    monkeypatch.setattr(exploring, "word_report", slow)
    page.goto("/#/explore")
    expect(page.locator(".progress")).to_contain_text("Pondering")
    assert client.get("/api/search").json()["total"] == 41
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".failed")).to_contain_text("cancelled")


def test_narrow_and_dark(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("search?q=sky", "search?q=sky&view=concordance", "explore", "explore?tab=map", "teach", "extract"):
        page.goto("about:blank")
        page.goto(f"/#/{view}")
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 26)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 243)")


def test_teach_goes_on_from_a_column_and_gives_the_rows_back(page, index, articles):
    index.update(["2"], category="Cooking ")
    page.goto("/#/teach")
    page.get_by_role("link", name="category", exact=True).click()
    expect(page.locator(".choices button")).to_have_count(6)
    page.get_by_role("button", name="Predict for").click()
    rows = downloaded(page, page.get_by_role("group", name="Predictions").get_by_role("button", name="CSV"))
    rows = {row["id"]: (row["text"], row["category_predicted"]) for row in rows}
    assert all(rows[doc["id"]] == (doc["text"], doc["category"]) for doc in articles)


def test_a_facet_with_an_equals_sign_filters(page, index):
    index.update(["1", "2"], **{"a=b": "c=d"})
    page.goto("/")
    page.get_by_label("a=b").get_by_role("link").click()
    expect(page.locator(".hit")).to_have_count(2)


def test_skipped_files_are_listed_as_text(page, client):
    group = {"format": "pages", "reason": "not supported: <i>Pages", "files": 3, "paths": ["<b>a.pages"]}
    described = client.get("/api/index").json() | {"skipped": {"files": 3, "groups": [group]}}
    page.route("**/api/index*", lambda route: route.fulfill(json=described))
    page.goto("/")
    page.get_by_text("Skipped 3 files").click()
    expect(page.locator("#skipped li li")).to_have_text(["<b>a.pages", "and 2 more"])
