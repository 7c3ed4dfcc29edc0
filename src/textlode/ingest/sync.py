"""Keeps an index up to date with files: reads the new and changed ones, and drops those that are gone."""

from textlode.core.errors import InputError
from textlode.index.writer import Writing
from textlode.ingest.admission import Refused, is_clash
from textlode.ingest.carrying import ValueCarrier
from textlode.ingest.conversations import ThreadKeeper
from textlode.ingest.moved_sources import OtherSources
from textlode.ingest.sync_run import Run, SyncOptions, SyncResult
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents


def sync(
    writing: Writing,
    documents: Documents | None,
    options: SyncOptions,
    kind: type[Run],
) -> SyncResult:
    """``Index.sync``, with a run of this kind."""
    documents = Documents([], ReadOptions()) if documents is None else documents
    if not isinstance(documents, Documents):
        raise InputError("sync takes the result of textlode.read. For other documents, use add.")
    while True:
        try:
            with writing() as writer:
                writer.set_types(options.types)
                writer.hooks.append(ThreadKeeper(writer))
                carrier, run = ValueCarrier(writer), kind(writer, documents, options)
                carrier.has_moved = OtherSources(run.ledger, run.plan.files, set(run.plan.listing.sources)).holds
                run.run()
            break
        except Refused as refusal:
            options.refused.update(refusal.reasons)
    carrier.report()
    run.result.orphaned = carrier.orphaned
    clashes = [(source, reason) for source, reason in options.refused.items() if is_clash(reason)]
    documents.conclude(run.has_documents() or bool(clashes) or not documents.sources)
    if clashes:
        raise InputError(
            f"{clashes[0][0] or 'Standard input'} was left out: {clashes[0][1]}. The other files were indexed. To keep "
            "both, use --prefix-ids (prefix_ids=True in read). To overwrite the older documents, use --replace "
            "(replace=True)."
        )
    if failures := run.plan.failures:
        more = f" So it is with {len(failures) - 1:,} more." if failures[1:] else ""
        raise InputError(f"{failures[0]}{more} Any other sources were brought up to date.")
    return run.result
