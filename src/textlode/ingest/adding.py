"""Passes documents from the readers to the index's writer."""

import os
from collections.abc import Mapping
from typing import Any

from textlode.core.progress import notice, progress
from textlode.documents.batches import to_batches
from textlode.index.writer import Changes, Writer, Writing
from textlode.ingest import kept_report
from textlode.ingest.carrying import ValueCarrier
from textlode.ingest.conversations import ThreadKeeper
from textlode.ingest.record_passages import RecordPassages
from textlode.reading.reader import Documents
from textlode.reading.report import Report


def add_documents(writing: Writing, docs: Any, types: Mapping[str, str], replace: bool, on_cluster: bool) -> Changes:
    if isinstance(docs, str) and os.path.exists(docs):  # noqa: PTH110 (Path.exists raises on a long text)
        notice(f"{docs!r} is added as a document's text. To add what is at that path, pass textlode.read({docs!r}).")
    total = len(docs) if isinstance(docs, list | tuple) else None
    with progress("Indexing documents", total) as advance, writing() as writer:
        writer.take_over = replace
        writer.set_types(types)
        writer.hooks.append(ThreadKeeper(writer))
        carrier = ValueCarrier(writer)
        if on_cluster and isinstance(docs, Documents):
            _add_on_cluster(writer, docs)
        else:
            for batch in to_batches(docs):
                writer.add_batch(batch)
                advance(len(batch.table))
        if isinstance(docs, RecordPassages):
            docs.drop_outdated(writer)
        if isinstance(docs, Documents):
            kept_report.update(writer, docs.listing, docs.report.by_file)
    carrier.report()
    return writer.changes


def _add_on_cluster(writer: Writer, documents: Documents) -> None:
    from textlode.distributed.building import Build
    from textlode.distributed.writer import ClusterWriter

    assert isinstance(writer, ClusterWriter)
    build = Build(writer, documents.options, documents.listing.files)
    found = build.settle()
    later = found.later
    writer.check_sources(found.ids.take(later), found.sources.take(later - 1), found.sources.take(later))
    documents.report = Report(list(documents.listing.skipped))
    documents.report.extend(*build.report())
    build.finish()
    documents.conclude(bool(build.counts))
