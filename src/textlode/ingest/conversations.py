"""Keeps the ``thread`` field the same for all the messages of a conversation, whichever run read them.

The index stores the union-find forest over the hashes of messages' ids. Older messages are indexed again only when a
new one ties two threads.
"""

from weakref import proxy

import numpy as np

from textlode.documents.threads import THREAD, THREAD_KEYS, Threads, spelled
from textlode.index import bitsets, cells
from textlode.index.array_file import Contents
from textlode.index.rows import Rows
from textlode.index.writer import Writer, WriterHook
from textlode.kernels.strings import Strings

ATTACHMENT = "threads"


class ThreadKeeper(WriterHook):
    """New messages get their thread before they are indexed. If one ties two threads, one of those is indexed again."""

    def __init__(self, writer: Writer) -> None:
        self.writer: Writer = proxy(writer)  # a cycle would keep the files of old commits open
        self.threads: Threads | None = None
        self.stored = 0  # how many keys the last commit has

    def reads(self) -> list[str]:
        return [THREAD, THREAD_KEYS] if THREAD in self.writer.draft.fields else []

    def arriving(self, pieces: list[Rows]) -> None:
        if mail := [piece for piece in pieces if THREAD_KEYS in piece.columns]:
            self._name(mail)

    def committing(self, is_checkpoint: bool) -> None:
        threads, draft = self.threads, self.writer.draft
        if not threads or (len(threads.parents) == self.stored and not threads.renamed):
            return
        if threads.renamed:
            stale = draft.values(THREAD).equal_to(Strings.of(list(map(spelled, threads.renamed))))
            self.writer.rewrite(bitsets.members(stale & draft.live_bits), lambda rows, _: self._name([rows]))
            threads.renamed.clear()
        contents = Contents()
        contents.put("keys", np.fromiter(threads.parents, np.uint64))
        contents.put("parents", np.fromiter(threads.parents.values(), np.uint64))
        self.writer.attach(ATTACHMENT, contents)
        self.stored = len(threads.parents)

    def _load(self) -> Threads:
        if self.threads is None:
            self.threads = Threads()
            if file := self.writer.draft.attachments.get(ATTACHMENT):
                with file.parsing():
                    pairs = zip(file.array("keys").tolist(), file.array("parents").tolist(), strict=True)
                    self.threads.parents.update(pairs)
                self.stored = len(self.threads.parents)
        return self.threads

    def _name(self, pieces: list[Rows]) -> None:
        """All at once, since a later piece may tie threads of an earlier one. Other documents keep their cells."""
        keys = [list(map(cells.decode, cells.split(piece[THREAD_KEYS]))) for piece in pieces]
        names = iter(self._load().names([key for own in keys for key in own if key]))
        for piece, own in zip(pieces, keys, strict=True):
            pairs = zip(own, map(cells.decode, cells.split(piece[THREAD])), strict=True)
            piece.columns[THREAD] = cells.encode_all(next(names) if key else value for key, value in pairs)
            vars(piece).pop("ends", None)  # the sizes may have changed
