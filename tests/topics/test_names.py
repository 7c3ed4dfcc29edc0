"""What themes are called and shown by, and what is left out of them."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.api.mining import Collection
from textlode.api.result_clusters import cluster_results
from textlode.documents.partitions import Partitions
from textlode.evaluate.clustering import score_clusters
from textlode.kernels.strings import Strings
from textlode.models.themes.boilerplate import Boilerplate
from textlode.vectors.batch import Texts

SUBJECTS = {
    "exchange rate": "euro dollar pound bank fee holiday currency quote",
    "dog food": "puppy kibble bowl vet chicken tin diet treat",
    "bicycle chain": "gear pedal oil link wheel sprocket rust ride",
}
FOOTER = "This message is confidential and meant for its recipient alone. Delete it if it has reached you in error."


def sentence(chance, subject):
    one, two, three = chance.sample(SUBJECTS[subject].split(), 3)
    return f"With the {one} and the {two}, the {subject} is about a {three}."


def messages(count=150, seed=0):
    """Short messages, with far more words that are not their own than words that are."""
    chance, subjects, texts = random.Random(seed), [], []
    for number in range(count):
        subjects.append(subject := chance.choice(list(SUBJECTS)))
        agent = chance.choice(["Marlowe Quince", "Ottoline Brandt"])
        parts = [
            f"From: user{number}@mailhost.example.org\nDate: Mon, {number % 28} May\nX-Mailer: Postbird {number}\n",
            f"{sentence(chance, subject)}<br />{sentence(chance, subject)} See https://www.shop.example.com/item/{number}",
            chance.choice(
                ["", f"\nOn {number % 28} May, Helpdesk <desk@example.org> wrote:\n> Older zeppelin {number}."]
            ),
            chance.choice(["", FOOTER]),
            chance.choice([f"-- \n{agent}, senior consultant\nphone {number}", f"\nKind regards,\n{agent} {number}"]),
        ]
        texts.append("\n".join(parts))
    return texts, subjects


@pytest.mark.parametrize("kind", [tl.TopicModel, tl.Clusterer])
def test_themes_go_by_what_the_documents_say_themselves(kind, tmp_path):
    texts, subjects = messages()
    model = kind(3).fit(texts)
    assert sorted(model.names_) == sorted(SUBJECTS)
    assert score_clusters(subjects, model.labels_.tolist())["ari"] == pytest.approx(1)
    for theme in model.themes_:
        assert set(theme.words) <= {*theme.name.split(), *SUBJECTS[theme.name].split()}
        assert len(set(theme.sentences)) == len(set(theme.sentence_documents)) == 3
        for text, row in zip(theme.sentences, theme.sentence_documents, strict=True):
            assert text in texts[row] and re.fullmatch(f"With the [a-z, ]+{theme.name}[a-z ]+[.]", text)
    model.save(tmp_path / "m")
    loaded = tl.load(tmp_path / "m")
    assert loaded.themes_ == model.themes_
    assert loaded.predict(texts).tolist() == model.labels_.tolist()
    first, second, third = loaded.names_
    assert loaded.merge([0, 2]).names_ == [f"{first}, {third}", second]
    assert loaded.themes_[0].sentences[:2] == [model.themes_[0].sentences[0], model.themes_[2].sentences[0]]


def test_an_ignored_word_is_in_no_name():
    names = tl.Clusterer(3, ignore=["rates"]).fit(messages()[0]).names_
    assert "dog food" in names and not any("rate" in name for name in names)


def test_the_background_is_called_that_and_comes_last():
    chance = random.Random(0)
    vague = ["really", "said", "day", "take", "few", "things", "still", "maybe", "going", "time"]
    texts = [
        " ".join([*chance.choices(SUBJECTS[subject].split(), k=12), *chance.choices(vague, k=chance.randrange(40))])
        for subject in [*SUBJECTS] * 60
    ]
    texts += [" ".join(chance.choices(vague, k=30)) for _ in range(60)]
    model = tl.TopicModel(4).fit(texts)
    assert [topic.background for topic in model.topics_] == [False, False, False, True]
    assert model.names_[-1] == "background" and model.topics_[-1].share > model.topics_[0].share
    assert model.transform(["really few things"]).argmax() == 3


@pytest.mark.parametrize(
    ("frame", "subjects"),
    [
        (
            "Er sagte, dass mit dem {} und dem {} das {} gemeint sei.",
            {"Rote Kreuz": "Arzt Blut Helfer Wagen Spital", "Endspiel": "Tor Ball Trainer Platz Sieg"},
        ),
        ("我们的{}和{}，都在{}。", {"银行": "利率 贷款 存款 账户 货币", "医院": "医生 病人 手术 护士 药物"}),
    ],
)
def test_names_are_spelled_as_in_their_language(frame, subjects):
    chance = random.Random(0)
    texts = [frame.format(*chance.sample(words.split(), 2), name) for name, words in [*subjects.items()] * 30]
    assert sorted(tl.Clusterer(2).fit(texts).names_) == sorted(subjects)


def cleaned(texts, quotations=True):
    texts = Texts(Strings.of(texts))
    found = Boilerplate(Partitions.of(texts)).removed_from(texts, quotations).strings.tolist()
    return [" ".join(re.findall(r"\w+", text)) for text in found]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Write to ann@example.org or see www.example.de/a?b=c, please", "Write to or see please"),
        ("见http://example.cn/a。谢谢", "见 谢谢"),
        ("From: a@b.org\nReceived: by c\n\td\nSubject: Late\nComplaint: cold\n\nBody", "Late Complaint cold Body"),
        ("From: London\nto the sea", "From London to the sea"),
        ("Product: kettle\nDate: Monday\nFault: leaks", "Product kettle Date Monday Fault leaks"),
        ("Ja.\r\nAm 3. Mai schrieb Uwe:\r\n> Kommst du?\r\nBis dann", "Ja Bis dann"),
        ("Yes\n\nFrom: Bo\nSent: Monday\nSubject: Lunch\n\nAre you coming?", "Yes"),
        ("Ja\n-----Ursprüngliche Nachricht-----\n> Von: Bo\n> Betreff: Essen", "Ja"),
        ("--- Steps ---\nmix well", "Steps mix well"),
        ("Steps:\nmix\nbake", "Steps mix bake"),
        ("Dear Ann,\nit broke.\n\nBest,\nBo Li\nAcme", "Dear Ann it broke"),
        ("It is 3.5 m long, p=0.01.", "It is 3 5 m long p 0 01"),
        ("Data\n" + "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo0" * 2, "Data"),
    ],
)
def test_what_a_text_says_itself(text, kept):
    assert cleaned([text]) == [kept]


def test_a_stock_answer_loses_only_its_footer():
    texts = [f"{answer} {FOOTER}" for answer in [f"It was number {number} that broke." for number in range(5)] * 4]
    assert cleaned(texts) == [f"It was number {number} that broke" for number in range(5)] * 4
    assert cleaned([FOOTER] * 9) == cleaned([FOOTER]) * 9


PARTS = [
    "From: a",
    "Subject:",
    "\n",
    "\r\n",
    " ",
    ">",
    "-- ",
    ".",
    "。",
    "é",
    "a@b",
    "://",
    "www",
    ",",
    ":",
    "abc=1",
    "x" * 70,
]


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), min_size=1, max_size=3))
def test_cleaning_only_blanks_and_no_text_sways_its_neighbour(texts):
    given = Texts(Strings.of(texts))
    boilerplate = Boilerplate(Partitions.of(given))
    for text, own in zip(texts, boilerplate.removed_from(given).strings.tolist(), strict=True):
        assert all(new == old or new in b"\n\x01\x1a" for new, old in zip(own.encode(), text.encode(), strict=True))
        assert own == boilerplate.removed_from(Texts(Strings.of([text]))).strings[0]


@given(st.lists(st.lists(st.sampled_from([*PARTS, "cat", "the", "7", "猫"]), max_size=9).map(" ".join), max_size=5))
def test_any_texts_get_distinct_names(texts):
    texts = ["cat", *texts]
    for names in tl.Clusterer(2).fit(texts).names_, [group.label for group in cluster_results(texts)]:
        assert all(names) and len(set(names)) == len(names)


def test_addresses_are_mined_where_there_is_nothing_else():
    texts = [f"https://{site}.example.org/{page}" for site, page in [("bread", "rye"), ("bike", "chain")] * 5]
    assert tl.Clusterer(2).fit_predict(texts).tolist() == [0, 1] * 5


def test_a_file_and_its_index_give_the_same_themes(cli, tmp_path):
    import json

    source = tmp_path / "mail.jsonl"
    source.write_text("\n".join(json.dumps({"id": f"m{at}", "text": text}) for at, text in enumerate(messages()[0])))
    cli("index", tmp_path / "mail.lode", source)
    for command, kind in ("topics", "topics"), ("cluster", "clusters"):
        summary = getattr(Collection.of(tl.read(source)), kind)().summary()
        assert cli(command, source, "--json").rows() == cli(command, tmp_path / "mail.lode", "--json").rows() == summary
        assert summary[0]["sentence_documents"][0] in cli(command, source).out


def test_results_on_one_subject_are_no_single_group():
    chance = random.Random(0)
    shared = ["the market", "the bank", "the trader", "the report", "the economy", "the minister"]
    subjects = [*SUBJECTS] * 50
    texts = [f"{sentence(chance, subject)} So said {', '.join(chance.sample(shared, 4))}." for subject in subjects]
    assert sorted(group.label for group in cluster_results(texts)) == sorted(SUBJECTS)
