import threading

import pytest
from workbench_pages import downloaded, expect, opens, settled

import textlode as tl
from textlode.api import spans
from textlode.core.errors import TextlodeError

NOTES = [
    ("Paid $5 on 3 May 2024", "Kim Larsen of Siemens paid in full. The tea is wonderful."),
    ("Invoice", "We owe $5, then $5 again, by 2024-05-03. Kim Larsen says the box was broken and the tea is awful."),
    ("Prices", "It rose 5 times, to $5.50, on May 4, 2024. What a lovely surprise from Siemens."),
    ("Brief", "Angela Merkel hat gestern in München mit den Ingenieuren von Siemens gesprochen, das war sehr gut."),
]


@pytest.fixture
def notes(tmp_path):
    index = tl.Index.create(tmp_path / "notes.lode")
    index.add([{"id": str(n), "title": title, "text": text} for n, (title, text) in enumerate(NOTES)])
    return index


def value(page, field, text):
    return page.get_by_label(field, exact=True).locator("a.bar").filter(has=page.get_by_text(text, exact=True))


def table(page, name):
    return downloaded(page, page.get_by_role("group", name=name).get_by_role("button", name="CSV"))


def save(page, field):
    card = page.get_by_label(field, exact=True)
    card.get_by_text("Save as a field").click()
    card.get_by_role("button", name="Save").click()
    expect(card.get_by_role("status")).to_contain_text("Saved for")


def read_with(page, kind, name):
    try:
        kind.pretrained()
    except TextlodeError as error:
        pytest.skip(f"needs the pretrained model: {error}")
    page.goto("/#/extract")
    page.get_by_label("Extractor").select_option(label=name)
    page.get_by_role("button", name="Read 4 documents").click()
    expect(page.locator(".excerpts .notice")).to_contain_text("language: 1 document")


def test_extract(page, hostile):
    page.goto("/#/extract?q=zebra")
    expect(page.locator(".excerpts mark")).to_have_text(["$5", "3 May 2024"])
    page.get_by_label("Extractor").select_option("own")
    page.get_by_role("textbox", name="Rules").fill("tag = /<script>/")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".excerpts mark")).to_have_text(["<script>"] * 2)
    rows = table(page, "Download")
    assert [(row["document"], row["value"]) for row in rows] == [(hostile["id"], "<script>")] * 2
    rows = table(page, "By document")
    assert rows == [{"document": hostile["id"], "title": f"'{hostile['title']}", "tag": "<script>"}]
    page.locator(".excerpts h3 a").click()
    expect(page.locator("dialog mark.span")).to_have_text(["<script>"] * 2)


def test_typed_rules_are_kept(page):
    page.goto("/#/extract?extractor=own")
    editor = page.get_by_role("textbox", name="Rules")
    editor.fill(typed := "planet = [Saturn]\n# not run yet")
    page.get_by_role("link", name="Search").click()
    page.get_by_role("link", name="Extract").click()
    expect(editor).to_have_value(typed)
    page.get_by_role("searchbox").first.fill("saturn")
    expect(page.locator(".extract .toolbar").first).not_to_contain_text("of 41")
    expect(page.locator(".excerpts mark").first).to_have_text("Saturn")
    page.reload()
    expect(editor).to_have_value(typed)


def test_a_mistake_is_marked_and_trying_again_runs_the_new_text(page):
    page.goto("/#/extract?extractor=own")
    editor = page.get_by_role("textbox", name="Rules")
    editor.fill('a = "x"\nb = "😀" nonesuch word')
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".editor mark")).to_have_text("nonesuch")
    expect(page.locator(".mistake")).to_contain_text("Line 2, column 9")
    editor.fill("planet = [Saturn]")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".excerpts mark").first).to_have_text("Saturn")
    expect(page.locator(".editor mark, .mistake")).to_have_count(0)


def test_the_help_shows_only_what_the_rules_take(page):
    page.goto("/#/extract?extractor=own")
    page.get_by_text("How to write rules").click()
    samples = page.locator(".rule-help code").all_inner_texts()
    assert len(samples) > 10
    for sample in samples:
        is_line = " = " in sample or sample.startswith(("use ", "#"))
        tl.Rules(f"a = word\nb = word\npattern = word\n{sample if is_line else f'tried = {sample}'}")


def test_a_value_opens_the_documents_that_have_it(notes, serve, visit):
    page = visit(serve(notes))
    for field, text, ids in (("money", "5 $", {"0", "1"}), ("date", "2024-05-03", {"0", "1"})):
        page.goto("/#/extract")
        settled(page)
        bar = value(page, field, text)
        assert opens(page, bar, bar.locator(".count")) == ids
    page.get_by_role("link", name="Extract").click()
    expect(page.locator(".extract .toolbar").first).to_contain_text("in 2 of 2 documents")


def test_normal_forms_and_titles_are_shown_downloaded_and_saved(notes, serve, visit):
    (page := visit(serve(notes))).goto("/#/extract")
    expect(page.locator(".excerpts h3 mark")).to_have_text(["$5", "3 May 2024"])
    expect(page.locator(".excerpts h3 mark").last).to_have_attribute("data-note", "date 2024-05-03")
    money, date, *_ = table(page, "Download")
    assert (money["source"], float(money["amount"]), date["iso_date"]) == ("title", 5, "2024-05-03")
    assert {"field": "date", "value": "2024-05-03", "documents": "2"} in table(page, "Counts")
    save(page, "date")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Replace them").click()
    expect(page.get_by_label("date", exact=True).get_by_role("status")).to_contain_text("3 documents")
    notes.refresh()
    assert notes.count("date:2024-05-03") == 2


def test_names_are_found_opened_and_saved(notes, serve, visit):
    read_with(page := visit(serve(notes)), tl.Tagger, "People, organisations and places")
    save(page, "person")
    assert [row["organization"] for row in table(page, "By document")] == ["Siemens", "", "Siemens"]
    assert opens(page, value(page, "organization", "Siemens"), 2) == {"0", "2"}
    notes.refresh()
    assert notes.count('person:"Kim Larsen"') == 2


def test_sentiment_is_told_opened_and_saved(notes, serve, visit):
    read_with(page := visit(serve(notes)), tl.Classifier, "Sentiment: positive or negative")
    save(page, "sentiment")
    bar = value(page, "sentiment", "positive")
    assert opens(page, bar, bar.locator(".count")) == {"0", "2"}
    notes.refresh()
    assert [notes.get(id).get("sentiment") for id in "0123"] == ["positive", "negative", "positive", None]


def test_running_the_same_rules_again_while_they_run_gives_their_result(page, monkeypatch):
    go_on, extract_table = threading.Event(), spans.extract_table
    monkeypatch.setattr(spans, "extract_table", lambda *given: go_on.wait(60) and extract_table(*given))
    page.goto("/#/extract?extractor=own&rules=planet+%3D+[Saturn]")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Run").click()
    go_on.set()
    expect(page.locator(".excerpts mark, .failed").first).to_be_visible()
    assert page.locator(".excerpts mark, .failed").first.inner_text() == "Saturn"
