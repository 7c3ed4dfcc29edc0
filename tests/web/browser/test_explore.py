"""Explore. Whatever is shown with a count opens and downloads that many documents."""

import datetime
import itertools
import random
import threading
import time
import zipfile

import pytest
from workbench_pages import downloaded, expect, opens, settled

import textlode as tl
from textlode.api import exploring, theme_overview
from textlode.core.progress import progress

SUBJECTS = {
    "grain": "harvest tonnes farmers crop acreage silo",
    "oil": "barrels refinery pipeline tanker drilling crude",
    "money": "dollar currency bank lending deposits inflation",
}


def story(number):
    """Stories of January, February and May, and one with no real date. The grain stories all have two labels."""
    subject, chance = list(SUBJECTS)[number % 3], random.Random(number)
    day = datetime.date(2002, [1, 2, 5, 5][number % 4], 1 + number % 28) if number else datetime.date(1970, 1, 1)
    labels = [subject, "wheat"] if subject == "grain" else [subject, f"a{number % 20:02}"]
    text = " ".join(chance.choices(SUBJECTS[subject].split(), k=12)).capitalize() + "."
    return {"id": str(number), "title": f"Story {number}", "text": text, "date": day, "labels": labels}


STORIES = [story(number) for number in range(120)]


def ids(wanted):
    return {doc["id"] for doc in STORIES if wanted(doc)}


@pytest.fixture
def index(tmp_path):
    index = tl.Index.create(tmp_path / "stories.lode")
    index.add(STORIES)
    return index


def show(page, settings):
    page.goto(f"/#/explore?{settings}")
    settled(page)


def click(page, control):
    control.click()
    settled(page)


def choose(page, menu, value):
    page.get_by_label(menu, exact=True).select_option(value)
    settled(page)


def drag(page, right=1.0):
    """From the map's top left corner to its bottom, over a share of its width."""
    expect(page.locator("circle").first).to_be_visible()
    box = page.locator(".plane svg").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + right * box["width"] - 2, box["y"] + box["height"] - 2)
    page.mouse.up()
    settled(page)


def chosen(page, count=None, card=0):
    """The ids of the documents of a card. Its count, its download and the search that it opens must agree."""
    card = page.get_by_label("Chosen documents").nth(card)
    if count is not None:
        expect(card.locator(".size")).to_have_text(f"{count:,} document{'s' * (count != 1)}")
    rows = downloaded(page, card.get_by_role("button", name="CSV"))
    found = opens(page, card.get_by_role("link", name="Open in Search"), card.locator(".size"))
    assert sorted(row["id"] for row in rows) == sorted(found)
    return found


@pytest.mark.parametrize("tab", ["topics", "clusters", "map"])
def test_a_theme_is_a_chip_that_every_area_obeys(page, tab):
    show(page, f"tab={tab}&count=3")
    theme = page.locator(".theme").nth(1)
    name, size = theme.get_attribute("title"), int(theme.locator(".count").inner_text())
    click(page, theme)
    expect(page.locator(".part-card blockquote").first).to_be_visible()
    rows = downloaded(page, page.locator(".part-card").get_by_role("button", name="CSV"))
    scores = [float(row["score"]) for row in rows]
    assert scores == sorted(scores, reverse=True) and scores[-1] > 0
    assert [row["title"] for row in rows[:10]] == page.locator(".titles a").all_inner_texts()
    assert chosen(page, size) in [ids(lambda doc, own=own: own in doc["labels"]) for own in SUBJECTS]
    expect(page.get_by_label("Selection", exact=True)).to_contain_text(name)
    click(page, page.get_by_role("link", name="Explore", exact=True))
    expect(page.locator(".selected")).to_have_text(f"{size} documents")


def test_themes_are_saved_as_a_field(page, index):
    show(page, "tab=clusters&count=3")
    sizes = {
        own.get_attribute("title"): int(own.locator(".count").inner_text()) for own in page.locator(".theme").all()
    }
    page.get_by_text("Save the clusters as a field").click()
    page.get_by_label("The field's name").fill("labels")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("already")
    page.get_by_label("The field's name").fill("subject")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("120 documents")
    index.refresh()
    assert index.search("*").facets("subject") == sizes


def test_the_map_counts_every_value_of_a_document(page):
    show(page, "tab=map&count=3&color=labels&filter=labels%3Dwheat")
    expect(page.locator(".theme .count")).to_have_text(["40", "40"])
    fills = page.locator(".plane svg :is(circle, path)").evaluate_all("(all) => all.map((own) => own.style.fill)")
    assert [fills.count(fill) for fill in set(fills)] == [40, 40]
    click(page, page.get_by_title("wheat", exact=True))
    assert chosen(page, 40) == ids(lambda doc: "wheat" in doc["labels"])


def test_the_commonest_values_are_the_commonest(page):
    show(page, "tab=topics&count=3&trend=labels")
    expect(page.locator(".breakdown")).to_contain_text("12 commonest of 24 values")
    assert page.locator(".stack .name").all_inner_texts()[:4] == ["grain", "money", "oil", "wheat"]
    click(page, page.locator(".stack", has_text="wheat"))
    assert chosen(page, 40) == ids(lambda doc: "wheat" in doc["labels"])


def test_a_commit_does_not_change_which_cluster_a_click_opens(page, index):
    show(page, "tab=clusters&count=3")
    names = [own.get_attribute("title") for own in page.locator(".theme").all()]
    index.add([{"text": f"violin cello sonata {n % 5}"} for n in range(200)])
    expect(page.locator("#about")).to_contain_text("320 documents")
    click(page, page.locator(".theme").first)
    expect(page.locator(".part-card h2")).to_have_text(f"Cluster: {names[0]}")
    expect(page.locator(".size")).to_have_text("40 documents")
    page.get_by_role("button", name="Update").click()
    expect(page.locator(".selected")).to_have_text("320 documents")


def test_settings_outlast_another_control_a_cancel_and_another_area(page, monkeypatch):
    show(page, "tab=topics&count=3")
    click(page, page.locator(".theme").nth(2))
    name = page.locator(".part-card h2").inner_text()
    choose(page, "Period", "week")
    choose(page, "Show", "count")
    for area in ("Search", "Explore"):
        click(page, page.get_by_role("link", name=area, exact=True))
    expect(page.locator(".part-card h2")).to_have_text(name)
    for menu, value in {"How many": "3", "Period": "week", "Show": "count"}.items():
        expect(page.get_by_label(menu, exact=True)).to_have_value(value)

    def slow(*_, **__):
        with progress("Pondering", 6000) as advance:
            for _ in range(6000):
                advance(1)
                time.sleep(0.02)

    with monkeypatch.context() as patch:
        patch.setattr(exploring, "theme_report", slow)
        page.get_by_label("How many").select_option("5")
        expect(page.locator(".progress")).to_contain_text("Pondering")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".failed")).to_contain_text("cancelled")
    choose(page, "How many", "2")
    expect(page.locator(".theme")).to_have_count(2)
    expect(page.get_by_label("Period")).to_have_value("week")


def apart(page, selector, within):
    """Whether some texts are all inside an element, and clear of each other."""
    expect(page.locator(selector).first).to_be_visible()
    sides = "(all) => all.map((own) => own.getBoundingClientRect()).map((r) => [r.left, r.top, r.right, r.bottom])"
    boxes, (frame,) = (page.locator(own).evaluate_all(sides) for own in (selector, within))
    inside = all(frame[axis] <= box[axis] and box[axis + 2] <= frame[axis + 2] for box in boxes for axis in (0, 1))
    pairs = itertools.combinations(boxes, 2)
    return inside and not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in pairs)


def test_the_time_axis_and_its_periods(page):
    page.set_viewport_size({"width": 420, "height": 700})
    show(page, "tab=clusters&count=3")
    months = zip(range(1, 6), [29, 30, 0, 0, 60], strict=True)
    expect(page.locator(".stack title")).to_contain_text([f"2002-0{month}: {count} doc" for month, count in months])
    expect(page.locator(".stack")).to_have_count(5)
    expect(page.locator(".level")).to_have_text(["0%", "25%", "50%", "75%", "100%"])
    choose(page, "Period", "day")
    assert apart(page, ".period", ".breakdown svg")
    choose(page, "Period", "quarter")
    click(page, page.get_by_role("link", name="2002-Q2: 60 documents"))
    expect(page.locator(".size")).to_be_in_viewport()
    assert chosen(page, 60) == ids(lambda doc: doc["date"].month == 5)
    page.go_back()
    settled(page)
    click(page, page.locator(".theme").first)
    assert len(chosen(page, 20)) == 20
    show(page, "tab=clusters&count=3")
    click(page, page.locator(".outside"))
    assert chosen(page, 1) == {"0"}


@pytest.mark.parametrize("width", [420, 1280])
def test_the_map_is_readable_and_a_box_comes_into_view(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    show(page, "tab=map&count=20")
    assert apart(page, ".plane text", ".plane svg")
    colours = page.locator(".theme").evaluate_all("(all) => all.map((own) => own.style.getPropertyValue('--own'))")
    colours = [own for own in colours if "faint" not in own]
    assert len(set(colours)) == len(colours) > 12
    drag(page, 0.5)
    expect(page.locator(".size")).to_be_in_viewport()
    expect(page.locator(".dim").first).to_be_attached()
    assert 0 < len(chosen(page, page.locator("circle:not(.dim)").count())) < 120


def test_a_sample_s_counts_and_boxes_cover_the_whole_selection(page, monkeypatch):
    monkeypatch.setattr(theme_overview, "sample_rows", lambda count, _: list(range(0, count, 2)))
    monkeypatch.setattr(theme_overview, "DRAWN", (30, 10_000))
    go_on, whole = threading.Event(), theme_overview.ThemeOverview.whole
    monkeypatch.setattr(theme_overview.ThemeOverview, "whole", lambda own: go_on.wait(120) and whole(own))
    page.goto("/#/explore?tab=map&count=3")
    expect(page.locator(".selected")).to_have_text("A first look at 60 of 120 documents")
    page.locator(".theme").first.click()
    expect(page.locator(".side")).to_contain_text("once all are counted")
    go_on.set()
    expect(page.locator(".theme .count")).to_have_text(["40"] * 3)
    assert len(downloaded(page, page.get_by_label("All documents").get_by_role("button", name="CSV"))) == 120
    expect(page.locator(".size")).to_have_text("40 documents")
    expect(page.locator("circle")).to_have_count(30)
    drag(page)
    chosen(page, 120)


def test_a_word_leads_to_its_neighbours_its_rate_and_its_documents(page):
    show(page, "filter=labels%3Doil")
    expect(page.get_by_role("img", name="Zipf")).to_be_visible()
    click(page, page.locator(".card", has_text="Distinctive words").get_by_title("tanker", exact=True))
    having = [doc for doc in STORIES if "tanker" in doc["text"].lower()]
    uses = sum(doc["text"].lower().count("tanker") for doc in having)
    expect(page.locator(".figures strong").first).to_have_text(str(uses))
    expect(page.get_by_role("img", name="Where it occurs")).to_be_visible()
    rates = downloaded(page, page.locator(".breakdown").get_by_role("button", name="CSV"))
    assert sum(int(row["count"]) for row in rates) == uses
    assert chosen(page, len(having)) == {doc["id"] for doc in having}
    show(page, "word=tank*")
    expect(page.locator(".card", has_text="Words near it").get_by_title("refinery")).to_be_visible()
    click(page, page.get_by_role("link", name="Read it in context"))
    expect(page.locator(".concordance mark").first).to_have_text("tanker", ignore_case=True)


def test_two_groups_are_compared(page):
    show(page, "tab=compare")
    choose(page, "Compare", "oil")
    choose(page, "with", "wheat")
    for side, subject in enumerate(["oil", "grain"]):
        words = page.locator(".card", has_text="Typical of").nth(side).locator(".bar > :first-child")
        assert set(words.all_inner_texts()) == set(SUBJECTS[subject].split())
    assert chosen(page, 40, card=1) == ids(lambda doc: "wheat" in doc["labels"])


def test_a_dictionary_is_typed_or_opened(page):
    show(page, "tab=dictionary")
    page.get_by_label("Dictionary", exact=True).fill("energy: [unclosed")
    page.get_by_role("button", name="Count").click()
    expect(page.locator(".failed")).to_contain_text("line 1")
    table = "category;word\nénergie;barrel*\nénergie;crude\nbanks;bank\n".encode("utf-16")
    page.get_by_label("Dictionary file").set_input_files({"name": "d.csv", "mimeType": "text/csv", "buffer": table})
    expect(page.locator(".theme > :first-child")).to_have_text(["énergie", "banks"])
    page.reload()
    click(page, page.get_by_title("banks", exact=True))
    expect(page.locator(".part-card h2")).to_have_text("Category: banks")
    assert chosen(page) == ids(lambda doc: "bank" in doc["text"].lower())


def test_the_report_and_the_matrix_are_of_the_selection(page):
    show(page, "filter=labels%3Doil")
    files = []
    for name in ("Download a report", "Matrix Market"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        files.append(download.value.path())
    report = files[0].read_text("utf-8")
    assert "labels: oil" in report and "refinery" in report and "harvest" not in report
    with zipfile.ZipFile(files[1]) as archive:
        assert set(archive.read("matrix.rows.txt").decode().split()) == ids(lambda doc: "oil" in doc["labels"])
    rows = downloaded(page, page.get_by_role("button", name="Long table"))
    assert sum(int(row["count"]) for row in rows) == 40 * 14


def test_users_text_stays_text(page, index, hostile):
    index.add([hostile | {"labels": hostile["category"]}])
    expect_markup = ["tab=topics&trend=labels", "tab=compare", "word=zebra", "tab=map&color=labels"]
    page.goto("/")
    expect(page.locator("#about")).to_contain_text("121 documents")
    for settings in expect_markup:
        show(page, f"{settings}&q=zebra")
        expect(page.locator("main")).to_contain_text("<")
    page.locator("circle").click(force=True)
    expect(page.locator("dialog h1")).to_have_text(hostile["title"])


def test_a_word_is_read_in_context_as_it_was_counted_whatever_view_search_had(tmp_path, serve, visit):
    index = tl.Index.create(tmp_path / "prices.lode")
    index.add([{"id": "a", "text": "The price of tea"}, {"id": "b", "text": "The prices of wheat"}])
    page = visit(serve(index))
    page.goto("/#/search?view=list")
    expect(page.locator(".hit")).to_have_count(2)
    show(page, "word=price")
    click(page, page.get_by_role("link", name="Read it in context"))
    expect(page.locator(".total")).to_be_visible()
    assert page.locator(".concordance mark").all_inner_texts() == ["price"]
