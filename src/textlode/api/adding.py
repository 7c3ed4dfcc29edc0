"""Passes documents from the readers to the index's writer."""

import os
from typing import Any

from textlode.core.progress import notice, progress
from textlode.index.rows import Rows
from textlode.index.writer import Writer
from textlode.reading.batches import Batch, to_batches


def add_batch(writer: Writer, batch: Batch) -> None:
    for part in batch.table.to_batches():
        if len(part):
            writer.add(Rows.from_arrow(part), batch.types)


def add_documents(writer: Writer, docs: Any) -> None:
    if isinstance(docs, str) and os.path.exists(docs):  # noqa: PTH110 (Path.exists raises on a long text)
        notice(f"{docs!r} is added as a document's text. To add what is at that path, pass textlode.read({docs!r}).")
    with progress("Indexing documents", len(docs) if isinstance(docs, list | tuple) else None) as advance:
        for batch in to_batches(docs):
            add_batch(writer, batch)
            advance(len(batch.table))
        writer.commit()
