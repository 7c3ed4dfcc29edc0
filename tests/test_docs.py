"""The manual's examples run, on a copy of ``examples/``, and its links lead somewhere.

A page's blocks run in order, in one folder and one Python namespace.

- ``sh`` and ``python`` blocks are run. A plain ``textlode`` command runs in this process, and any other line in bash.
- An ``output`` block shows what the block before it printed. ``...`` stands for anything, white space does not count,
  and a decimal may be a little off, as it is on another processor.
- ``<!-- file: PATH -->`` before a block says that it shows that file or, if there is none, saves it under that name.
- ``<!-- run by: PATH::TEST -->`` before a block leaves it to that test, and ``<!-- run by: PATH -->`` to that script.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (file|run by): (\S+) -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
INSTALLING = re.compile(r"python3 -m venv |\.venv/bin/(pip|pytest) ")  # .ci/run does these
DECIMAL = r"(-?\d+\.\d+)"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def shows(expected, printed):
    def squeezed(text):
        return " ".join(re.sub("─+", " ", text).split())

    pieces = re.split(DECIMAL, squeezed(expected))
    literal = [".*?".join(re.escape(part.strip()) for part in piece.split("...")) for piece in pieces[::2]]
    found = re.fullmatch(f" ?{DECIMAL} ?".join(literal), squeezed(printed))
    return found and list(map(float, found.groups())) == pytest.approx(list(map(float, pieces[1::2])), 0.03, 0.02)


class Shell:
    """Runs a page's command lines. A server gets a free port, which later lines use in place of the usual one."""

    def __init__(self, cli, servers):
        self.cli, self.servers, self.address = cli, servers, "localhost:8765"
        self.program = [sys.executable, "-c", "from textlode.cli import main; main()"]

    def run(self, block):
        lines = filter(None, re.split(r"\n| && ", block.replace("\\\n", " ")))
        return "".join(self.run_line(line.removeprefix(".venv/bin/")) for line in lines if not INSTALLING.match(line))

    def run_line(self, line):
        words = shlex.split(line, comments=True)
        if words[:2] == ["textlode", "serve"]:
            command = [*self.program, *words[1:], "--port", "0", "--no-browser"]
            server = self.servers.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            self.servers.callback(server.kill)
            self.address = re.fullmatch(r"http://(127\.0\.0\.1:\d+)/\n", server.stdout.readline())[1]
            return ""
        if words[:1] == ["textlode"] and not {"|", ">"} & set(words):
            result = self.cli(*words[1:])
            assert result.code == 0, (line, result.err)
            return result.out
        if missing := [name for name in ("bash", "curl") if not shutil.which(name)]:
            pytest.skip(f"needs {missing[0]}")
        setup = f'textlode() {{ {shlex.join(self.program)} "$@"; }}; curl() {{ command curl -fsS "$@"; }}'
        setup += f'; python() {{ {shlex.quote(sys.executable)} "$@"; }}'
        script = f"set -o pipefail; {setup}; {line.replace('localhost:8765', self.address)}"
        done = subprocess.run(
            ["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
        )
        assert done.returncode == 0, (line, done.stderr)
        return done.stdout


@each_page
def test_examples_run(page, tmp_path, monkeypatch, cli, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    with ExitStack() as servers:
        shell = Shell(cli, servers)
        for mark, target, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
            if mark == "run by":
                path, _, test = target.partition("::")
                assert (f"def {test}(" if test else "") in (ROOT / path).read_text(encoding="utf-8")
            elif mark == "file" and Path(target).exists():
                assert Path(target).read_text(encoding="utf-8") == block
            elif mark == "file":
                Path(target).write_text(block, encoding="utf-8")
            elif language == "sh":
                printed = shell.run(block)
            elif language == "python":
                capsys.readouterr()
                exec(compile(block, page.name, "exec"), names)
                printed = capsys.readouterr().out
            elif language == "output":
                assert shows(block, printed), f"{page.name} shows\n{block}\nbut this was printed:\n{printed}"
            else:
                assert not re.search(r"^(textlode|import|from|curl|ray) ", block, re.M), (
                    f"Mark as sh or python:\n{block}"
                )


def test_shown_output_is_compared():
    assert shows("id score\n──\na 1.50 ...\nb", "id   score\n────────\na   1.51  some text\nb\n")
    assert not any(shows("a 1.50", printed) for printed in ("a 1.70", "b 1.50", "a 1.50 more"))


@each_page
def test_links_lead_somewhere(page):
    def exists(link):
        name, _, heading = link.partition("#")
        target = page.parent / name if name else page
        if not heading or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return heading in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not exists(link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []
