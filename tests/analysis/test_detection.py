import gzip
import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textlode.analysis.detection import LANES, guess_language, guess_languages
from textlode.analysis.languages import NAMES
from textlode.kernels.strings import Strings

SENTENCES = {
    "afrikaans": "Die kinders speel nie vandag in die tuin nie, want dit is baie koud",
    "arabic": "ذهبت إلى المستشفى في الصباح",
    "armenian": "Երեխաները խաղում են այգում",
    "basque": "Haurrak parkean jolasten ari dira gaur",
    "bengali": "শিশুরা পার্কে খেলছে",
    "bulgarian": "Децата играят в парка, защото времето е хубаво",
    "catalan": "Els nens juguen al parc amb els seus amics",
    "chinese": "孩子们在公园里玩",
    "croatian": "Djeca se igraju u parku jer je vrijeme lijepo",
    "czech": "Děti si hrají v parku, protože je hezky",
    "danish": "Hvad laver børnene, når de ikke leger ude i haven?",
    "dutch": "De kinderen spelen buiten in het park",
    "english": "The children are playing in the park",
    "esperanto": "La infanoj ludas en la parko kun siaj amikoj",
    "estonian": "Lapsed mängivad pargis, sest ilm on väga ilus",
    "finnish": "Lapset leikkivät puistossa",
    "french": "J'ai acheté l'ordinateur",
    "german": "Die Flüchtlinge sind angekommen",
    "greek": "Τα παιδιά παίζουν στο πάρκο",
    "hebrew": "הילדים משחקים בפארק",
    "hindi": "बच्चे पार्क में खेल रहे हैं",
    "hungarian": "A gyerekek a parkban játszanak",
    "indonesian": "Anak-anak sedang bermain di taman",
    "irish": "Tá na páistí ag súgradh sa pháirc",
    "italian": "I bambini giocano nel parco",
    "japanese": "子供たちは公園で遊んでいます",
    "korean": "아이들이 공원에서 놀고 있다",
    "lithuanian": "Vaikai žaidžia parke su savo draugais",
    "nepali": "बालबालिकाहरू पार्कमा खेलिरहेका छन्",
    "norwegian": "Hva gjør barna når de ikke leker ute i hagen?",
    "persian": "بچه‌ها در پارک بازی می‌کنند",
    "polish": "Dzieci bawią się w parku",
    "portuguese": "As crianças brincam no parque",
    "romanian": "Copiii se joacă în parc",
    "russian": "Дети играют в парке",
    "serbian": "Деца се играју у парку јер је време лепо",
    "sesotho": "Bana ba bapala ka ntle hobane ho futhumetse kajeno",
    "slovak": "Deti sa hrajú v parku, pretože je pekne",
    "spanish": "Los niños juegan en el parque",
    "swedish": "Vad gör barnen när de inte leker ute?",
    "tamil": "குழந்தைகள் பூங்காவில் விளையாடுகிறார்கள்",
    "thai": "เด็กๆ เล่นอยู่ในสวน",
    "turkish": "Çocuklar parkta oynuyor",
    "ukrainian": "Діти граються в парку",
    "urdu": "بچے پارک میں کھیل رہے ہیں",
    "vietnamese": "Trẻ em đang chơi trong công viên",
    "yiddish": "די קינדער שפּילן זיך אין פּאַרק",
}
ENGLISH, GERMAN = SENTENCES["english"], SENTENCES["german"]


def guessed(texts, sources=None, **options):
    numbers = None if sources is None else np.array(sources, np.int64)
    return [NAMES[number] for number in guess_languages(Strings.of(texts), numbers, **options)]


def texts_of(folder):
    rows = [json.loads(line) for line in gzip.decompress((folder / "corpus.jsonl.gz").read_bytes()).splitlines()]
    return [f"{row.get('title', '')} {row['text']}" for row in rows]


def test_every_language_can_be_told():
    assert set(LANES) - {"-"} == set(NAMES)


def test_one_sentence_is_enough_alone_and_among_others():
    assert {name: guess_language(text) for name, text in SENTENCES.items()} == {name: name for name in SENTENCES}
    assert guessed([ENGLISH] * 20 + list(SENTENCES.values()))[20:] == list(SENTENCES)


def test_a_sentence_stands_out_from_a_large_english_source():
    found = guessed([ENGLISH] * 20_000 + [GERMAN, SENTENCES["french"]], [0] * 20_002)
    assert found[-3:] == ["english", "german", "french"]


def test_capitals_make_no_difference():
    assert guess_language(GERMAN.upper()) == guess_language(GERMAN.lower()) == "german"
    assert guess_language(SENTENCES["ukrainian"].upper()) == "ukrainian"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12,5 ; 2024-01-03 ; 77 %",
        "José García",
        "Matti Virtanen",
        "Hans Müller, Jürgen Schmidt, Karl Becker",
        "José García, María López, Juan Pérez, Ana de la Cruz",
        "Matti Virtanen\nAino Korhonen\nJuha Mäkinen",
        "for (int de = 0; de < la_len; de++) { table[de] = en_un(de); }",
        "Ranunculus occidentalis: western buttercup",
        "α = 0.5, β = 2π",
        "Its name comes from спутник, the word for a companion on a journey",
        "a3f9 c0de 77ab deadbeef 0xff",
    ],
)
def test_names_code_and_tables_add_no_language(text):
    assert guess_language(text) == "english"


def test_a_short_text_takes_its_sources_language_or_the_fallback():
    texts = [GERMAN, "Berlin 2024", SENTENCES["french"], "42", "42"]
    assert guessed(texts, [0, 0, 1, 1, 2], fallback="dutch") == ["german", "german", "french", "french", "dutch"]
    assert guessed([GERMAN, GERMAN, ENGLISH], [0, 0, 0]) == ["german", "german", "english"]
    assert guessed([SENTENCES["japanese"], "東京都"], [0, 0]) == ["japanese", "japanese"]
    assert guessed([]) == guessed([], []) == []


def test_a_long_text_is_not_judged_by_its_start():
    prose = "Wir haben die Rechnung für den Strom noch nicht bezahlt, weil sie viel zu hoch ist. "
    assert guess_language(f"{ENGLISH} and this is what they said to each other. " * 4 + prose * 60) == "german"
    assert guess_language(prose * 3 + f"{ENGLISH} and this is what they said to each other. " * 80) == "english"


def test_borrowed_words_do_not_hide_a_script():
    assert guess_language("调用 init_completion() 之前，请先阅读 the Linux kernel 的文档") == "chinese"


@given(st.lists(st.binary(max_size=300) | st.sampled_from([text.encode() for text in SENTENCES.values()]), max_size=6))
def test_any_bytes_get_a_language_whatever_lies_beside_them(cells):
    borrowed = Strings.borrow(pa.array([b"und die", *cells, b"und die"], pa.large_binary()).slice(1, len(cells)))
    found = guess_languages(borrowed)
    assert found.tolist() == guess_languages(Strings.from_bytes(cells)).tolist()
    assert all(0 <= number < len(NAMES) for number in found)


def test_threads_change_nothing():
    texts = [*SENTENCES.values(), "Oslo", "3"] * 400
    sources = np.arange(len(texts)) // 7
    assert guessed(texts, sources, threads=1) == guessed(texts, sources, threads=3)


def test_real_paragraphs(data):
    for name, code in zip(
        ("arabic", "german", "russian", "thai", "turkish"), ("ar", "de", "ru", "th", "tr"), strict=True
    ):
        assert guessed(texts_of(data / "xquad" / code)).count(name) >= 238
    for folder in ("cranfield", "med", "npl", "scifact"):
        assert set(guessed(texts_of(data / folder))) == {"english"}
