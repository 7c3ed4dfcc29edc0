"""The last edits of labels, kept by a server so that a page can undo them by their keys."""

import secrets

from textlode.api.labelling import Edit
from textlode.core.threads import Mutex

MOST_EDITS = 1000
MOST_DOCUMENTS = 1_000_000  # in all the edits but the last


class EditLog:
    def __init__(self) -> None:
        self._edits: dict[str, Edit] = {}
        self._lock = Mutex()

    def keep(self, edit: Edit) -> str | None:
        """The key of an ``edit``, or None if it changed nothing."""
        if not edit.ids and edit.classes[0] == edit.classes[1]:
            return None
        with self._lock:
            edits = self._edits
            while len(edits) >= MOST_EDITS or sum(len(own.ids) for own in edits.values()) > MOST_DOCUMENTS:
                del edits[next(iter(edits))]
            edits[key := secrets.token_hex(8)] = edit
        return key

    def get(self, key: str) -> Edit | None:
        return self._edits.get(key)

    def forget(self, key: str) -> None:
        with self._lock:
            self._edits.pop(key, None)
