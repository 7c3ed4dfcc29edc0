import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.analysis.markup import shown_text, without_markup, written_spans
from textlode.kernels.strings import Strings

REVIEW = 'Good<br /><br />cr&egrave;me <b>br</b>ûlée from <a href="http://shop.example/gp/x">Acme</a> &amp; sons'


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (REVIEW, "Good crème brûlée from Acme & sons"),
        ("<P>One<li>two<style>p {color: red}</style><!-- no --><img src=a alt='A cat'><o:p>", "One two A cat"),
        ("H<sub>2</sub>O and ibuprofen<sup>12</sup>, it&#39;s &amp;quot;", "H2O and ibuprofen 12, it's \""),
        ("a<br>mail <ann@a.example> of <IBM> in `<div>`", "a mail <ann@a.example> of <IBM> in `<div>`"),
        ("use a <table> if a<b and c>d; R&D; vector<int>", "use a <table> if a<b and c>d; R&D; vector<int>"),
    ],
)
def test_what_a_browser_shows(written, shown):
    assert without_markup(Strings.of(["first", written]))[1].split() == shown.split()


@given(st.lists(st.sampled_from(["<br>", "<b>", "</p>", "&eacute;", "&no;", "`", "<", "é", "a", " "])).map("".join))
def test_each_letter_leads_back_to_what_was_written(text):
    shown = shown_text(text)
    assert without_markup(Strings.of([text]))[0] == shown
    spans = written_spans(text, np.arange(len(shown))[:, None] + [0, 1])
    for letter, (start, stop) in zip(shown, spans.tolist(), strict=True):
        assert letter == {"<br>": " ", "</p>": " ", "&eacute;": "é"}.get(text[start:stop], text[start:stop])


@pytest.mark.parametrize("piece", ["<script>", "<!--", '<a x="', "<a x=", "`", "&amp;", "<a "])
def test_odd_markup_takes_linear_time(piece):
    assert shown_text("<br>" + piece * 50_000 + "end").endswith("end")


@pytest.mark.parametrize("column", ["text", "review"])
def test_a_cell_is_stored_as_written_and_searched_and_mined_as_shown(tmp_path, column):
    quoted = REVIEW.replace('"', '""')
    (tmp_path / "t.csv").write_text(f'id,{column}\n1,"{quoted}"\n2,Plain words of praise\n', encoding="utf-8")
    index = tl.Index.create()
    index.add(tl.read(tmp_path / "t.csv"))
    index.add({"id": "3", "text": "More<br>praise"})
    index.compact()
    assert [index.count(word) for word in ("br", "href", "gp", "amp", "egrave", "praise")] == [0, 0, 0, 0, 0, 2]
    (hit,) = index.search('"good crème brûlée from acme"')
    assert hit.fields[column] == REVIEW
    snippet = index.search("crème sons")[0].snippet
    assert [snippet[start:stop] for start, stop in snippet.matches] == ["cr&egrave;me", "sons"]
    assert not {"br", "href", "amp"} & set(tl.Vectorizer().fit(index).get_feature_names_out())


def test_markup_that_a_file_shows_is_found(tmp_path):
    (tmp_path / "a.html").write_text("<pre>&lt;div class=sidebar&gt;&lt;/div&gt;</pre>")
    index = tl.Index.create()
    index.add(tl.read(tmp_path / "a.html"))
    assert index.count("sidebar") == 1
