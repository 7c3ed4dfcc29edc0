import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textlode as tl
from textlode.api import exploring, theme_overview, word_overviews
from textlode.api.overview import Part
from textlode.api.selection import Selection
from textlode.cluster.layout import plane_layout
from textlode.core.errors import InputError
from textlode.models.themes import themes


def test_the_layout_keeps_planted_groups_apart():
    random, groups = np.random.default_rng(0), np.arange(400) % 8
    vectors = random.normal(size=(8, 30))[groups] + 0.6 * random.normal(size=(400, 30))
    points = plane_layout(vectors)
    nearest = (cdist(points, points) + 9 * np.eye(400)).argmin(axis=1)
    assert (groups[nearest] == groups).mean() > 0.97
    assert np.array_equal(points, plane_layout(vectors))


@pytest.mark.parametrize("vectors", [np.zeros((5, 3)), np.ones((1, 1)), np.ones((2, 1)), np.eye(3)])
def test_the_layout_of_degenerate_points_is_within_bounds(vectors):
    points = plane_layout(vectors)
    assert points.shape == (len(vectors), 2) and ((points >= 0) & (points <= 1 + 1e-9)).all()


def test_a_first_view_of_words_says_that_it_is_a_sample(monkeypatch):
    index = tl.Index.create()
    index.add([f"common word{n % 7} other{n % 3} pad" for n in range(1000)])
    monkeypatch.setattr(word_overviews, "COUNTED", (300, 800))
    first = exploring.word_report(Selection(index), first_view=True)
    assert (first.view["selected"], first.view["counted"], first.view["summary"]["tokens"]) == (1000, 200, 800)
    assert not first.tables
    for whole in first.whole(), exploring.word_report(Selection(index)):
        assert whole.view["counted"] == 1000 and whole.tables["words"][0]["count"] == 1000


def test_documents_off_the_map_lie_with_their_like(monkeypatch):
    random, index = np.random.default_rng(0), tl.Index.create()
    subjects = [[f"{first}{second}x" for second in "abcdefgh"] for first in "klmnpq"]
    index.add([{"id": str(n), "text": " ".join(random.choice(subjects[n % 6], 10))} for n in range(900)])
    monkeypatch.setattr(theme_overview, "DRAWN", (180, 10_000))
    overview = exploring.theme_report(Selection(index), "map", 2)
    table = overview.tables["documents"]()
    points, drawn = np.column_stack([table["x"], table["y"]]), list(map(int, overview.view["points"]["id"]))
    assert (len(points), len(drawn)) == (900, 180)
    assert (np.array(drawn)[cdist(points, points[drawn]).argmin(axis=1)] % 6 == np.arange(900) % 6).all()
    inside = overview.part_table(Part(box=[0.2, 0, 1, 0.7]))["id"].to_pylist()
    assert inside == [str(n) for n, (x, y) in enumerate(points) if x >= 0.2 and y <= 0.7]


def test_a_first_view_goes_on_to_the_themes_of_the_api(index, monkeypatch):
    def every_other(documents, *_):
        return np.arange(0, documents, 1 + (documents > 30))

    for module in theme_overview, themes:
        monkeypatch.setattr(module, "sample_rows", every_other)
    first = exploring.theme_report(Selection(index), "topics", 3, first_view=True)
    with pytest.raises(InputError, match="covers a sample"):
        first.listing(Part(0))
    found = [(theme["name"], theme["size"]) for theme in first.whole().view["themes"]]
    assert found == [(theme.name, theme.size) for theme in tl.TopicModel(3).fit(index).topics_]


def test_a_part_leaves_out_documents_that_have_been_deleted(index):
    overview = exploring.theme_report(Selection(index), "clusters", 2)
    before = overview.listing(Part(0))
    index.delete([before["first"][0]["id"]])
    after = overview.listing(Part(0))
    assert after["documents"] == before["documents"] - 1 == len(Selection(index, sets=[after["key"]]).docs())
    assert overview.write("subject") == index.count("subject:*") == 40


def test_a_column_of_years_is_a_time_axis():
    index = tl.Index.create()
    index.add([{"text": "war " * (n % 3) + "peace", "price": 1000 + 7 * n, "year": 1789 + 4 * n} for n in range(59)])
    breakdown = word_overviews.WordProfile(Selection(index), "war").breakdown()
    assert (breakdown["field"], breakdown["period"], len(breakdown["values"])) == ("year", "decade", 25)
    assert breakdown["values"][1] == {"value": "1790s", "documents": 2, "counts": [3], "rates": [600.0]}


def test_quotes_and_addresses_can_be_left_out_of_the_counts():
    index = tl.Index.create()
    index.add(["The kiln is hot. See http://kiln.example.org/kiln today."])
    for clean, count in (False, 3), (True, 1):
        assert word_overviews.WordProfile(Selection(index), "kiln", clean=clean).view["categories"][0]["count"] == count


def test_a_dictionary_s_file_keeps_its_meaning_as_text(tmp_path):
    (path := tmp_path / "own.yml").write_text('a: {b: ["*ism", "no", "007"], "c: d": [wom?n, "it\'s", ";)"]}')
    text = word_overviews.dictionary_text("OWN.YML", path.read_bytes())
    assert dict(tl.Dictionary.parse(text)) == dict(tl.Dictionary.read(path))
    with pytest.raises(InputError, match=r"^Cannot read mine\.xlsx as a workbook"):
        word_overviews.dictionary_text("mine.xlsx", b"not one")
