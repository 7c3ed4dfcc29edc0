"""For tests of which document has which label."""

TEXTS = [
    "The boiler in the east wing leaks whenever the pressure climbs above two bar.",
    "Please refund the second payment, since my card was charged twice on Monday.",
    "Tomatoes ripen sooner against a south wall that keeps the warmth of the day.",
    "Our choir rehearses the requiem in the old library until the hall is painted.",
    "A ferry leaves for the islands at dawn, weather and the tide permitting.",
    "Nobody could say who had borrowed the telescope from the school observatory.",
]


def labels(index):
    """Each text with its label. No text may be there twice."""
    rows = index.select().to_pylist() if len(index) else []
    found = {row["text"]: row.get("label") for row in rows}
    assert len(found) == len(rows)
    return found


def label_all(index):
    table = index.select()
    index.update(table["id"].to_pylist(), label=[f"for {text}" for text in table["text"].to_pylist()])
    return labels(index)


def csv(header, rows):
    return header + "\n" + "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
