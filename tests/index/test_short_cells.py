import random

import numpy as np

from textlode.analysis.tokenizer import Splitter
from textlode.index import cells
from textlode.index.filled import Filled
from textlode.index.short_cells import split_columns


def test_cells_that_repeat_get_the_tokens_that_each_would_alone():
    draw = random.Random(0)
    few = ["", "-", "a", "\0a", "Wi-Fi", "wi fi", "é", "seven 7", "eight 88", "eight 89", 7, "7", -1.5, ["a", "b"]]
    languages = np.array(draw.choices([0, 1, 40], k=30_000), np.uint8)
    columns = []
    for number, (values, count) in enumerate([(few, 30_000), (range(10**5), 30_000), (few, 0), (range(99), 500)]):
        docs = np.array(sorted(draw.sample(range(len(languages)), count)), np.int64)
        columns.append((number, Filled(docs, cells.encode_all(draw.choices(values, k=count)))))
    together, alone = Splitter(1 << 20), Splitter(1 << 20)
    for (tokens, lengths), (_, column) in zip(split_columns(together, columns, languages), columns, strict=True):
        numbers, starts, words = alone.split_for_index(cells.spellings(column.cells), languages[column.docs])
        assert np.array_equal(tokens.data[tokens.offsets[0] : tokens.offsets[-1]], numbers)
        assert np.array_equal(tokens.offsets - tokens.offsets[0], starts)
        assert np.array_equal(lengths, words)
    assert cells.split(together.words.strings) == cells.split(alone.words.strings)
