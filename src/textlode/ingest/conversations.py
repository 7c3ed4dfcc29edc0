"""Keeps the ``thread`` field the same for all the messages of a conversation, whichever run read them."""

from weakref import proxy

import numpy as np

from textlode.documents.threads import THREAD, THREAD_KEYS, Threads, spelled
from textlode.index import cells
from textlode.index.array_file import Contents
from textlode.index.rows import Rows, joined
from textlode.index.writer import Writer, WriterHook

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
        mail = [piece for piece in pieces if THREAD_KEYS in piece.columns]
        if not mail:
            return
        keys = list(filter(None, map(cells.decode, cells.split(joined(mail, THREAD_KEYS)))))
        if keys:
            self._load().names(keys)  # A later piece may tie threads of an earlier one.
            for piece in mail:
                self._name(piece)

    def committing(self, is_checkpoint: bool) -> None:
        threads, draft = self.threads, self.writer.draft
        if not threads or (len(threads.parents) == self.stored and not threads.renamed):
            return
        if threads.renamed:
            column, stale = draft.column(THREAD), {spelled(root).encode() for root in threads.renamed}
            is_stale = np.array([cell in stale for cell in cells.split(column.values)])
            self.writer.rewrite(np.flatnonzero(is_stale[column.codes] & draft.live), lambda rows, _: self._name(rows))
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

    def _name(self, rows: Rows) -> None:
        keys = list(map(cells.decode, cells.split(rows[THREAD_KEYS])))
        names = iter(self._load().names(list(filter(None, keys))))
        own = map(cells.decode, cells.split(rows[THREAD]))
        rows.columns[THREAD] = cells.encode_all(
            next(names) if key else value for key, value in zip(keys, own, strict=True)
        )
        vars(rows).pop("ends", None)  # the sizes may have changed
