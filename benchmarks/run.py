"""Rerun the benchmarks: every command in docs/benchmarks.md, in turn. That page says what DATA and CORPUS hold."""

import argparse
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from harness import PAGE, SUMMARY_ROWS, print_table

FOLDER = Path(__file__).parent
NOT_BENCHMARKS = {"chart", "contest", "harness", "make_scale_corpus", "reading_peers", "run", "tantivy_peer"}
NOT_BENCHMARKS |= set(SUMMARY_ROWS.values())
COMMAND = re.compile(r"^python benchmarks/(\w+)\.py(.*?)(?: \[(.*)\])?$", re.MULTILINE)
MISSING = re.compile(r"(?:ModuleNotFoundError|FileNotFoundError): (.*)")


class Command(NamedTuple):
    script: str
    arguments: str
    optional: str = ""  # arguments to leave out when they name a missing file
    section: str = ""  # of the page

    def __str__(self):
        return f"{self.script}.py {self.arguments}"


def find_commands(page, folder):
    """The page's commands, and then any script that it does not name, which is given DATA alone."""
    commands = []
    for section in re.split(r"^## ", page, flags=re.MULTILINE):
        area = section.partition("\n")[0].lower().replace(" ", "-")
        commands += [
            Command(script, arguments.strip(), optional, area)
            for script, arguments, optional in COMMAND.findall(section)
            if script not in NOT_BENCHMARKS
        ]
    unnamed = {path.stem for path in folder.glob("*.py")} - NOT_BENCHMARKS - {command.script for command in commands}
    return commands + [Command(script, "DATA") for script in sorted(unnamed)]


def expand(arguments, places):
    """The arguments with real paths for DATA and CORPUS, and those of the paths that do not exist."""
    words, missing = [], []
    for word in shlex.split(arguments):
        place, _, rest = word.partition("/")
        words.append(str(places[place] / rest) if place in places else word)
        if place in places and not Path(words[-1].removesuffix("*")).exists():  # Java expands a final * itself
            missing.append(words[-1])
    return words, missing


def run(command, folder, places):
    """Run one command, and say how it went."""
    words, missing = expand(command.arguments, places)
    if missing:
        return f"skipped: there is no {missing[0]}"
    extra, lacking = expand(command.optional, places)
    line = [sys.executable, folder / f"{command.script}.py", *words, *([] if lacking else extra)]
    done = subprocess.run(line, stderr=subprocess.PIPE, text=True, errors="replace", check=False)
    if not done.returncode:
        return f"ran without {lacking[0]}" if lacking else "ran"
    last = done.stderr.strip().rpartition("\n")[2]
    if cause := MISSING.match(last):
        return f"skipped: {cause[1]}"
    print(done.stderr, file=sys.stderr)
    return f"failed: {last or f'exit status {done.returncode}'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of public data sets")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="the folder of the large corpus")
    parser.add_argument("--only", default="", help="sections of the page or scripts, with commas between")
    parser.add_argument("--list", action="store_true", help="show the commands, and run none")
    options = parser.parse_args()
    commands = find_commands(PAGE.read_text(encoding="utf-8"), FOLDER)
    if options.only:
        wanted = set(options.only.split(","))
        known = {name for command in commands for name in (command.script, command.section)}
        if wanted - known:
            parser.error(f"--only takes {', '.join(sorted(known))}")
        commands = [command for command in commands if wanted & {command.script, command.section}]
    if options.list:
        print_table(["command", "in"], [[command, command.section] for command in commands])
        return
    rows = []
    for command in commands:
        print(f"\n## {command}\n", flush=True)
        start = time.perf_counter()
        outcome = run(command, FOLDER, {"DATA": options.data, "CORPUS": options.corpus})
        rows.append([command, time.perf_counter() - start, outcome])
    print()
    print_table(["command", "seconds", "outcome"], rows)
    sys.exit(any(outcome.startswith("failed") for *_, outcome in rows))


if __name__ == "__main__":
    main()
