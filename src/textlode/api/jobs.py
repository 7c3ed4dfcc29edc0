"""Long work in the background, with progress and a way to stop it."""

import logging
import secrets
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from textlode.core.display import Record
from textlode.core.errors import TextlodeError
from textlode.core.progress import Advance, logger, showing_progress
from textlode.documents.export import Results

MOST_RUNNING = 8
MOST_KEPT = 24
_MOST_NOTICES = 20

_current: ContextVar["Job | None"] = ContextVar("job", default=None)


@dataclass
class Report:
    """``view`` is what to show, as plain values. ``tables`` can be saved: each is a table, or a function for one."""

    view: Record
    tables: dict[str, Results] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # by their names


class BusyError(TextlodeError):
    """Too many jobs are running."""


class _Cancelled(BaseException):
    """Unwinds a job, as Ctrl-C would."""


class Job:
    """``state`` is running, done, failed or cancelled. ``steps`` has the progress of nested steps, outermost first."""

    def __init__(self, work: Callable[[], Any], key: Hashable = None, pool: Executor | None = None) -> None:
        """A ``pool`` suits short work, to which a new thread, with its new buffers, would add a millisecond."""
        self.id, self.key, self.state = secrets.token_hex(8), key, "running"
        self.result: Any = None
        self.error: str | None = None
        self.notices: list[str] = []
        self.steps: list[dict[str, Any]] = []
        self.stopping = False
        self._ended = threading.Event()
        if pool:
            pool.submit(self._run, work)
        else:
            threading.Thread(target=self._run, args=[work], name="textlode job", daemon=True).start()

    def cancel(self) -> None:
        """Stop the work when it next reports progress. What it has not committed by then is dropped."""
        self.stopping = True

    def wait(self, seconds: float | None = None) -> "Job":
        self._ended.wait(seconds)
        return self

    def _run(self, work: Callable[[], Any]) -> None:
        _current.set(self)
        try:
            with showing_progress(self._step):
                self.result = work()
            self.state = "done"
        except _Cancelled:
            self.state = "cancelled"
        except (TextlodeError, OSError) as error:
            self.error, self.state = str(error), "failed"
        except Exception as error:
            logger.exception("A job failed.")
            self.error, self.state = f"textlode has a bug ({error!r}). Please report it.", "failed"
        finally:
            self._ended.set()

    @contextmanager
    def _step(self, description: str, total: int | None) -> Iterator[Advance]:
        step: dict[str, Any] = {"description": description, "done": 0, "total": total}

        def advance(amount: int) -> None:
            if self.stopping:
                raise _Cancelled
            step["done"] += int(amount)

        advance(0)
        self.steps = [*self.steps, step]
        try:
            yield advance
        finally:
            self.steps = self.steps[:-1]


def _keep_notice(record: logging.LogRecord) -> bool:
    """A job's notices belong to the job, not to the terminal."""
    if (job := _current.get()) is None or record.exc_info:
        return True
    job.notices = list(dict.fromkeys([*job.notices, record.getMessage()]))[:_MOST_NOTICES]
    return False


logger.addFilter(_keep_notice)


class Jobs:
    """The running jobs and the last few that have ended."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, work: Callable[[], Any], key: Hashable = None) -> Job:
        """Start ``work``, unless a job with the same ``key`` is running or done: then that job is returned."""
        with self._lock:
            for job in self._jobs.values():
                usable = job.state == "done" or (job.state == "running" and not job.stopping)
                if key is not None and job.key == key and usable:
                    self._jobs[job.id] = self._jobs.pop(job.id)
                    return job
            ended = [id for id, job in self._jobs.items() if job.state != "running"]
            if len(self._jobs) - len(ended) >= MOST_RUNNING:
                raise BusyError(f"{MOST_RUNNING} jobs are running already. Wait for one to end, or cancel one.")
            for id in ended[:-MOST_KEPT]:
                del self._jobs[id]
            job = Job(work, key)
            self._jobs[job.id] = job
            return job

    def get(self, id: str) -> Job | None:
        """A job that is asked for is kept the longer."""
        with self._lock:
            if job := self._jobs.pop(id, None):
                self._jobs[id] = job
            return job

    def close(self, seconds: float = 5) -> None:
        """Cancel every job, and give each a moment to stop."""
        jobs = list(self._jobs.values())
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait(seconds)
