import re
import shutil
import unicodedata
from json import loads

import pytest

import textlode as tl


def words(text):
    return " " + re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()) + " "


@pytest.mark.skipif(not (shutil.which("gs") and shutil.which("tesseract")), reason="needs gs and tesseract")
def test_ordinary_files_give_what_a_person_sees(data):
    expected = list(map(loads, (data / "files/expected.jsonl").read_text(encoding="utf-8").splitlines()))
    documents = tl.read(data / "files", include=[each["file"] for each in expected])
    records = list(documents)
    assert [(path.rpartition("/")[2], why) for path, why, _ in documents.skipped] == [
        ("password.pdf", "it needs a password")
    ]
    for each in expected:
        own = [record for record in records if record["path"].endswith(each["file"])]
        text, everything = words(" ".join(record["text"] for record in own)), words(str(own))
        for phrase in each["phrases"]:
            assert (phrase if re.search("[\u3040-\u9fff]", phrase) else words(phrase)) in text, each["file"]
        assert not [word for word in each["absent"] if words(word) in everything], each["file"]


@pytest.mark.skipif(not (shutil.which("gs") and shutil.which("tesseract")), reason="needs gs and tesseract")
def test_office_and_mail_files_give_every_phrase(data):
    expected = list(map(loads, (data / "office/expected.jsonl").read_text(encoding="utf-8").splitlines()))
    records = list(tl.read(data / "office", include=[each["file"] for each in expected]))
    missing = []
    for each in expected:
        own = (record for record in records if record["path"].endswith(each["file"]))
        seen = words(" ".join(str(value) for record in own for value in record.values()))
        phrases = (words(phrase.replace("\xad", "")).strip() for phrase in each["phrases"])
        missing += [(each["file"], phrase) for phrase in phrases if phrase not in seen]
    assert not missing
