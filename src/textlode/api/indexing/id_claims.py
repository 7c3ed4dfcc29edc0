"""Which source holds an id, while tables are being indexed."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from textlode.core.strings import Strings, StringTable
from textlode.index.fields import SOURCE
from textlode.index.snapshot import Snapshot


def holders_in_index(snapshot: Snapshot, ids: Strings, gives_up_ids: Callable[[str], bool]) -> dict[int, str]:
    """The source of each id that the index has, by its place in ``ids``, unless that source gives its ids up."""
    holders: dict[int, str] = {}
    if snapshot.count:
        docs, column = snapshot.find(ids), snapshot.column(SOURCE)
        rows = np.flatnonzero(docs >= 0)
        codes = column.codes[docs[rows]]
        for code in np.unique(codes).tolist():
            if not gives_up_ids(holder := column.values[code]):
                holders |= dict.fromkeys(rows[codes == code].tolist(), holder)
    return holders


class Claims:
    """The ids of one run. Each file holds its own path from the start, which an export of the index has as an id."""

    def __init__(self, files: list[str]) -> None:
        self.ids, self.sources = StringTable(files), list(files)

    def holders(self, ids: Strings) -> dict[int, str]:
        """The source of each id that is claimed, by its place in ``ids``."""
        numbers = self.ids.find(ids)
        return {row: self.sources[numbers[row]] for row in np.flatnonzero(numbers >= 0).tolist()}

    def add(self, ids: Strings, sources: list[str]) -> None:
        """Claim distinct ids, each for its source."""
        self.sources += compress(sources, (self.ids.add(ids) >= len(self.sources)).tolist())
