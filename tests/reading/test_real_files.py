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
