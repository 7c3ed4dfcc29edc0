"""Passes documents from the readers to the index's writer."""

from typing import Any

from textlode.core.progress import progress
from textlode.index.rows import Rows
from textlode.index.writer import Writer
from textlode.reading.batches import Batch, to_batches


def add_batch(writer: Writer, batch: Batch) -> None:
    for part in batch.table.to_batches():
        if len(part):
            writer.add(Rows.from_arrow(part), batch.types)


def add_documents(writer: Writer, docs: Any) -> None:
    with progress("Indexing documents", len(docs) if isinstance(docs, list | tuple) else None) as advance:
        for batch in to_batches(docs):
            add_batch(writer, batch)
            advance(len(batch.table))
        writer.commit()
