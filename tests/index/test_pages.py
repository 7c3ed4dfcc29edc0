import random
import shutil

import numpy as np
import pytest
import xxhash

import textlode as tl
from textlode.core.errors import DamagedFileError
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.pages import PAGE, checksums


@pytest.mark.parametrize("size", [64, PAGE, 3 * PAGE + 128])
def test_checksums_are_xxh64_however_a_file_is_cut(size):
    rng = random.Random(size)
    content = rng.randbytes(size)
    pieces = np.split(np.frombuffer(content, np.uint8), sorted(rng.choices(range(size), k=3)))
    expected = [xxhash.xxh64_intdigest(content[at : at + PAGE]) for at in range(0, size, PAGE)]
    assert checksums(pieces).view(np.uint64).tolist() == expected


def test_only_the_pages_that_are_read_are_checked():
    (contents := Contents()).put("numbers", np.arange(PAGE))
    reference, pieces = contents.serialize("name")
    data = np.concatenate(pieces)
    data[3 * PAGE] ^= 1
    file = ArrayFile(reference, data, "The file")
    assert file.read(0, 3 * PAGE).view(np.int64).tolist() == list(range(3 * PAGE // 8))
    for _ in range(2):
        with pytest.raises(DamagedFileError, match=f"from {3 * PAGE:,} on"):
            file.read(3 * PAGE - 1, 3 * PAGE + 1)


@pytest.mark.parametrize("section", ["terms.slots", "terms.entries", "terms.text", "postings", "lengths.codes"])
def test_a_search_that_meets_a_damaged_page_says_so(section, tmp_path):
    index = tl.Index.create(tmp_path / "index", "english")
    index.add([{"id": n, "text": f"word w{n}"} for n in range(20_000)])
    file = index.snapshot.segments[0].segment.file
    start, length = file.span(section)
    content = file.data.copy()
    content[start + PAGE : start + length - PAGE] ^= 0xFF  # no page that another section shares
    damaged = shutil.copytree(index.path, tmp_path / "damaged")
    (damaged / file.reference.name).write_bytes(content)
    opened = tl.Index.open(damaged)
    with pytest.raises(DamagedFileError, match="have changed"):
        assert all(opened.search(f"w{n}").ids == [str(n)] for n in range(0, 20_000, 97))
