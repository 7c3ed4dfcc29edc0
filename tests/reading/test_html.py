import gzip
import json
import re
from collections import Counter
from html import unescape
from html.entities import html5
from html.parser import HTMLParser
from itertools import islice, product
from urllib.parse import urljoin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from resiliparse.extract.html2text import extract_plain_text

import textlode as tl
from textlode.documents.batches import to_table
from textlode.documents.columns import to_records
from textlode.documents.html.fields import page_fields
from textlode.documents.html.scanner import scan

PAGE = """<title>Famine &amp; drought</title><style>p {color: red}</style>
<script>s = "<a href='no.html'>x</a>"</script>
<h1>The <a href="../up.html#top">re<b>gion</b></a></h1>one<br>two <b>W</b>ord hy&shy;phen <label>name</label>
<TABLE><TR><TH>Population<TH>Year<TR><TD>a</TD><TD>b</TD></TABLE><!-- <a href="old.html">old</a> -->
<A HREF=next%20page.html>next<p><a href="#here">here</a>
<a title='a > b' href='?a=1&amp;b=2&copy=3'><img alt="Go"></a>"""


def test_a_page_is_semi_structured(write):
    (record,) = to_records(to_table({"html": PAGE, "url": "http://acme.example/a/b.html"}))
    assert " ".join(record["text"].split()) == "The region one two Word hyphen name Population Year a b next here Go"
    assert (record["title"], record["headings"]) == ("Famine & drought", ["The region"])
    assert record["th"] == ["Population", "Year"]
    assert record["links"] == [
        ["http://acme.example/up.html", "region"],
        ["http://acme.example/a/next%20page.html", "next"],
        ["http://acme.example/a/b.html?a=1&b=2&copy=3", "Go"],
    ]
    index = tl.Index.create()
    index.add(tl.read(write("a.html", PAGE), write("b.html", "<title>Population</title>famine")))
    assert index.count("+title:famine +th:population") == 1


@pytest.mark.parametrize("page", ["<frameset><frame src=a><noframes><p>Seen</noframes></frameset>", "<!-- note >Seen"])
def test_old_pages_keep_their_text(page):
    assert to_table({"html": page})["text"].to_pylist() == ["Seen"]


def test_local_links_lead_to_the_urls_of_their_files(write, tmp_path):
    write("site/a/x.html", '<a href="../né w.html?v=1">there</a>')
    write("site/né w.html", '<base href="a/"><a href="x.html">back</a>')
    first, second = tl.read(tmp_path / "site")
    assert (first["links"], second["links"]) == ([[second["url"], "there"]], [[first["url"], "back"]])


@pytest.mark.parametrize("page", ["", "/", "/a/b.html", "/a/?q=x/y"])
def test_links_resolve_as_urljoin_has_it(page):
    pieces = ["", "../", "./", "/", "a", "b.html", "?q", "c:d", "e;f", "é", "http://o.example/"]
    url = f"http://h.example{page}"
    for href in {re.sub("(?<!:)/+", "/", "".join(parts)) for parts in product(pieces, repeat=3)} - {""}:
        links = page_fields(f'<a href="{href}">x</a>'.encode(), url)["links"]
        assert json.loads(links) == [[urljoin(url, href), "x"]], href


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<h1>A</h1>b<p>c \n d</p><div>e</div>f<br>g<br><br>h", "A\n\nb\n\nc d\n\ne\nf\ng\n\nh"),
        ("<ul><li>i<li>j</ul><table><tr><td>a<td>b<tr><td>c</table>", "i\nj\na\tb\nc"),
        ("a<pre>x\r\n  <b>y</b></pre>z  z", "a\nx\n  y\nz z"),
        ("<noscript>On</noscript><select><option>Red<option>Blue</select>", "On\nRed\nBlue"),
        ("<textarea>if a <b then</textarea><button>Go</button>now", "if a <b then\nGo now"),
        ("<SCRIPT>if (a<b) x('</p>')</SCRIPT ><template><p>no</template><script src=a />yes", "yes"),
        ("<?xml v?><!DOCTYPE html><!-- <p>no --!>1 < 2 <3 &c <!-->.", "1 < 2 <3 &c ."),
        ('<p title="<b>no</b>">yes<a href="open>one</a> <a href="shut">two</a>', "yesone two"),
        ("<title>Never closed<p>yes", "yes"),
    ],
)
def test_layout_of_the_text(page, text):
    assert page_fields(page.encode(), "")["text"] == text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("ibuprofen<sup>12</sup> and aspirin<sup><a href=#n>a</a></sup>", "ibuprofen 12 and aspirin a"),
        ("in 2019.<sup>3</sup> <sup>1</sup>Institute", "in 2019. 3 1 Institute"),
        ("Acme<sup>TM</sup>, Acme<sup>®</sup>, cited<sup>[1]</sup>", "Acme TM, Acme®, cited[1]"),
        ("10<sup>3</sup> m<sup>2</sup> mc<sup>2</sup> Ca<sup>2+</sup> <sup>14</sup>C", "10 3 m2 mc2 Ca2+ 14C"),
        ("1<sup>st</sup> 2<sup>ème</sup> XIX<sup>e</sup> M<sup>me</sup>", "1st 2ème XIXe Mme"),
        ("H<sub>2</sub>O C<sub>6</sub>H<sub>12</sub>O<sub>6</sub> HbA<sub>1c</sub>", "H2O C6H12O6 HbA1c"),
        ("(NH<sub>4</sub>)<sub>2</sub>SO<sub>4</sub> glucose<sub>blood</sub>", "(NH4)2SO4 glucose blood"),
        ("<a href=a>Home</a><a href=b>About</a> <a href=c>Pow</a><a href=c><b>er</b></a>", "Home About Power"),
        ("<del>old</del><ins>new</ins> <span>W</span><span>ord</span> long<wbr>word", "old new Word longword"),
        ('a<span style="color:red;DISPLAY: block">b</span>c<i style="display:inline">d</i>', "a b cd"),
        ("a<img src=x>b<x-card>c</x-card>d<q>e</q>f", "a b c d e f"),
        ("<input value=Ann><input type=submit value=Send><input placeholder='Your town'>", "Ann Send Your town"),
        ("<input type=hidden value=no><input value=no type='Password'><input type=radio value=no>yes", "yes"),
        ("<select><optgroup label=Fruit><option value=no>Fig</select>", "Fruit\nFig"),
        ("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</ruby>へ", "東京へ\n\nとう きょう"),
    ],
)
def test_layout_neither_fuses_nor_splits_words(page, text):
    assert page_fields(page.encode(), "")["text"] == text


def test_small_print_in_other_fields():
    fields = page_fields(
        "<th>Dose<sup>a</sup><td><a href=/w>H<sub>2</sub>O</a><ruby>京<rt>きょう".encode(), "http://a/"
    )
    assert (fields["th"], fields["text"]) == (["Dose a"], "Dose a\tH2O京\n\nきょう")
    assert json.loads(fields["links"]) == [["http://a/w", "H2O"]]


def test_headings_have_levels_places_and_anchors():
    page = """<meta name=viewport><link id=css><h1>Né&shy;e</h1>a<h2 id="own"><span id=no>B</span></h2><p id=no>b
    <section id="outer"><h3>C<a href="#outer">¶</a></h3></section><a name=old></a><h2>D</h2><h4><a id=in></a>E"""
    fields = page_fields(page.encode(), "")
    found = [(level, title, fields["text"][a:b], anchor) for level, title, a, b, anchor in fields["heading_spans"]]
    assert found == [
        (1, "Née", "Née", ""),
        (2, "B", "B", "own"),
        (3, "C", "C¶", "outer"),
        (2, "D", "D", "old"),
        (4, "E", "E", "in"),
    ]


def test_titles():
    assert page_fields(b"<title>vector<T>\n&amp; more</title>", "")["title"] == "vector<T> & more"
    assert "title" not in page_fields(b"<svg><title>Menu</title></svg>", "")


def test_references_are_read_as_the_standard_library_reads_them():
    references = [f"&{name}" for name in html5] + ["&notit;", "&ampere", "&nosuch;", "&", "&#", "&#x;", "&#65", "&#0;"]
    for number in (65, 128, 150, 233, 0x7FF, 0x800, 0xD800, 0x4E2D, 0x1F600, 0x110000, 10**30):
        references += [f"&#{number};", f"&#X{number:x};"]
    for reference in references:
        assert scan(f"<pre>[{reference}]".encode())[-1] == f"[{unescape(reference)}]"


class Oracle(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.text, self.addresses, self.is_seen = "", [], True
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.is_seen = tag not in ("script", "style")
        self.addresses += [value for name, value in attributes if (tag, name) == ("a", "href")]

    def handle_endtag(self, tag):
        self.is_seen = True

    def handle_data(self, data):
        self.text += data * self.is_seen


WELL_FORMED = """<p>|</p>|<B class=x>|</b>|<br/>|<td\n>|<a href="one">|<A title='>' HREF = 'a&amp;b' >|<a href=c/d>|</a>
|<!-- <p>no -->|<script>"<a href=no>"</script>|<style>p>b{}</style>|word|é 語| |&lt;|&#233;|<h2>|</h2>
|<input disabled>"""


@given(st.lists(st.sampled_from(WELL_FORMED.split("|"))).map("".join))
def test_letters_and_addresses_are_those_that_another_tokeniser_finds(page):
    links, text, oracle = scan(page.encode())[0], page_fields(page.encode(), "")["text"], Oracle(page)
    assert "".join(text.split()) == "".join(oracle.text.split())
    assert [line.partition("\t")[0] for line in links.splitlines()] == oracle.addresses


SCRAPS = "<|>|/|=|\"|'| |\r|\0|!|--|&|#|x|;|1|é|a|href|&nGt;|<a href=|<img alt=|<th>|<h1>|<pre>|<title>|"
SCRAPS += "<base src=|<xmp>|<area |<sup>|<rt>|<nav>|<h1 id=|<input value=|</sup>"


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(SCRAPS.split("|"))).map("".join))
def test_no_part_outgrows_its_room(page):
    sizes = np.array([len(part.encode()) for part in scan(page.encode())])
    assert sizes.max() <= len(page.encode()) * 1.2
    fields = page_fields(page.encode(), "")
    assert not re.search("[\0-\x08]", fields["text"] + "".join(fields.get("headings", []) + fields.get("th", [])))


@pytest.mark.parametrize(
    "piece",
    [
        "x<sup>",
        "<nav>",
        "<a href=x ",
        "<a href=x>",
        "<h1>",
        "<!-- >",
        "<th '",
        '<a x=">',
        "<title>",
        "<xmp></",
        "<span ",
        "&a",
    ],
)
def test_odd_markup_takes_linear_time(piece):
    assert len(page_fields(piece.encode() * 200_000, "http://a.example/").get("links", "")) < 100


def test_old_real_pages_lose_no_words_that_a_browser_engine_finds(data):
    lost = total = 0
    with gzip.open(data / "webkb" / "pages.jsonl.gz") as lines:
        for page in (json.loads(line)["html"] for line in islice(lines, 0, None, 8)):
            ours, theirs = (
                re.findall(r"\w+", text)
                for text in (page_fields(page.encode(), "")["text"], extract_plain_text(page, list_bullets=False))
            )
            lost, total = lost + (Counter(theirs) - Counter(ours)).total(), total + len(theirs)
    assert lost < total / 1000
