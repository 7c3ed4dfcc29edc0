"""Keeps an index current: finds the files that change, waits until they are whole, and syncs just those.

Events are only hints: what they name is listed, and compared with what was last seen. A scan of everything, paced by
its own cost, finds what they miss, so overflows, limits and network shares need no code of their own.
"""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice

from textlode.core.errors import InputError, LockedError, TextlodeError, check_number
from textlode.core.progress import notice
from textlode.documents.boilerplate import FEWEST_PAGES
from textlode.ingest import settling
from textlode.ingest.carrying import WouldOrphan
from textlode.ingest.file_events import FileEvents
from textlode.ingest.ledger import as_prefix, parsed
from textlode.ingest.sync import clashes
from textlode.ingest.sync_run import Run, SyncOptions, SyncResult
from textlode.ingest.watched_files import Seen, WatchedFiles
from textlode.reading.formats.detection import format_by_name
from textlode.reading.reader import Documents
from textlode.reading.walk import printable, upwards

TICK_SECONDS = 0.5
_BURST = 200  # paths at once, after which the system may have dropped some
_LEAST_PAUSE = 1.0  # seconds between scans
_BUSY_PAUSES, _IDLE_PAUSES = 10, 500  # in units of the time that a scan takes
_AWAY_SECONDS = 2.0  # A named file is missing for a moment whenever some editors save it.
_YOUNG_SECONDS = 30.0
_LONGEST_RETRY = 60.0


class ScanTimes:
    """When to look at every file: often while that finds what no event told of, and otherwise seldom."""

    def __init__(self, poll: float | None) -> None:
        self._longest = poll or float("inf")
        self._ended = self._shortest = self._pause = 0.0

    def is_due(self, now: float) -> bool:
        return now >= self._ended + min(self._pause, self._longest)

    def hurry(self) -> None:
        self._pause = self._shortest

    def scan(self, files: WatchedFiles, has_events: bool) -> dict[str, Seen | None]:
        started, used = time.monotonic(), time.thread_time()
        changed = files.look()
        self._ended, used = time.monotonic(), time.thread_time() - used
        self._shortest = max(_LEAST_PAUSE, _BUSY_PAUSES * (self._ended - started))
        is_idle = has_events and not changed
        self._pause = max(self._shortest, _IDLE_PAUSES * used if is_idle else 0)
        return changed


class Watcher:
    """``sync`` makes one committed run, and ``embed`` brings the vectors up to date after it."""

    def __init__(
        self,
        sync: Callable[[Documents, SyncOptions], Run],
        embed: Callable[[], None],
        documents: Documents,
        options: SyncOptions,
        poll: float | None,
        stop: threading.Event | None,
    ) -> None:
        if poll is not None:
            check_number("poll", poll)
        if any(file.is_stream for file in documents.listing.files):
            raise InputError("Standard input and pipes cannot be watched. Name files or folders.")
        self._sync, self._embed, self._documents, self._stop = sync, embed, documents, stop or threading.Event()
        self._options = replace(options, is_watching=True)
        self._scans, self._waiting = ScanTimes(poll), settling.Settling()
        self._born: dict[str, float] = {}  # when each file that was new lately last changed
        self._unmounted: dict[str, set[str]] = {}  # for a folder, the missing files whose documents were kept
        self._refused: set[str] = set()  # tables that may fit once another has changed
        self._problems: dict[str, str] = {}  # by file or folder, or by the step that failed
        self._told: list[str] = []
        self._retry_at = self._retry_seconds = 0.0

    def results(self) -> Generator[SyncResult, None, None]:
        """That of a sync of everything, and then one whenever the index or the problems have changed."""
        if not (first := self._start()):
            return
        with closing(FileEvents()) as self._events:
            self._look(set())  # for what changed during that sync
            self._problems.pop("lock", None)
            yield self._with_problems(first)
            for result in self._follow():
                yield self._with_problems(result)

    def _start(self) -> SyncResult | None:
        while not self._stop.is_set():
            try:
                run = self._sync(self._documents, self._options)
            except LockedError:
                if "lock" not in self._problems:
                    notice(self._problems.setdefault("lock", "Waiting for another writer of the index to finish."))
                continue
            plan, known = run.plan, run.ledger.sources
            if not (sources := [source for source in (*plan.listing.sources, *plan.missing) if source in known]):
                raise InputError(next(iter(plan.failures.values()), "The index has no files to watch. Name some."))
            wildcards = {source for source in sources if known[source].is_wildcard}
            self._files = WatchedFiles({source: plan.patterns(source) for source in sources}, wildcards, plan.listing)
            self._problems |= {path: why for path, why in plan.failures.items() if path not in plan.missing}
            self._conclude(run)
            self._options = replace(self._options, types={}, reread=False, reset_options=False)
            self._update_vectors()
            return run.result
        return None

    def _follow(self) -> Iterator[SyncResult]:
        while not self._stop.is_set():
            wait = max(self._waiting.next_due(), self._retry_at) - time.monotonic()
            self._look(self._events.take(min(max(wait, 0), TICK_SECONDS)))
            if self._waiting and time.monotonic() >= self._retry_at and not self._stop.is_set():
                yield from self._catch_up()
            if self._current_problems() != self._told:
                yield SyncResult()

    def _look(self, hints: set[str]) -> None:
        if len(hints) >= _BURST:
            self._scans.hurry()
        if self._events.renew(self._files.to_watch) or self._scans.is_due(time.monotonic()):
            self._note(self._scans.scan(self._files, has_events=not self._events.failure))
        elif hints:  # The system may name a file by way of a link to its folder.
            real = {folder: os.path.realpath(folder) for folder in set(map(os.path.dirname, hints))}
            others = {os.path.join(real[folder], name) for folder, name in map(os.path.split, hints)}  # noqa: PTH118
            self._note(self._files.look(hints | others))

    def _note(self, changed: dict[str, Seen | None]) -> None:
        now = time.monotonic()
        self._waiting.changed(changed, now)
        self._born = {path: when for path, when in self._born.items() if now - when < _YOUNG_SECONDS}
        self._born |= {path: now for path, old in changed.items() if not old or path in self._born}

    def _catch_up(self) -> Iterator[SyncResult]:
        """Sync the files that have come to rest. After an error they wait, and are tried again."""
        if not (due := self._waiting.due(now := time.monotonic())):
            return
        self._note(self._files.look(due))
        due &= self._waiting.due(now)
        self._waiting.done(due - (ready := self._files.reachable(due)), now)
        # A new file that was renamed over an old one is its next version, and must not pass for a document that moved.
        seen = self._files.seen
        temporary = {path for path in ready if path not in seen and (path in self._born or settling.is_side_file(path))}
        has_saved = any(path in seen and path not in self._born for path in ready)
        for paths in [temporary, ready - temporary] if temporary and has_saved else [ready]:
            try:
                result = self._sync_files(paths)
            except LockedError:
                return
            except (TextlodeError, OSError) as error:
                self._problems["sync"] = f"The index could not be brought up to date, and will be when it can. {error}"
                self._retry_seconds = min(2 * self._retry_seconds or 1, _LONGEST_RETRY)
                self._retry_at = time.monotonic() + self._retry_seconds
                return
            self._problems.pop("sync", None)
            self._retry_seconds = 0
            if result:
                yield result

    def _sync_files(self, due: set[str]) -> SyncResult | None:
        """Held files go along, since what they have lost may be in the others. Returns None if nothing happened."""
        held = self._waiting.held
        paths = self._files.reachable(due | held | self._dependants(due)) if due else set()
        protected = {printable(path): path for path in paths - (due & held)}
        while paths & due:
            listing = self._files.listing(paths)
            documents = Documents(listing.sources, self._documents.options, self._documents.given_options, listing)
            try:
                run = self._sync(documents, replace(self._options, refused={}, protected=frozenset(protected)))
            except WouldOrphan as loss:
                at_stake = {protected.pop(name) for name in loss.sources}
                self._waiting.hold(at_stake, time.monotonic())
                paths -= at_stake
                continue
            self._conclude(run)
            skipped = run.documents.report.by_file
            unread = {file.path for file in listing.files if any(each.retry for each in skipped.get(file.name, ()))}
            self._waiting.done(paths, time.monotonic(), unread - self._refused)
            if (result := run.result).read:
                self._update_vectors()
            return result if result.read or result.gone or result.skipped else None
        return None

    def _dependants(self, due: set[str]) -> set[str]:
        """The files that have not changed, but of which a sync of everything would now make something else."""
        found, seen = set(self._refused), self._files.seen
        for folder, kept in self._unmounted.items():
            if any(path.startswith(as_prefix(folder)) for path in due):
                found |= kept
        if new_pages := [path for path in due if path in self._born and _is_page(path)]:  # Few pages are no site yet.
            pages = [path for path in seen if path not in due and _is_page(path)]
            for folder in {as_prefix(each) for path in new_pages for each in upwards(path)}:
                own = list(islice((path for path in pages if path.startswith(folder)), FEWEST_PAGES))
                found.update(own if len(own) < FEWEST_PAGES else ())
        return found

    def _conclude(self, run: Run) -> None:
        """Take note of what a run has left undone."""
        listing = run.plan.listing
        self._ledger = parsed(run.writer.committed)  # held, so that the next run does not wait for it
        if summary := run.documents.report.summary():
            notice(summary)
        for path in [path for path in self._refused if listing.only is None or printable(path) in listing.only]:
            self._refused.remove(path)
            self._problems.pop(printable(path), None)
        self._refused.update(file.path for file in listing.files if file.name in run.options.refused)
        self._problems |= clashes(run.options)
        for folder in [folder for folder, kept in self._unmounted.items() if kept <= (listing.only or set())]:
            del self._unmounted[folder], self._problems[folder]
        for folder, (cause, kept) in run.plan.unmounted.items():
            self._unmounted.setdefault(folder, set()).update(kept)
            self._problems[folder] = f"{cause}. The documents are kept. To drop them, use --allow-empty (allow_empty)."

    def _update_vectors(self) -> None:
        try:
            self._embed()
            self._problems.pop("embed", None)
        except (TextlodeError, OSError) as error:
            self._problems["embed"] = f"New documents have no vectors yet. {error}"

    def _current_problems(self) -> list[str]:
        long_ago = time.monotonic() - _AWAY_SECONDS
        away = [printable(source) for source, since in self._files.away.items() if since < long_ago]
        problems = [f"{name} is missing or cannot be read. Its documents are kept until it is back." for name in away]
        if failure := self._events.failure:
            problems.append(f"The system will not report all changes ({failure}), so some will be found later.")
        return [*problems, *self._problems.values()]

    def _with_problems(self, result: SyncResult) -> SyncResult:
        result.problems = self._current_problems()
        for problem in result.problems:
            if problem not in self._told:
                notice(problem)
        self._told = list(result.problems)
        return result


def _is_page(path: str) -> bool:
    return format_by_name(path) == "html"
