import gzip
import io
import json
import random
import subprocess
import sys

import pytest

import textlode as tl
from textlode.core.decoding import decode
from textlode.core.errors import NOT_A_DOCUMENT
from textlode.reading.text_files import read_word_list

FRENCH = "Le café de la gare était fermé, et nous sommes allés à l’hôtel où le dîner a coûté très cher"
POLISH = "Właściciel sklepu mówi, że świeże śliwki są już dostępne, ale źle się sprzedają w ciągu tygodnia"
RUSSIAN = "Поезд прибыл на станцию поздно вечером и пассажиры долго ждали автобуса"
JAPANESE = "今日は天気がとても良いので、駅まで歩いて行きました。"
LINES = [f"Zug {number} nach München" for number in range(2000)]


def texts(path, **options):
    return [record["text"] for record in tl.read(path, **options)]


def mail(body, charset, subject=b"Trains"):
    return b"Message-ID: <1@a>\nSubject: %s\nContent-Type: text/plain; charset=%s\n\n%s" % (subject, charset, body)


WRAPPERS = {
    "t.csv": lambda: ("text\n" + "\n".join(LINES)).encode(),
    "t.jsonl": lambda: "\n".join(json.dumps({"text": line}, ensure_ascii=False) for line in LINES).encode(),
    "t.json": lambda: json.dumps(LINES, ensure_ascii=False).encode(),
    "one.json": lambda: json.dumps({"text": "\n".join(LINES)}, ensure_ascii=False).encode(),
    "t.txt": lambda: "\n".join(LINES).encode(),
    "t.md": lambda: "\n".join(LINES).encode(),
    "t.html": lambda: ('<meta charset="utf-8"><p>' + "<p>".join(LINES)).encode(),
    "t.eml": lambda: mail("\n".join(LINES).encode(), b"utf-8", b""),
}


@pytest.mark.parametrize("packed", [False, True], ids=["plain", "in a parser process"])
@pytest.mark.parametrize("name", WRAPPERS)
def test_one_stray_byte_costs_one_character(write, tmp_path, caplog, name, packed):
    content = WRAPPERS[name]().replace(b"1500 ", b"1500\xe9 ")
    write(name + ".gz" * packed, gzip.compress(content) if packed else content)
    lines = [line for text in texts(tmp_path) for line in text.split("\n") if line]
    assert lines == [line.replace("1500", "1500\ufffd") for line in LINES]
    assert caplog.text.count("1 character on line") == 1 and "--encoding" in caplog.text and name in caplog.text


def test_a_stray_byte_in_a_header_a_list_and_standard_input(write, monkeypatch, caplog):
    assert texts(write("t.eml", mail(b"", b"utf-8", "Grüße aus Köln".encode() + b"\xff"))) == ["Grüße aus Köln\ufffd"]
    assert read_word_list(write("words", "Köln\nZürich\n".encode() + b"\x92s")) == ["Köln", "Zürich", "\ufffds"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Köln Zürich".encode() + b"\x92")))
    assert texts("-") == ["Köln Zürich\ufffd"]
    assert caplog.text.count("could not be read as utf-8") == 3 and "standard input: 1" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, encoding) for encoding in ("mac-roman", "cp1252", "utf-16", "utf-16-be", "utf-32", "utf-8-sig")),
        *((POLISH, encoding) for encoding in ("iso8859-2", "cp1250")),
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r", "iso8859-5", "cp866")),
        *((JAPANESE, encoding) for encoding in ("cp932", "euc_jp", "iso2022_jp")),
        *((text, "cp1252") for text in ("José García", "Only £5 a month", "São Paulo", "20 °C", "it’s fine")),
    ],
)
def test_an_encoding_that_is_not_declared(write, text, encoding):
    assert texts(write("t.csv", f'id,text\n1,"{text}"\n'.encode(encoding))) == [text]
    assert texts(write("t.txt", f"It says: {text}".encode(encoding))) == [f"It says: {text}"]


def test_the_first_foreign_letter_may_come_late(write, caplog):
    rows = [*(f"row {number} of many" for number in range(80_000)), RUSSIAN]
    assert texts(write("t.csv", "\n".join(["text", *rows]).encode("koi8-r"))) == rows
    assert texts(write("t.txt", "\n".join(rows).encode("koi8-r"))) == ["\n".join(rows)]
    assert "read as koi8-r" in caplog.text and "--encoding" in caplog.text


def test_a_zero_byte_does_not_change_the_encoding(write):
    rows = ["a\0b", *["plain words"] * 1000, "München"]
    assert texts(write("t.csv", "\n".join(["text", *rows]))) == rows


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-5", "iso8859-5", "Да"),
        ("ISO-8859-1", "cp1252", "“5 €”"),
        ("iso-8859-15", "iso8859-15", "5 €"),
        ("latin2", "iso8859-2", "Łódź"),
        ("macintosh", "mac-roman", "é"),
        ("gb2312", "gb18030", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠"),
        ("Shift_JIS", "cp932", "①"),
        ("us-ascii", "utf-8", "Köln"),
        ("utf-8", "cp1251", RUSSIAN),
        ("gb2312", "utf-8", "中文的"),
        ("no-such", "utf-8", "Köln"),
    ],
)
def test_a_label_is_read_as_browsers_read_it_unless_the_bytes_refute_it(write, label, encoding, text):
    for name, markup in [
        ("a.html", f'<!-- <meta charset="koi8-r"> --><meta charset="{label}"><p>{text}'),
        ("b.html", f'<meta http-equiv="Content-Type" content="text/html; charset={label}"><p>{text}'),
        ("c.xhtml", f"<?xml version='1.0' encoding='{label}'?><html><p>{text}</p></html>"),
    ]:
        assert texts(write(name, markup.encode(encoding))) == [text]
    word = b"=?%s?q?%s?=" % (label.encode(), b"".join(b"=%02X" % byte for byte in text.encode(encoding)))
    assert texts(write("t.eml", mail(text.encode(encoding), label.encode(), word))) == [f"{text}\n\n{text}"]


def test_a_bad_byte_does_not_undo_a_declaration():
    page = f'<meta charset="shift_jis">{JAPANESE}'
    assert decode(page.encode("cp932") + b"\x81 end") == page + "\ufffd end"
    assert decode(b"plain \xe9 words", "utf-8") == "plain \ufffd words"
    assert decode(JAPANESE.encode("utf-16") + b"\x00\xd8a\x00") == JAPANESE + "\ufffda"


def test_a_byte_order_mark_outranks_a_label():
    assert decode("é".encode("utf-8-sig"), "iso-8859-1") == decode("é".encode("utf-16"), chosen="cp1252") == "é"


def test_the_encoding_can_be_named(write, tmp_path):
    for name, content in [("t.csv", "text\nœ €"), ("t.txt", "œ €"), ("t.html", "<p>œ €"), ("t.json", '{"text":"œ €"}')]:
        write(name, content.encode("iso8859-15"))
    write("t.txt.gz", gzip.compress("œ €".encode("iso8859-15")))
    write("t.eml", mail("œ €".encode(), b"utf-8", b""))
    assert texts(tmp_path, encoding="ISO-8859-15") == ["œ €"] * 6
    with pytest.raises(tl.TextlodeError, match="Unknown encoding 'hex'"):
        tl.read(tmp_path, encoding="hex")


def test_a_table_in_utf16_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("id\ttext\r\n1\tKöln\r\n".encode("utf-16"))))
    assert texts("-") == ["Köln"]


@pytest.mark.parametrize("seed", range(20))
def test_stray_bytes_never_touch_other_characters(seed):
    rng = random.Random(seed)
    words = rng.choices(rng.choice([FRENCH, POLISH, RUSSIAN, JAPANESE]).split(), k=200)
    strays = {place: bytes([rng.randrange(128, 256)]) for place in rng.sample(range(200), 3)}
    data = b" ".join(strays.get(place, word.encode()) for place, word in enumerate(words))
    assert decode(data).split(" ") == ["\ufffd" if place in strays else word for place, word in enumerate(words)]


@pytest.mark.parametrize("count", [3, 2000])
@pytest.mark.parametrize(
    ("places", "encoding"),
    [
        ("München Zürich Besançon", "mac-roman"),
        ("Łódź Gdańsk Oświęcim", "iso8859-2"),
        ("Köln Málaga Orléans", "cp1252"),
    ],
)
def test_a_table_whose_only_accents_are_in_names(write, places, encoding, count):
    rows = [f"Train {number} to {places.split()[number % 3]}" for number in range(count)]
    assert texts(write("t.csv", "\n".join(["text", *rows]).encode(encoding))) == rows


def test_a_stray_byte_may_come_long_before_the_first_accent(write):
    rows = ["it?s", *(f"row {number} of many" for number in range(80_000)), "München", "Köln"]
    content = "\n".join(["text", *rows]).encode().replace(b"?", b"\x92")
    assert texts(write("t.csv", content)) == ["it\ufffds", *rows[1:]]


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
@pytest.mark.parametrize("content", [bytes(range(256)), random.Random(0).randbytes(5000)], ids=["each byte", "random"])
def test_binary_data_is_refused(write, name, content):
    with pytest.raises(tl.TextlodeError, match=NOT_A_DOCUMENT):
        texts(write(name, content))


def test_plain_utf8_does_not_load_the_detector(write, tmp_path):
    for name, content in WRAPPERS.items():
        write(name, content())
    write("marked.csv", "text\nKöln".encode("utf-8-sig"))
    code = "import sys, textlode; print(len(list(textlode.read(sys.argv[1]))), 'chardet' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["6006", "False"]
