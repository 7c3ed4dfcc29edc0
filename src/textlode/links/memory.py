"""The pages that a model was trained on, as the neighbours of those that it meets later."""

from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.core.saveable import Saveable, require_array
from textlode.links.graph import LinkGraph


class PageMemory(Saveable):
    """``sizes`` are the lengths of the pages' texts, which tell a page from another that merely has its id."""

    def __init__(self, docs: Any, sizes: np.ndarray) -> None:
        self.graph, self.sizes = LinkGraph.of(docs), sizes
        if not len(self.graph.inner):
            raise InputError(
                "This method needs links between the documents, and there are none. Give HTML pages, or records with "
                "a links field that names other records' url (their id, if they have none); "
                "or choose a method that reads text alone."
            )

    def join(self, docs: Any, sizes: np.ndarray) -> tuple[LinkGraph, np.ndarray, np.ndarray]:
        """A graph of the training pages that are not among the documents, and then the documents.

        Also which training pages those are, and the number that each training page has in the graph, or -1.
        If most of the pages that it seems to know have another text, they are another collection, and stand alone.
        """
        new = LinkGraph.of(docs)
        again = new.find(self.graph)
        same = again >= 0
        if 2 * np.count_nonzero(sizes[again[same]] != self.sizes[same]) > same.sum():
            kept, places = np.empty(0, np.int64), np.full(len(again), -1)
        else:
            kept = np.flatnonzero(~same)
            places = np.where(same, len(kept) + again, np.cumsum(~same) - 1)
        return self.graph.take(kept).joined(new), kept, places

    def _verify(self) -> None:
        require_array(self.sizes, np.number, len(self.graph))
