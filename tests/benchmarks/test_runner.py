"""The benchmarks' runner, and the chart that is drawn from their page."""

from importlib import import_module
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"
PAGE = (FOLDER.parent / "docs" / "benchmarks.md").read_text(encoding="utf-8")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return import_module


def test_the_chart_shows_the_summary_table(script):
    chart = script("chart")
    drawn = chart.draw(chart.summary(PAGE))
    assert chart.CHART.read_text(encoding="utf-8") == drawn, "run python benchmarks/chart.py"


def test_the_page_has_a_command_for_every_script_and_no_other(script):
    commands = script("run").find_commands(PAGE, FOLDER)
    assert [command.script for command in commands if not command.section] == []
    assert [command.script for command in commands if not (FOLDER / f"{command.script}.py").exists()] == []


def test_each_outcome_is_reported(script, tmp_path, capfd):
    scripts = {"echo": "import sys; print(sys.argv[2:])", "peer": "import no_such_peer", "unnamed": "1 / 0"}
    for name, code in scripts.items():
        (tmp_path / f"{name}.py").write_text(code)
    page = """## An area
python benchmarks/echo.py DATA --methods "" [--times DATA/absent]
python benchmarks/echo.py DATA/absent
python benchmarks/peer.py DATA
"""
    runner = script("run")
    commands = runner.find_commands(page, tmp_path)
    assert [command.section for command in commands] == ["an-area", "an-area", "an-area", ""]
    assert [runner.run(command, tmp_path, {"DATA": tmp_path}) for command in commands] == [
        f"ran without {tmp_path / 'absent'}",
        f"skipped: there is no {tmp_path / 'absent'}",
        "skipped: No module named 'no_such_peer'",
        "failed: ZeroDivisionError: division by zero",
    ]
    assert capfd.readouterr().out.strip() == "['--methods', '']"
