"""Models read emoticons and like marks, and the real words of scripts without spaces."""

import random
import subprocess
import sys
from itertools import pairwise

import pytest
from fixtures.answers import archives, unpack
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.analysis.marks import _ANY, _SPACE, _emoticons, _punctuation
from textlode.analysis.whole_words import number_whole_words, whole_word_spans
from textlode.api.corpus_statistics import corpus_statistics
from textlode.api.result_clusters import cluster_results
from textlode.kernels.strings import Strings

# A sentence, and the words of two subjects to put in it.
SUBJECTS = {
    "chinese": ("我们的{}和他们的{}都是{}了。", "足球 比赛 球员 教练 冠军", "银行 股票 市场 经济 投资"),
    "japanese": ("これは{}の{}ですが、{}もあります。", "野球 試合 選手 監督 優勝", "銀行 株式 市場 経済 投資"),
    "korean": ("그리고 {}에서 {}의 {}도 있습니다.", "축구 경기 선수 감독 우승", "은행 주식 시장 경제 투자"),
    "thai": ("{}ของเราและ{}ที่อยู่ใน{}นี้", "ฟุตบอล กีฬา สนาม ประตู ทีม", "ธนาคาร หุ้น ตลาด เศรษฐกิจ ดอกเบี้ย"),
}
EMOTICONS = [":) :(", ":-) :-(", ";) :/", ":D :'(", "=) =(", "(: ):", "^_^ T_T", "<3 </3"]
EMOJI = ["👍 👎", "❤️ 💔", "⭐ ⭕", "🇫🇷 🇩🇪"]


def split(*texts, punctuation=False):
    numbers, starts, table = number_whole_words(Strings.of(texts), punctuation)
    assert list(dict.fromkeys(numbers.tolist())) == list(range(len(table)))
    words = table.take(numbers).tolist()
    return [words[start:stop] for start, stop in pairwise(starts)]


def sentences(language):
    frame, *subjects = SUBJECTS[language]
    chance = random.Random(0)
    return [frame.format(*chance.sample(words.split(), 3)) for words in subjects for _ in range(20)]


@pytest.mark.parametrize("language", SUBJECTS)
@pytest.mark.parametrize("model", [tl.TopicModel(2), tl.Clusterer(2)])
def test_themes_are_made_of_real_words(language, model):
    found = {frozenset(theme.words[:5]) for theme in model.fit(sentences(language)).themes_}
    assert found == {frozenset(words.split()) for words in SUBJECTS[language][1:]}


@pytest.mark.parametrize("language", SUBJECTS)
def test_statistics_and_result_groups_use_real_words_as_they_are_written(language):
    texts, nouns = sentences(language), " ".join(SUBJECTS[language][1:]).split()
    statistics = corpus_statistics(texts)
    counts = {row["word"]: row["count"] for row in statistics.frequent_words(99, stop_words=False)}
    assert counts == {noun: "".join(texts).count(noun) for noun in nouns}
    following = statistics.ngrams(after=nouns[0])
    assert following and all(row["words"] in "".join(texts) for row in following)
    labels = [group.label for group in cluster_results(texts) if not group.is_other]
    assert labels and all(label.startswith(tuple(nouns)) and label.endswith(tuple(nouns)) for label in labels)


def test_phrases_have_spaces_only_where_the_script_has_them():
    vectorizer = tl.Vectorizer(features="words:2").fit(["人工智能 GPU", "서울에서 한국 경제"])
    assert vectorizer.get_feature_names_out().tolist() == ["人工智能", "智能 gpu", "서울에서", "에서 한국", "한국 경제"]


def test_korean_nouns_keep_syllables_that_only_look_like_particles():
    assert split("국가 결과를 민주주의 고양이가 책을 마을 서울로") == [
        ["국가", "결과", "를", "민주주의", "고양이", "가", "책", "을", "마을", "서울", "로"]
    ]


def test_a_given_phrase_is_found_wherever_words_divide():
    vectorizer = tl.Vectorizer("count", phrases=["国人", "save $100"], punctuation=True)
    assert vectorizer.fit_transform(["中国人民", "save $100"])[:, -2:].toarray().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("method", ["auto", "naive-bayes"])
@pytest.mark.parametrize("marks", [*EMOTICONS, *EMOJI, "+1 -1", "A+ A-", "? !", "↑ ↓", "$ €"])
def test_texts_that_differ_only_in_a_mark_are_two_classes(marks, method):
    texts = [f"{opening} {mark}" for opening in ("it came today", "just saw it", "well then") for mark in marks.split()]
    model = tl.Classifier(method).fit(texts, ["one", "other"] * 3)
    assert model.predict([f"look at that {mark}" for mark in marks.split()]).tolist() == ["one", "other"]


def test_the_spellings_of_a_face_are_one_word():
    assert split("good:) :-))) =) (: :p", "好:(") == [["good", ":)", ":)", ":)", ":)", ":P"], ["好", ":("]]


@pytest.mark.parametrize("text", ["http://a.org/b C:\\dos 12:30 std::Pair", "f(x): y=(1) a<30 x_x1 Re:Design 5-3 a?b"])
def test_code_and_prose_hold_no_emoticons(text):
    assert split(text, punctuation=True) == [[token.word for token in tl.Analyzer().tokens(text)]]


pieces = st.sampled_from([*"中国人の 한국은ภาษา:;)(-D<3^_?\n😀é𠀀\u0301\ufe0f\u200d", " ", "ab"])


@given(st.lists(st.lists(pieces, max_size=20).map("".join), max_size=4))
def test_texts_are_split_apart_and_lose_no_unspaced_letter(texts):
    together = split(*texts)
    assert together == [split(text)[0] for text in texts]
    for text, words in zip(texts, together, strict=True):
        spelt = [text[start:stop] for start, stop in whole_word_spans(text)]
        assert len(spelt) == len(words)
        for letter in "中の한ภ𠀀":
            assert [word.count(letter) for word in words] == [word.count(letter) for word in spelt]
            assert "".join(words).count(letter) == text.count(letter)


def test_icu_is_loaded_only_for_text_that_needs_it():
    program = "import sys, textlode; textlode.Vectorizer().fit(['café :) 👍']); sys.exit('icu4py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_every_mark_is_found_at_any_place_in_a_long_text():
    marks = [*_emoticons(), *(mark for mark in _punctuation() if mark.after == _ANY or mark.after & _SPACE)]
    chance = random.Random(0)
    text = "".join(f"{'w' * chance.randint(1, 9)} {mark.spelling} " for mark in marks * 2)
    assert split(text, punctuation=True)[0][1::2] == [mark.word for mark in marks * 2]


def test_the_pieces_of_a_word_that_icu_does_not_know_are_joined():
    assert split("杰克逊维尔的人口", "アイコン") == [["杰克逊维尔", "的", "人口"], ["アイコン"]]


def test_thai_is_shown_as_it_is_typed():
    assert corpus_statistics(["น้ำ"]).frequent_words()[0]["word"] == "น้ำ"


def test_patterns_see_the_markup_that_words_do_not():
    vectorizer = tl.Vectorizer("count", patterns=["<font"]).fit(['<font color="red">cheap</font> pills'])
    assert vectorizer.get_feature_names_out().tolist() == ["cheap", "pills", "/<font/"]


def test_a_stored_model_of_format_1_reads_text_as_it_did(tmp_path):
    model = tl.load(unpack(archives("models")[0], tmp_path) / "vectorizer")
    stream = model.space_.analyze(model.texts(["中国 :) R&amp;D<br>"])).stream
    assert stream.words == ["中", "国", "r", "amp", "d", "br"]
