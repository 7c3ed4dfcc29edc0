"""Documents whose ``text`` was joined from their other fields, with a blank line between them.

Such a document is indexed by those fields, its *parts*, so that each word counts once. It has the hidden field
``_own_text``, which is indexed in place of ``text``: what no text field holds, at the same character offsets. That is
mostly nothing. It is something where a part is a keyword field, or has been changed by ``update``.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from textlode.index import cells
from textlode.index.filled import ADDRESS, FIELD, LENGTH, PLACE, Filled, by_document
from textlode.index.marked_up import as_shown
from textlode.index.rows import Rows
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import pointer, prefetch
from textlode.kernels.strings import Strings

TEXT, OWN_TEXT, JOINED = "text", "_own_text", "_joined"
_TITLE = "title"
_OF_A_PAGE = ("html", "headings", "th", "anchors")  # these repeat a page's text on purpose
_NEWLINE, _ITEM_END, _LIST = b"\n"[0], cells.ITEM_END[0], cells.LIST[0]
_NUMBER = cells.NUMBER[0]
_SEPARATOR = 2  # bytes
_MANY_FIELDS = 32
_AHEAD = 16  # documents


@helper
def _matched(text: int, room: int, cell: int, size: int) -> int:
    """The length of a cell's text if whole paragraphs that start at the address ``text`` are just that, or else 0."""
    if size and pointer(cell, np.uint8)[0] >= _LIST:
        size -= 2 if pointer(cell, np.uint8)[0] == _LIST else 1
        cell += 1
    left, right = pointer(text, np.uint8), pointer(cell, np.uint8)
    if size <= 0 or not (size == room or (size + _SEPARATOR <= room and left[size] == left[size + 1] == _NEWLINE)):
        return 0
    for at in range(size):
        if left[at] != right[at] and not (right[at] == _ITEM_END and left[at] == _NEWLINE):
            return 0
    return size


@kernel
def _find_parts(firsts: np.ndarray, rows: np.ndarray, thorough: np.ndarray, spans: np.ndarray) -> None:
    """For each cell that is a part, write its start and length in the text, which is field 0. The longest fit wins.

    The span of the text's own row gets the number of parts, and how many bytes none of them explains. Unless it is
    ``thorough``, a document is given up at the first such byte.
    """
    for doc in range(len(thorough)):
        first, stop = firsts[doc], firsts[doc + 1]
        if first == stop or rows[first, FIELD] != 0:
            continue
        prefetch(rows[min(firsts[min(doc + _AHEAD, len(thorough))], len(rows) - 1), ADDRESS])
        text, size, at = rows[first, ADDRESS], rows[first, LENGTH], 0
        content = pointer(text, np.uint8)
        while at < size and (thorough[doc] or not spans[first, 1]):
            best = longest = 0
            if at == 0 or (at >= _SEPARATOR and content[at - 1] == content[at - 2] == _NEWLINE):
                for row in range(first + 1, stop):
                    if not spans[row, 1]:
                        length = _matched(text + at, size - at, rows[row, ADDRESS], rows[row, LENGTH])
                        if length > longest:
                            best, longest = row, length
            if longest:
                spans[best, 0], spans[best, 1] = at, longest
            spans[first, 0 if longest else 1] += 1
            at += longest + _SEPARATOR if longest else 1


def _parts(rows: Rows, names: Sequence[str], thorough: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``by_document`` for some fields, of which ``text`` is the first, and the spans of ``_find_parts``."""
    fields = list(enumerate(map(rows.filled, names)))
    firsts, found = by_document(len(rows), fields)
    spans = np.zeros((len(found), 2), np.int64)
    _find_parts(firsts, found, thorough, spans)
    return firsts, found, spans


def mark_joined(rows: Rows) -> None:
    """Give ``_own_text`` to new documents: to those that a reader marks, or else to those whose text is all parts.

    So a table that was read, exported and read again is indexed as it was the first time.
    """
    names = [TEXT, *(name for name in rows.columns if name != TEXT and name[:1] != "_" and name not in _OF_A_PAGE)]
    docs = rows.filled(TEXT).docs
    marked = rows.filled(JOINED).without_nulls().docs
    docs = marked if len(marked) else docs
    if rows.columns.pop(JOINED, None) is None:
        if len(names) > _MANY_FIELDS:  # No text is joined from numbers here, and trying them all would be slow.
            names = [name for name in names if name == TEXT or not _starts_with_number(rows.filled(name).cells)]
        firsts, found, spans = _parts(rows, names, np.zeros(len(rows), np.bool_))
        texts = np.flatnonzero((found[:, FIELD] == 0) & (spans[:, 0] > 0) & (spans[:, 1] == 0))
        if not len(texts):
            return
        docs = np.searchsorted(firsts, texts, "right") - 1
        # A short document may be its own title by chance. Only where most are is one column a copy of the other.
        if _TITLE in names and 2 * len(docs) <= max(len(rows), 2):
            titles = np.flatnonzero((found[:, FIELD] == names.index(_TITLE)) & (spans[:, 1] > 0))
            docs = docs[(spans[texts, 0] > 1) | ~np.isin(docs, np.searchsorted(firsts, titles, "right") - 1)]
    if len(docs):
        rows.columns[OWN_TEXT] = Filled(docs, _blanks(len(docs)))


def _starts_with_number(column: Strings) -> bool:
    return len(column) > 0 and column.offsets[1] > column.offsets[0] and column.data[column.offsets[0]] == _NUMBER


def _blanks(count: int) -> Strings:
    return Strings.of([""]).take(np.zeros(count, np.int64))


def _without(text: bytes, spans: np.ndarray) -> bytes:
    """A text with a space for each character in some spans."""
    kept = bytearray(text)
    for start, length in sorted(spans.tolist(), reverse=True):
        kept[start : start + length] = b" " * len(text[start : start + length].decode())
    return bytes(kept)


def indexed_cells(rows: Rows, text_fields: Mapping[str, int]) -> list[tuple[int, Filled]]:
    """What to split into words, by *kind*: twice a field's number in ``text_fields``, plus one for a part.

    Sets ``_own_text`` as well, since it depends on which fields are text.
    """
    names = sorted(rows.columns.keys() & text_fields.keys(), key=text_fields.__getitem__)
    columns = {name: rows.filled(name) for name in names}
    if OWN_TEXT not in rows.columns or TEXT not in columns:
        return as_shown(rows, [(2 * text_fields[name], column) for name, column in columns.items()])
    names = [TEXT, *(name for name in names if name != TEXT)]
    is_joined = np.zeros(len(rows), np.bool_)
    is_joined[rows.filled(OWN_TEXT).without_nulls().docs] = True
    firsts, found, spans = _parts(rows, names, is_joined)
    owners = np.repeat(np.arange(len(rows)), np.diff(firsts))
    explained = is_joined[owners] & (spans[:, 1] > 0)

    text, unfinished = columns[TEXT], np.flatnonzero(explained & (found[:, FIELD] == 0))
    rests = [
        _without(cell, spans[row + 1 : firsts[owners[row] + 1]])
        for row, cell in zip(unfinished, cells.split(text.cells.take(found[unfinished, PLACE])), strict=True)
    ]
    own = Strings.from_bytes([*rests, b""])
    choice = np.full(len(rows), len(rests))
    choice[owners[unfinished]] = np.arange(len(rests))
    rows.columns[OWN_TEXT] = Filled(np.flatnonzero(is_joined), own.take(choice[is_joined]))

    kinds = [(2 * text_fields[TEXT], text.where(~is_joined[text.docs]))]
    kinds.append((2 * text_fields[TEXT], Filled(owners[unfinished], own.slice(0, len(rests)))))
    parts = found[explained]
    parts = parts[np.argsort(parts[:, FIELD], kind="stable")]
    places = np.split(parts[:, PLACE], np.searchsorted(parts[:, FIELD], np.arange(1, len(names))))
    for name, own_places in zip(names[1:], places[1:], strict=True):
        is_part = np.zeros(len(columns[name].docs), np.bool_)
        is_part[own_places] = True
        kinds += [(2 * text_fields[name] + odd, columns[name].where(is_part == odd)) for odd in (0, 1)]
    kinds.sort(key=lambda pair: pair[0])
    return as_shown(rows, [(kind, column) for kind, column in kinds if len(column.docs)])


def beyond_text(rows: Rows, columns: Mapping[str, Filled]) -> dict[str, Filled]:
    """Cells of fields that are not text, without those that ``_own_text`` has. Call ``indexed_cells`` first."""
    own, is_unexplained = rows.filled(OWN_TEXT).without_nulls(), np.zeros(len(rows), np.bool_)
    is_unexplained[own.docs[np.diff(own.cells.offsets) > 0]] = True
    if not is_unexplained.any():
        return dict(columns)
    chosen = Rows({**columns, "id": rows["id"], TEXT: rows.filled(TEXT).where(is_unexplained[rows.filled(TEXT).docs])})
    names = [name for name in columns if name != "id"]
    _, found, spans = _parts(chosen, [TEXT, *names], is_unexplained)
    parts, kept = found[spans[:, 1] > 0], dict(columns)
    for number in np.unique(parts[parts[:, FIELD] > 0, FIELD]).tolist():
        name, places = names[number - 1], parts[parts[:, FIELD] == number, PLACE]
        kept[name] = columns[name].where(~np.isin(np.arange(len(columns[name].docs)), places))
    return kept


def kind_weights(text_fields: Collection[str], weights: Mapping[str, float]) -> np.ndarray:
    """How much each kind counts, given the fields' weights. A part counts by its own or by that of ``text``."""
    own = np.array([weights.get(name, 0) for name in text_fields], np.float32)
    return np.column_stack([own, np.maximum(own, weights.get(TEXT, 0))]).ravel().astype(np.float32)


def part_offsets(row: Mapping[str, bytes], names: Iterable[str]) -> dict[str, int]:
    """The character at which each of some parts starts in a document's ``text``."""
    text, offsets = f"\n\n{cells.as_text(row.get(TEXT, b''))}\n\n", {}
    parts = {name: cells.as_text(row.get(name, b"")) for name in names}
    for name in sorted(parts, key=lambda name: -len(parts[name])):  # a short one may be a paragraph of a long one too
        if (start := text.find(f"\n\n{parts[name]}\n\n")) >= 0:
            offsets[name] = start
            text = text[: start + 2] + "\0" * len(parts[name]) + text[start + 2 + len(parts[name]) :]
    return offsets


def without_parts(row: Mapping[str, bytes]) -> dict[str, bytes]:
    """Some fields of a document, without those, besides its title, that stand in its ``text`` as whole paragraphs."""
    text = f"\n\n{cells.as_text(row.get(TEXT, b''))}\n\n"
    return {
        name: cell
        for name, cell in row.items()
        if name in (TEXT, _TITLE) or f"\n\n{cells.as_text(cell)}\n\n" not in text
    }
