import re
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

import textlode as tl
from textlode.api.mining import Collection
from textlode.api.report import report_html
from textlode.api.report.figures import figures
from textlode.api.selection import Selection

ARTICLES = Path(__file__).parents[2] / "examples" / "articles.jsonl"
TRAP = "<script>alert(1)</script>\"'><img src=x onerror=alert(1)>{{7*7}}\u202e\x1b"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def index():
    index = tl.Index.create()
    index.add(tl.read(ARTICLES))
    return index


def test_its_figures_are_those_of_the_documents(index):
    records, found = list(tl.read(ARTICLES)), figures(Selection(index))
    assert found["documents"] == len(records) == sum(found["time"]["sizes"])
    assert found["words"]["tokens"] == tl.Corpus(records).tokens
    (labels,) = found["labels"]
    assert {row["value"]: row["documents"] for row in labels["rows"]} == Counter(row["category"] for row in records)
    themes = Collection.of(index).topics().model.themes_
    assert [(theme["name"], theme["size"]) for theme in found["themes"]] == [(own.name, own.size) for own in themes]
    assert list(map(sum, zip(*labels["shares"], strict=True))) == pytest.approx([1] * len(labels["rows"]))


def test_groups_get_their_own_words_and_empty_periods_stay():
    words = {"north": "frost snow", "south": "olive sunshine"}
    docs = [
        {"text": f"{words[side]} weather report", "side": side, "year": year}
        for side, year in [("north", 2001), ("south", 2004)] * 20
    ]
    (index := tl.Index.create()).add(docs)
    found = figures(Selection(index), by="side", themes=2, kind="clusters")
    for row in found["comparisons"][0]["rows"]:
        assert {word["word"] for word in row["words"]} == set(words[row["value"]].split())
    assert found["time"]["sizes"] == [20, 0, 0, 20]
    assert sorted(found["time"]["shares"]) == [[0, 0, 0, 1], [1, 0, 0, 0]]
    assert {word["word"] for word in figures(Selection(index, "frost"))["apart"]} == {"frost", "snow"}


def test_text_stays_text_and_nothing_is_fetched():
    docs = [
        {"id": f"{TRAP}{n}", "title": TRAP, "text": f"Bread {n} is baked. {TRAP}", TRAP: f"{TRAP}{n % 2}"}
        for n in range(9)
    ]
    html = report_html(docs, title=TRAP, by=TRAP, ignore=["<b>"])
    page = Page(html)
    assert not {"script", "img", "link"} & set(page.tags) and "49" not in page.text
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert TRAP[:-2] in page.text and not re.search("[\u202e\x1b]|url\\(|@import", html)


@pytest.mark.parametrize("texts", [["one"], ["", "of"], ["1 2 3", "the"], ["春天来了，花开了。", "مرحبا بالعالم"]])
def test_very_little_still_gives_a_page(texts):
    assert "How each figure was made" in report_html([{"text": text, "n": n} for n, text in enumerate(texts)])


def test_the_command_says_what_was_not_read_and_hides_the_folder(tmp_path, cli):
    (folder := tmp_path / "letters").mkdir()
    for number, record in enumerate(tl.read(ARTICLES)):
        (folder / f"{number}.txt").write_text(record["text"], "utf-8")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 cut short")
    assert cli("report", folder, "-o", tmp_path / "r.html", "--where", "water", "-k", 2).code == 0
    text = Page((tmp_path / "r.html").read_text("utf-8")).text
    assert "1 file could not be read" in text and "chosen by water" in text and str(tmp_path) not in text


def test_mistakes_are_named_and_no_source_is_replaced(tmp_path, cli):
    (page := tmp_path / "page.html").write_text("<p>Bread and butter</p>")
    for arguments, problem in [
        ([page, "-o", page], "would replace it"),
        ([ARTICLES, "-o", tmp_path / "r.pdf"], "End its name in .html"),
        ([ARTICLES, "-o", page, "--by", "categry"], "category"),
        ([ARTICLES, "-o", page, "--trend", "category"], "no dates or years"),
        ([ARTICLES, "-o", page, "--where", "zzzz"], "No document"),
    ]:
        done = cli("report", *arguments)
        assert done.code == 1 and problem in done.err
    assert page.read_text() == "<p>Bread and butter</p>"


def test_themes_can_be_renamed_and_merged(index):
    assert "Our own" in (page := report_html(index, themes=4, rename={0: "Our own"}, merge=[[1, 2]]))
    assert page.count("<article") == 3
