"""Offsets in whatever unit an annotation tool counts."""

import json

import pytest

from textlode.extract.examples import Examples
from textlode.extract.training_files import read_examples

# In the first, UTF-16 offsets read as characters give another whole word.
EXAMPLES = [("😀😀😀😀 Ada saw Bob", "Ada"), ("Grüße 👋 an Zoë und alle", "Zoë"), ("Hi Eve", "Eve")]
WIDTHS = {"utf-32-le": 4, "utf-16-le": 2, "utf-8": 1}


def span(text, name, encoding):
    start = text.index(name)
    return *(len(text[:at].encode(encoding)) // WIDTHS[encoding] for at in (start, start + len(name))), "name"


@pytest.mark.parametrize("quoted", [False, True])
def test_each_file_is_read_in_its_own_unit(tmp_path, quoted):
    for encoding in WIDTHS:
        spans = [
            dict(zip(("start", "end", "label"), span(*own, encoding), strict=True))
            | {"text": own[1] if quoted else None}
            for own in EXAMPLES
        ]
        lines = (json.dumps({"text": text, "spans": [own]}) for (text, _), own in zip(EXAMPLES, spans, strict=True))
        (tmp_path / f"{encoding}.jsonl").write_text("\n".join(lines))
    read = read_examples(tmp_path)
    values = [text[start:end] for text, [(start, end, _)] in zip(read.inputs, read.answers, strict=True)]
    assert values == ["Ada", "Zoë", "Eve"] * 3


@pytest.mark.parametrize("encoding", WIDTHS)
def test_so_are_spans_from_python(encoding):
    texts = [text for text, _ in EXAMPLES]
    given, expected = (Examples(texts, [[span(*own, unit)] for own in EXAMPLES]) for unit in (encoding, "utf-32-le"))
    assert given.tags == expected.tags


def test_offsets_that_fit_no_unit_are_reported_as_they_were_given():
    with pytest.raises(ValueError, match=r"5-6\) cuts the token 'Ada'"):
        Examples(["😀 Hi Ada"], [[(5, 6, "name")]])
