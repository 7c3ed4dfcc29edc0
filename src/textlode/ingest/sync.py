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


def sync(writing: Writing, documents: Documents | None, options: SyncOptions, on_cluster: bool) -> SyncResult:
    """``Index.sync``."""
    documents = checked(documents)
    run = committed_run(writing, documents, options, on_cluster)
    left_out = clashes(options)
    documents.conclude(run.has_documents() or bool(left_out) or not documents.sources)
    if left_out:
        raise InputError(next(iter(left_out.values())))
    if failures := list(run.plan.failures.values()):
        more = f" So it is with {len(failures) - 1:,} more." if failures[1:] else ""
        raise InputError(f"{failures[0]}{more} Any other sources were brought up to date.")
    return run.result


def checked(documents: Documents | None) -> Documents:
    """Documents without sources stand for all that the index has."""
    if documents is None:
        return Documents([], ReadOptions())
    if not isinstance(documents, Documents):
        raise InputError("sync and watch take the result of textlode.read. For other documents, use add.")
    return documents


def committed_run(writing: Writing, documents: Documents, options: SyncOptions, on_cluster: bool) -> Run:
    """A run that has ended. It starts again whenever a table proves not to fit."""
    kind = Run
    if on_cluster:
        from textlode.ingest.cluster_sync import ClusterRun

        kind = ClusterRun
    while True:
        try:
            with writing() as writer:
                writer.set_types(options.types)
                writer.hooks.append(ThreadKeeper(writer))
                carrier, run = ValueCarrier(writer, options.protected), kind(writer, documents, options)
                carrier.has_moved = OtherSources(run.ledger, run.plan.files, set(run.plan.listing.sources)).holds
                run.run()
            break
        except Refused as refusal:
            options.refused.update(refusal.reasons)
    carrier.report()
    run.result.orphaned = carrier.orphaned
    run.result.notes = [*documents.report.notes, *run.writer.changes.notes]
    return run


def clashes(options: SyncOptions) -> dict[str, str]:
    """A message for each table that was left out because another has its ids."""
    return {
        source: f"{source or 'Standard input'} was left out: {reason}. The other files were indexed. To keep both, use "
        "--prefix-ids (prefix_ids=True in read). To overwrite the older documents, use --replace (replace=True)."
        for source, reason in options.refused.items()
        if is_clash(reason)
    }
