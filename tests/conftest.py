import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from textlode.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets: TEXTLODE_DATA, or shared/data beside the checkout."""
    folder = Path(os.environ.get("TEXTLODE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set TEXTLODE_DATA to their folder")
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process. The result has code, out, err and rows(), which parses --json output."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(
            code=stop.value.code, out=out, err=err, rows=lambda: [json.loads(line) for line in out.splitlines()]
        )

    return run


def pytest_sessionfinish(session):
    """CI installs everything, so there a skipped test is a failure."""
    if os.environ.get("CI") and session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
