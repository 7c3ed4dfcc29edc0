"""The corpus tools against plain loops over lists of words."""

import math
import random
from collections import Counter
from fnmatch import fnmatchcase
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import io, stats

import textlode as tl
from textlode.core.errors import InputError
from textlode.corpus import tokens, windows

WORDS = ["tax", "taxes", "taxi", "debt", "public", "red", "rid", "the", "of", "realism"]
seeds = pytest.mark.parametrize("seed", range(4))


@pytest.fixture(autouse=True)
def small_jobs(monkeypatch):
    monkeypatch.setattr(tokens, "_TOKENS_A_JOB", 50)
    monkeypatch.setattr(windows, "_STEPS_A_JOB", 200)


def made(seed):
    """A corpus, its documents, and the words of each document's fields. Some fields are empty."""
    draw = random.Random(seed)
    fields = [[draw.choices(WORDS, k=draw.choice([0, 1, size])) for size in (3, 40)] for _ in range(30)]
    docs = [
        {"id": f"d{number}", "title": " ".join(title).title(), "text": ", ".join(text), "side": "abc"[number % 3]}
        for number, (title, text) in enumerate(fields)
    ]
    return tl.Corpus(docs, language="english"), docs, fields


def naive_matches(words, entries):
    """Longer entries first, then from the left, and no word twice."""
    taken, found = set(), []
    for size in (3, 2, 1):
        for start in range(len(words) - size + 1):
            span = range(start, start + size)
            runs = (entry.split() for entry in entries if len(entry.split()) == size)
            if taken.isdisjoint(span) and any(all(map(fnmatchcase, words[start:], run)) for run in runs):
                taken.update(span)
                found.append(span)
    return found


def g2(both, first, second, total):
    table = [[both, first - both], [second - both, total - first - second + both]]
    size = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")[0]
    return pytest.approx(math.copysign(size, both * total - first * second), abs=1e-8)


@seeds
def test_dictionary_counts_rates_and_dispersion(seed):
    corpus, docs, fields = made(seed)
    draw, patterns = random.Random(seed), [*WORDS, "tax*", "r?d", "*ism", "*e*", "*", "t*s", "absent"]
    lists = [[" ".join(draw.choices(patterns, k=size)) for size in (1, 1, 2, 2, 2, 3, 3)] for _ in range(3)]
    dictionary = tl.Dictionary({"x": {"one": lists[0], "two": lists[1]}, "y": lists[2]})
    assert list(dictionary) == ["x", "x.one", "x.two", "y"]
    lengths, texts = np.array([sum(map(len, own)) for own in fields]), [text for own in fields for text in own]
    firsts = np.cumsum([0, *map(len, texts)])
    for (name, entries), spread in zip(dictionary.items(), corpus.dispersion(dictionary), strict=True):
        counts = np.array([sum(len(naive_matches(text, entries)) for text in own) for own in fields])
        rows = [(row["id"], row["tokens"], row[name]) for row in corpus.counts(dictionary)]
        assert rows == list(zip([doc["id"] for doc in docs], lengths, counts, strict=True))
        rates = [100 * counts[side::3].sum() / lengths[side::3].sum() for side in range(3)]
        assert [row[name] for row in corpus.rates(dictionary, "Side", per=100)] == pytest.approx(rates)
        spans = [(number, span) for number, text in enumerate(texts) for span in naive_matches(text, entries)]
        assert corpus.positions(dictionary)[name].tolist() == sorted(firsts[n] + span.start for n, span in spans)
        matched = {row["words"]: row["count"] for row in corpus.matches(dictionary, None) if row["category"] == name}
        assert matched == Counter(" ".join(texts[number][span.start : span.stop]) for number, span in spans)
        assert (spread["count"], spread["documents"]) == (counts.sum(), np.count_nonzero(counts))
        assert spread["dp"] == pytest.approx(abs(counts / counts.sum() - lengths / lengths.sum()).sum() / 2)


def test_the_ends_of_dispersion():
    corpus = tl.Corpus(["even odd " * 100] * 3 + ["clump clump " + "even odd " * 99])
    even, clump, absent = corpus.dispersion(["odd", "clump", "absent"])
    assert (even["dp"], even["juilland_d"]) == pytest.approx((0, 1), abs=0.01)
    assert (clump["dp"], clump["juilland_d"], clump["rate"]) == pytest.approx((0.75, 0, 2.5), abs=1e-9)
    assert (absent["count"], absent["dp"], absent["juilland_d"]) == (0, None, None)


@seeds
def test_keyness(seed):
    corpus, docs, fields = made(seed)

    def words_of(sides):
        return Counter(word for n, (title, text) in enumerate(fields) if "abc"[n % 3] in sides for word in title + text)

    def check(rows, own, other):
        inside, outside = words_of(own), words_of(other)
        size, rest = inside.total(), outside.total()
        assert {row["word"]: (row["count"], row["elsewhere"], row["g2"], row["log_ratio"]) for row in rows} == {
            word: (
                count,
                outside[word],
                g2(count, count + outside[word], size, size + rest),
                pytest.approx(math.log2(count / size / (outside[word] or 0.5) * rest)),
            )
            for word, count in inside.items()
            if count * rest > outside[word] * size
        }
        assert [row["g2"] for row in rows] == sorted((row["g2"] for row in rows), reverse=True)

    def of(group, *arguments):
        return [row for row in corpus.keyness(*arguments, k=None) if row["group"] == group]

    check(of("b", "side"), "b", "ac")
    check(of("a", "side", "A", "c"), "a", "c")
    check(of("c", "side", "a", "c"), "c", "a")
    check(of("a, b", "side", ["a", "b"]), "ab", "c")
    check(of(True, np.arange(30) % 3 == 1, True), "b", "ac")
    check(of("d3, d6, d9, d12, d15, d18, d21, d24, d27, d0", "id", [f"d{n % 30}" for n in range(3, 33, 3)]), "a", "bc")
    check(tl.Corpus(docs, "side:a").compare(tl.Corpus(docs, "side:b"), None), "a", "b")
    for row in of("a", "side"):
        assert row["documents"] == sum(row["word"] in title + text for title, text in fields[::3])


def test_content_words_and_cleaning():
    own = [f"The 1999 x <b>harvest</b> ripened https://example.org/page{n}\n> quoted reply" for n in range(3)]
    texts, groups = [*own, "Engines roar over a long and winding road"], [*"aaab"]
    assert {"the", "1999", "x", "https", "quoted"} <= {row["word"] for row in tl.Corpus(texts).keyness(groups, "a")}
    rows = tl.Corpus(texts, clean=True).keyness(groups, "a", content_words=True)
    assert [row["word"] for row in rows] == ["harvest", "ripened"]


@seeds
def test_collocates(seed):
    corpus, _, fields = made(seed)
    left, right, node = seed, 3, ["tax*", "public debt"]
    before, after = Counter(), Counter()
    for text in (text for own in fields for text in own):
        for span in naive_matches(text, node):
            before.update(text[max(span.start - left, 0) : span.start])
            after.update(text[span.stop : span.stop + right])
    rows, around = corpus.collocates(node, (left, right), None, min_count=1), before + after
    assert {row["word"]: (row["left"], row["right"]) for row in rows} == {w: (before[w], after[w]) for w in around}
    for row in rows:
        span = left + right
        assert row["g2"] == g2(row["count"], around.total(), row["overall"] * span, corpus.tokens * span)


@seeds
def test_cooccurrences(seed):
    corpus, _, fields = made(seed)
    window, texts = 1 + 2 * seed, [text for own in fields for text in own]
    near = Counter(
        (one, other)
        for text in texts
        for at, one in enumerate(text)
        for other in text[max(at - window, 0) : at] + text[at + 1 : at + 1 + window]
    )
    matrix = corpus.cooccurrence_matrix(None, window, stop_words=True)
    assert {(row["first"], row["word"]): row["count"] for row in matrix.to_arrow().to_pylist()} == near
    rows = corpus.cooccurrences(["tax*", "red"], window, None)
    assert {frozenset([row["first"], row["second"]]) for row in rows} == {
        frozenset(pair) for pair in combinations(["tax", "taxes", "taxi", "red"], 2) if near[pair]
    }
    for row in rows:
        margins = (sum(near[row[side], word] for word in WORDS) for side in ("first", "second"))
        assert row["g2"] == g2(near[row["first"], row["second"]], *margins, near.total())
    present = [{*title, *text} for title, text in fields]
    rows = corpus.cooccurrences(4, None)
    assert len(rows) == 6
    for row in rows:
        first, second = ({n for n, own in enumerate(present) if row[side] in own} for side in ("first", "second"))
        assert (row["count"], row["g2"]) == (len(first & second), g2(len(first & second), len(first), len(second), 30))


def test_windows_over_a_large_vocabulary(monkeypatch):
    monkeypatch.setattr(windows, "_STEPS_A_JOB", 20_000)
    corpus = tl.Corpus([" ".join(f"w{number}" for number in range(60_000))] * 2, language="english")
    pairs = corpus.cooccurrence_matrix(None, 2).counts
    assert pairs.nnz == 4 * 60_000 - 6 and (pairs.data == 2).all()


def test_a_long_collocation_has_the_score_of_its_weakest_joint():
    draw = random.Random(0)
    texts = [" ".join(draw.choices([*WORDS, "secretary of state"], k=30)) for _ in range(20)]
    runs = Counter(run for text in texts for run in zip(*(text.split()[at:] for at in range(3)), strict=False))
    best = tl.Corpus(texts, language="english").collocations(1, size=3)[0]
    assert best["words"] == "secretary of state"
    run = tuple(best["words"].split())
    margins = [[sum(runs[r] for r in runs if r[part] == run[part]) for part in (slice(c), slice(c, 3))] for c in (1, 2)]
    assert best["g2"] == min((g2(runs[run], *own, runs.total()) for own in margins), key=lambda near: near.expected)


def test_the_matrix_opens_with_its_names(tmp_path):
    corpus, docs, fields = made(0)
    expected = Counter((doc["id"], word) for doc, own in zip(docs, fields, strict=True) for word in own[0] + own[1])
    market, *names = corpus.matrix().save(tmp_path / "m.mtx")
    cells, (rows, columns) = io.mmread(market), (path.read_text("utf-8").splitlines() for path in names)
    assert cells.shape == (30, len(WORDS))
    assert {(rows[r], columns[c]): n for r, c, n in zip(cells.row, cells.col, cells.data, strict=True)} == expected
    corpus.matrix().save(tmp_path / "m.csv")
    assert pd.read_csv(tmp_path / "m.csv").set_index(["id", "word"])["count"].to_dict() == expected
    corpus.matrix().counts.sort_indices()  # A user's changes stay in their copy.
    corpus.matrix().counts.data[:] = 0
    grouped = corpus.matrix("side", stop_words=False)
    assert grouped.rows == [*"abc"] and set(grouped.columns) == set(WORDS) - {"the", "of"}
    assert grouped.counts.sum() == sum(count for (_, word), count in expected.items() if word in grouped.columns)


def test_other_languages():
    german = "Der Krieg war schon lang und das Wetter war nicht schön, aber die Straße ist über dem Fluss."
    english = "The war was long and the weather was not good, but the well-being of all of us is at stake."
    corpus = tl.Corpus([german, english, "中国的经济发展很快，经济学家同意 :)"])
    words = ["war", "SCHÖN", "strasse", "well-being", "经济*", "经济发展", ":-)"]
    assert [row["count"] for row in corpus.dispersion(words)] == [3, 1, 1, 1, 2, 1, 1]
    assert corpus.matrix().columns.count("war") == 1
    assert max(row["g2"] for row in tl.Corpus([english]).compare(tl.Corpus([german, *[english] * 9]))) < 1
    assert tl.Corpus(["taxed taxes taxi"], stem=True).counts("taxing")[0]["taxing"] == 2


def test_groups_by_year_date_and_list():
    docs = [
        {"text": "a b", "year": 1789 + 4 * n, "tags": ["x", "y"][: n % 3], "on": f"2024-0{1 + n % 4}-09"}
        for n in range(60)
    ]
    corpus = tl.Corpus([*docs, {"text": "", "tags": ["z"]}])
    assert [row["year"] for row in corpus.counts("a", "year")] == [doc["year"] for doc in docs]
    assert [row["a"] for row in corpus.counts("a", "year", "decade")[:3]] == [1, 2, 3]
    assert [(row["on"], row["a"]) for row in corpus.counts("a", "on", "quarter")] == [("2024-Q1", 45), ("2024-Q2", 15)]
    assert [(row["documents"], row["a"]) for row in corpus.rates("a", "tags")] == [(40, 500), (20, 500), (1, None)]
    assert list(corpus.counts(["tokens", "year"], "year")[0]) == ["year", "documents", "tokens", "tokens_2", "year_2"]


def test_an_index_a_selection_and_hits_give_the_same():
    _, docs, _ = made(1)
    index = tl.Index.create(language="english")
    index.add(docs)
    expected = tl.Corpus(docs[::3]).counts("tax*")
    for corpus in tl.Corpus(index, "side:a"), tl.Corpus(index.select("side:a")), tl.Corpus(index.search("side:a", 99)):
        assert corpus.counts("tax*") == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda corpus: corpus.counts("tax", "party"), "no field 'party'"),
        (lambda corpus: corpus.counts("tax", [1, 2]), "a value for each of the 30"),
        (lambda corpus: corpus.counts("tax", period="year"), "--by"),
        (lambda corpus: corpus.counts("words.yaml"), "Dictionary.read"),
        (lambda corpus: corpus.counts("..."), "Only words"),
        (lambda corpus: corpus.counts([]), "Expected a word"),
        (lambda corpus: corpus.keyness("side", "d"), "Choose from: a, b, c"),
        (lambda corpus: corpus.keyness("side", reference="a"), "needs a target"),
        (lambda corpus: corpus.keyness("side", k=-1), "k must be"),
        (lambda corpus: corpus.collocates("tax", 0), "window must be"),
        (lambda corpus: corpus.collocates("tax", (-1, 2)), "window must be"),
        (lambda corpus: corpus.cooccurrences(window=10**6), "at most 1,000"),
        (lambda corpus: corpus.cooccurrences(["public debt", "tax"]), "single words"),
        (lambda corpus: corpus.compare(tl.Corpus(["tax"], stem=True)), "same setting"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call(made(0)[0])


def test_an_entry_that_needs_its_signs_matches_nothing_else():
    corpus = tl.Corpus(["A war, torn c apart. Well-being :-) metoo"])
    entries = ["war-*", "#*", "C++", "#metoo", "well-being", "war *", "apart.", ":-)"]
    assert [row["count"] for row in corpus.dispersion(entries)] == [0, 0, 0, 0, 1, 1, 1, 1]
    with pytest.raises(InputError, match="punctuation or signs of '@\\*'"):
        corpus.counts("@*")


def test_tables_for_each_group(cli, tmp_path):
    rows = [("A", "low tax now low tax"), ("B", "fair tax fair tax"), ("A B", "no tax"), ("C", "!")]
    (path := tmp_path / "d.csv").write_text("party,text\n" + "".join(f"{party},{text}\n" for party, text in rows))
    parts = tl.Corpus(tl.read(path)).split("party")
    assert {name: own.tokens for name, own in parts.items()} == {"A": 5, "A B": 2, "B": 4}
    assert tl.Corpus(["a b", "c", "d"]).split([1, 2, 1])[1].tokens == 3
    found = cli("stats", path, "--by", "party", "--word", "tax", "--table", "collocates", "--window", "1,0", "--json")
    assert [(row["group"], row["word"], row["count"]) for row in found.rows()] == [("A", "low", 2), ("B", "fair", 2)]
    assert "1 document in common" in cli("stats", path, "--where", "party:a", "--against", "party:b").err
