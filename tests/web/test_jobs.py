import threading

import pytest

from textlode.api.jobs import MOST_KEPT, MOST_RUNNING, BusyError, Job, Jobs
from textlode.core.errors import InputError
from textlode.core.progress import notice, progress


def test_a_job_reports_progress_and_stops_when_cancelled():
    started, resume = threading.Event(), threading.Event()

    def work():
        with progress("Counting", 10) as advance:
            advance(3)
            started.set()
            resume.wait(60)
            advance(1)
        return "finished"

    job = Job(work)
    started.wait(60)
    assert job.steps == [{"description": "Counting", "done": 3, "total": 10}]
    job.cancel()
    resume.set()
    assert (job.wait().state, job.result) == ("cancelled", None)


def test_errors_and_notices_stay_with_the_job(caplog):
    def work():
        notice("Mind this.")
        raise InputError("Do that.")

    job = Job(work).wait()
    assert (job.state, job.error, job.notices, caplog.messages) == ("failed", "Do that.", ["Mind this."], [])


def test_jobs_are_shared_limited_and_forgotten():
    jobs, release = Jobs(), threading.Event()
    running = [jobs.start(lambda: release.wait(60), key) for key in range(MOST_RUNNING)]
    assert jobs.start(list, 0) is running[0]
    with pytest.raises(BusyError):
        jobs.start(list)
    release.set()
    jobs.close()
    for _ in range(MOST_KEPT + 1):
        last = jobs.start(list).wait()
    assert jobs.get(running[0].id) is None and jobs.get(last.id) is last
