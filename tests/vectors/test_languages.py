"""Models read each document in its own language, with no setting."""

import random

import numpy as np
import pyarrow as pa
import pytest
from equal_models import assert_same_statistics

import textlode as tl
from textlode.api.corpus_statistics import corpus_statistics
from textlode.api.exploring import theme_report, word_report
from textlode.api.result_clusters import cluster_results
from textlode.api.selection import Selection
from textlode.documents.partitions import Partitions

FRAMES = {
    "german": "Er war nicht bei uns, und ich habe die {} mit dem {} auch noch nicht gesehen, weil sie im {} sind.",
    "english": "He was not with us, and they have not seen the {} or the {} because those were in the {}.",
    "french": "Il n'est pas avec nous, et elle ne trouve pas les {} dans le {} parce que nous avons des {}.",
}
NOUNS = {
    "german": ["Flüchtlinge", "Flüchtling", "Grenzen", "Grenze", "Regierung", "Häuser", "Haus"],
    "english": ["war", "wars", "soldiers", "soldier", "army", "battles", "generals"],
    "french": ["chevaux", "cheval", "écuries", "écurie", "cavaliers", "prairie", "selles"],
}


def written(language, count=20):
    chance = random.Random(0)
    return [FRAMES[language].format(*chance.sample(NOUNS[language], 3)) for _ in range(count)]


MIXED = [*written("german", 25), *written("english"), *written("french")]
FUNCTION_WORDS = {"er", "ich", "und", "die", "nicht", "the", "and", "not", "il", "les", "nous", "dans"}


def words_of(vectorizer, docs):
    names = vectorizer.get_feature_names_out()
    return [set(names[row.indices]) for row in vectorizer.transform(docs)]


@pytest.mark.parametrize("language", FRAMES)
def test_one_language_gives_what_naming_it_gives(language):
    docs = [*written(language), NOUNS[language][0]]
    told, named = (tl.Vectorizer(language=given, stop_words=True) for given in (None, language))
    assert (told.fit_transform(docs) != named.fit_transform(docs)).nnz == 0
    assert told.get_feature_names_out().tolist() == named.get_feature_names_out().tolist()


def test_each_text_of_a_mixed_stream_has_its_own_language_s_terms():
    languages = random.Random(1).choices(list(FRAMES), k=30)
    texts = [written(language, 30)[place] for place, language in enumerate(languages)]
    stream = tl.Analyzer("auto").analyze(texts)
    terms = stream.terms.strings.take(stream.term_ids).tolist()
    for place, language in enumerate(languages):
        own, span = tl.Analyzer(language), slice(*stream.starts[place : place + 2])
        assert terms[span] == [token.term for token in own.tokens(texts[place])]
        stops = [token.word in own.stop_words for token in own.tokens(texts[place])]
        assert stream.is_stop[stream.word_ids[span]].tolist() == stops
    assert list(dict.fromkeys(stream.term_ids.tolist())) == list(range(len(stream.terms)))


@pytest.mark.parametrize("model", [tl.TopicModel(3), tl.Clusterer(3)])
def test_themes_of_a_mixed_dump_have_no_language_s_stop_words(model):
    model.fit(MIXED)
    assert not FUNCTION_WORDS & set(model.vectorizer_.get_feature_names_out())
    assert {"war", "wars"} & set(model.themes_[model.labels_[30]].words)
    assert not {"war", "wars"} & set.union(*words_of(model.vectorizer_, written("german")))
    assert model.predict(MIXED).tolist() == model.labels_.tolist()


def test_a_word_that_is_a_stop_word_in_one_language_counts_in_the_others():
    statistics = corpus_statistics(MIXED)
    counts = {row["word"]: row["count"] for row in statistics.frequent_words(99, stop_words=False)}
    assert not FUNCTION_WORDS & set(counts)
    assert counts["war"] == " ".join(written("english")).replace(".", " ").split().count("war")
    assert statistics.ngrams(after="er war")[0] == {"words": "er war nicht", "count": 25, "probability": 1}


def test_words_that_a_user_gives_are_read_in_every_language():
    model = tl.TopicModel(3, ignore=["Häuser", "chevaux"]).fit(MIXED)
    assert not {"haus", "häuser", "cheval", "chevaux"} & {word for topic in model.topics_ for word in topic.words}
    assert model.related_terms("écuries")
    found = tl.Vectorizer("count", phrases=["pas les cheval"]).fit_transform(MIXED)[:, -1].toarray().ravel()
    assert found.tolist() == ["les cheva" in text for text in MIXED] and found.any()


def test_a_language_field_overrides_the_guess():
    docs = [{"text": "die war", "Language": cell} for cell in ("de-AT", "English", "en")]
    docs += [{"text": written("german")[0], "Language": cell} for cell in ("Python", None)]
    vectorizer = tl.Vectorizer(stop_words=True).fit(docs)
    assert [words & {"die", "war"} for words in words_of(vectorizer, docs)] == [
        set(),
        *[{"die", "war"}] * 2,
        set(),
        set(),
    ]


def test_a_short_text_takes_the_language_of_its_file_or_folder():
    rows = [{"text": text, "path": "de.csv", "folder": ""} for text in [*written("german", 5), "war"]]
    rows += [
        {"text": text, "path": f"{n}.txt", "folder": "en"} for n, text in enumerate([*written("english", 3), "war"])
    ]
    assert tl.Vectorizer(stop_words=True).fit_transform(rows)[[5, 9]].getnnz(axis=1).tolist() == [0, 1]


def test_a_text_s_row_does_not_depend_on_its_batch_or_on_saving(tmp_path):
    tl.Vectorizer(stop_words=True).fit(MIXED).save(tmp_path / "mixed.model")
    vectorizer = tl.load(tmp_path / "mixed.model")
    short = ["war", "Grenzen", "les selles", "the wars", "cheval", ""]
    alone = [words_of(vectorizer, [text])[0] for text in short]
    assert alone[0] == set() and alone[1] <= {"grenze", "grenzen"} and alone[1]
    for language in FRAMES:
        assert words_of(vectorizer, short + written(language))[: len(short)] == alone


def test_columns_have_distinct_names_where_languages_stem_a_word_differently():
    docs = [{"text": "Obama", "language": language} for language in ("en", "es")]
    assert tl.Vectorizer().fit(docs).get_feature_names_out().tolist() == ["obama", "obama (2)"]


def test_partitions_give_what_the_whole_gives():
    table = pa.table({"text": random.Random(2).sample(MIXED, len(MIXED))})
    parts = Partitions.of(table.slice(0, 2), table.slice(2, 30), table.slice(32))
    whole, split = tl.Vectorizer(stop_words=True), tl.Vectorizer(stop_words=True)
    assert np.allclose(whole.fit_transform(table).toarray(), split.fit_transform(parts).toarray())
    assert_same_statistics(corpus_statistics(table, stem=True), corpus_statistics(parts, stem=True))


def test_result_groups_are_not_named_by_function_words():
    labels = [group.label.lower() for group in cluster_results(MIXED) if not group.is_other]
    assert labels and not FUNCTION_WORDS & {label.split()[end] for label in labels for end in (0, -1)}


def test_the_workbench_takes_each_document_s_language_from_the_index():
    index = tl.Index.create()
    index.add([{"text": text} for text in MIXED] + [{"text": "the war", "language": "en"}])
    words = {row["word"] for row in word_report(Selection(index)).view["words"]}
    assert {"war", "grenzen", "chevaux"} <= words and not FUNCTION_WORDS & words
    themes = theme_report(Selection(index), "clusters", 3).view
    assert not FUNCTION_WORDS & {word for theme in themes["themes"] for word in theme["words"]}
    assert themes["documents"]["theme"][-1] == themes["documents"]["theme"][30]


def test_a_stray_document_among_thousands_adds_no_language():
    docs = [*written("english") * 200, *written("german", 1), *written("french", 2)]
    assert tl.Vectorizer().fit(docs).space_.languages == {"english": 4000, "french": 2}
