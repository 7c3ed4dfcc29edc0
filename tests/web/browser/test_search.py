import io
import re
from datetime import date, datetime, timedelta, timezone
from email.utils import format_datetime

import openpyxl
import pytest
from sample_files import pdf
from workbench_pages import downloaded, expect, opens, settled

import textlode as tl
from textlode.api import browsing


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


def test_a_facet_with_an_equals_sign_filters(page, index):
    index.update(["1", "2"], **{"a=b": "c=d"})
    page.goto("/")
    page.get_by_label("a=b").get_by_role("link").click()
    expect(page.locator(".hit")).to_have_count(2)


def mail(folder, count=44):
    """Messages over five years. The first three are a thread."""
    folder.mkdir()
    for n in range(count):
        sent = datetime(2024, 1, 1, 23, 30, tzinfo=timezone(timedelta(hours=-5))) + timedelta(days=40 * n)
        reply = "In-Reply-To: <0@x>\n" if n in (1, 2) else ""
        head = f"From: a@{'ab'[n % 2]}.example\nMessage-ID: <{n}@x>\n{reply}Date: {format_datetime(sent)}\n"
        (folder / f"{n}.eml").write_text(f"{head}Subject: Note {n}\n\n{'Budget' if n else 'Agenda'} for item{n}.\n")
    index = tl.Index.create(folder.with_suffix(".lode"))
    index.sync(tl.read(folder))
    return index


def indexed(tmp_path, documents):
    index = tl.Index.create(tmp_path / "own.lode")
    index.add(documents)
    return index


def search(page, words):
    page.get_by_role("searchbox", name="Search", exact=True).fill(words)
    expect(page).to_have_title(re.compile(f"^{words} ·"))
    settled(page)


def test_a_mark_reorders_and_belongs_to_its_query(page, index):
    page.goto("/#/search?q=tomato")
    mark = page.locator(".hit", has_text="Tomato sauce").get_by_role("link", name="Relevant", exact=True)
    marked = index.search("title:(+tomato +sauce)")[0].id
    found = opens(page, mark, index.count("tomato", relevant=[marked]))
    assert set(index.search("tomato", 41).ids) <= found and len(found) < 20
    page.goto(page.url + "&sort=-date")
    expect(page.locator(".total")).to_have_text(f"{len(found)} documents")
    index.delete([marked])
    expect(page.locator(".total")).to_have_text(f"{index.count('tomato')} documents")
    search(page, "telescope")
    expect(page.locator("#chips .pill")).to_have_count(0)
    titles = [hit["title"] for hit in index.search("telescope", sort="-date")]
    expect(page.locator(".hit h3")).to_have_text(titles)


def test_feedback_with_no_marks_adds_only_close_documents(page, index):
    page.goto("/#/search?q=tomato&ranking=rm3")
    total = index.search("tomato", ranking="rm3").total
    expect(page.locator(".total")).to_have_text(f"{total} documents")
    assert index.count("tomato") <= total < 20


def test_a_double_click_marks_one_hit(page):
    page.goto("/#/search?q=water")
    page.get_by_role("link", name="Not relevant", exact=True).first.dblclick(delay=100)
    expect(page.locator("#chips")).to_contain_text("1 marked not relevant")
    assert page.url.count("not_relevant=") == 1


def test_every_match_of_a_long_file_is_reached_with_its_page(tmp_path, serve, visit):
    sheets = [["filler words go on and on " * 4] * 45 for _ in range(80)]
    sheets[0][20] = "the opening"
    for number in (20, 30, 79):
        sheets[number - 1].append(f"quokka number{number}")
    (file := tmp_path.resolve() / "long.pdf").write_bytes(pdf(*sheets))
    index = tl.Index.create(tmp_path / "long.lode")
    index.sync(tl.read(file))
    assert index.concordance("number79")[0].start > 300_000
    page = visit(serve(index))
    page.goto("/#/search?q=quokka&view=concordance")
    page.locator(".concordance a", has_text="number30").click()
    current, original = page.locator("dialog mark[aria-current]"), page.get_by_role("link", name="Open the file")

    def shows(number, told):
        expect(page.locator(".matches")).to_contain_text(told)
        expect(original).to_have_attribute("href", re.compile(f"#page={number}$"))
        expect(original).to_be_in_viewport()
        expect(current).to_be_in_viewport()
        assert current.evaluate("mark => mark.nextSibling.data").startswith(f" number{number}")

    shows(30, "Match 2 of 3")
    page.keyboard.press("n")
    shows(79, "Match 3 of 3")  # past 300,000 characters
    page.reload()
    shows(79, "Match 3 of 3")
    page.get_by_label("Next match").click()
    shows(20, "Match 1 of 3")
    page.get_by_role("button", name="Show the text before").click()
    expect(page.locator("dialog article")).to_contain_text("the opening")
    page.goto(f"/#/search?q=number79&doc={file}")
    expect(current).to_have_text("number79")


@pytest.mark.parametrize("view", ["sort=date", "view=concordance", "ranking=bir", "filter=category%3Dastronomy"])
def test_more_like_this_starts_afresh(page, index, view):
    id = index.search("telescope")[0].id
    page.goto(f"/#/search?q=telescope&{view}&doc={id}")
    page.get_by_role("link", name="More like this").click()
    alike = index.search("", relevant=[id])
    expect(page.locator(".hit h3")).to_have_text([hit["title"] for hit in alike])
    page.goto(f"/#/search?relevant={id}&ranking=bir&view=groups")
    expect(page.locator(".groups")).to_contain_text(f"All {alike.total}")


def test_groups_are_of_the_best_hits_and_each_is_a_selection(page, index, monkeypatch):
    monkeypatch.setattr(browsing, "GROUPED", 5)
    page.goto("/#/search?q=water+sky&sort=date&view=groups")
    expect(page.get_by_label("Groups")).to_contain_text(f"The best 5 of {index.count('water sky')}")
    rows = downloaded(page, page.get_by_role("button", name="CSV"))
    assert {row["id"] for row in rows} == set(index.search("water sky", 5).ids)
    label = page.locator(".groups h3").first.inner_text()
    found = opens(page, page.get_by_role("link", name="Select these"), page.locator(".bar[aria-current] .count"))
    assert found == {row["id"] for row in rows if row["result_group"] == label}


def test_a_part_of_a_word_selects_everywhere_after_a_reload(tmp_path, serve, visit):
    page = visit(serve(indexed(tmp_path, [f"Ecuador exports oil, cargo {n}" for n in range(25)] + ["Peru"])))
    page.goto("/#/explore?q=ecuad")
    expect(page.locator("main")).to_contain_text("25 documents")
    page.goto("/#/search?q=ecuad&page=9")
    expect(page.get_by_label("Pages")).to_contain_text("Page 3 of 3")
    page.get_by_role("link", name="Previous").click()
    page.reload()
    expect(page.get_by_label("Pages")).to_contain_text("Page 2 of 3")
    page.evaluate("scrollTo(0, 400)")
    search(page, "oil")
    expect(page.get_by_label("Pages")).to_contain_text("Page 1 of 3")
    assert page.evaluate("scrollY") == 0


def test_a_thread_and_a_period_are_selections(tmp_path, serve, visit):
    page = visit(serve(mail(tmp_path / "mail")))
    page.goto("/#/search?q=agenda")
    page.locator(".hit h3 a").click()
    opens(page, page.get_by_role("link", name="Whole thread (3)"), 3)
    expect(page.locator(".hit h3")).to_have_text(["Note 0", "Note 1", "Note 2"])
    expect(page.locator("#chips .pill span")).to_have_text("Thread: Note 0")
    page.goto("/#/search")
    opens(page, page.get_by_title("2024: 10"), 10)


def test_a_week_is_a_selection(tmp_path, serve, visit):
    days = [{"text": "x", "date": date(2024, 1, 1) + timedelta(n // 3)} for n in range(300)]
    page = visit(serve(indexed(tmp_path, days)))
    page.goto("/")
    opens(page, page.get_by_title("2024-01-08: 21"), 21)
    expect(page.locator("#chips .pill span")).to_have_text("date: 2024-01-08 to 2024-01-14")


def test_a_download_has_subjects_and_dates_and_no_empty_column(tmp_path, serve, visit):
    notes = [{"subject": "Lunch", "text": "soup " * 99, "date": "2024-03-01T23:30:00-05:00"}]
    page = visit(serve(indexed(tmp_path, [*notes, {"text": "other", "size": 3, "kind": "odd"}])))
    page.goto("/#/search?q=soup")
    with page.expect_download() as download:
        page.get_by_role("button", name="Excel").click()
    names, values = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active.values
    row = dict(zip(names, values, strict=True))
    assert (row["subject"], row["date"]) == ("Lunch", datetime(2024, 3, 1, 23, 30))
    assert None not in values and "text" not in names


def test_a_long_facet_says_so_and_can_be_searched(tmp_path, serve, visit):
    index = indexed(tmp_path, [{"id": n, "text": "x"} for n in range(82)])
    index.update(range(82), town=[f"Town {n % 40}" for n in range(80)] + ["Zürich"] * 2)
    page = visit(serve(index))
    page.goto("/")
    expect(town := page.get_by_label("town", exact=True)).to_contain_text("the 30 commonest")
    town.get_by_role("searchbox").fill("zur")
    expect(town.get_by_role("link")).to_have_count(1)
    assert opens(page, town.get_by_role("link"), town.locator(".count")) == {"80", "81"}


def test_why_it_ranked_is_in_plain_words(page, index):
    page.goto(f"/#/search?q=garlic&ranking=rm3&doc={index.search('garlic')[0].id}")
    why = page.get_by_label("Why it ranked")
    expect(why).to_contain_text(f"is in {index.count('garlic')} of 41 documents")
    expect(why).to_contain_text("(a related word)")
    assert not re.search(r"\b(tf|i?df|mean_length)\b|\[", why.inner_text())


def test_options_need_no_manual(page, index):
    page.goto("/#/search?q=plant")
    page.get_by_role("button", name="Options").click()
    expect(page.locator(".total")).to_have_text(f"{index.count('plant')} documents")
    assert 0 < index.count('"plant"') < index.count("plant")
    opens(page, page.get_by_role("checkbox", name="Exact words"), index.count('"plant"'))
    opens(page, page.get_by_label("Remove Exact words"), index.count("plant"))
    scores = index.search("plant").scores
    page.get_by_label("Lowest score").fill(str(round((scores[1] + scores[2]) / 2, 4)))
    page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_count(2)


def test_languages_are_a_facet_if_there_are_several(page, index):
    page.goto("/")
    expect(page.get_by_label("category")).to_be_visible()
    expect(page.get_by_label("language")).to_have_count(0)
    index.add([{"id": "de", "text": "Die Tomaten brauchen viel Wasser, und sie wachsen nicht in dem Schatten."}])
    assert opens(page, page.get_by_label("language").get_by_role("link", name="german"), 1) == {"de"}


def test_a_concordance_is_sorted_on_the_page_and_in_its_download(page, index):
    page.goto("/#/search?q=water&view=concordance")
    page.get_by_label("Order").select_option("right")
    expected = [line.right for line in index.concordance("water", None, 70, sort="right")]
    expect(page.locator(".concordance .right")).to_have_text(expected)
    assert [row["right"] for row in downloaded(page, page.get_by_role("button", name="CSV"))] == expected
