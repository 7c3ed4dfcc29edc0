"""Writes src/textlode/kernels/signatures.txt: python scripts/list_signatures.py [--check]

Run it after the tests that call a new or changed kernel. It adds the signatures that are in the kernels' cache. When a
kernel gains one, it loses those that no longer compile. With --check it writes nothing, and fails if one is not listed.
"""

import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from numba.extending import is_jitted

import textlode
from textlode.kernels import signatures
from textlode.kernels.cache import KernelCache

HEADER = "# Written by scripts/list_signatures.py. Under a command, the kernels that take longest come first."
ARTICLES = Path(__file__).parents[1] / "examples" / "articles.jsonl"
COMMANDS = {"index": [str(ARTICLES)], "search": ["water", "garden"]}
RUN = """
import sys
from list_signatures import loaded
from textlode.cli import main
try:
    main(sys.argv[2:])
finally:
    open(sys.argv[1], "w").write("\\n".join(loaded()))
"""


def imported_kernels():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("textlode.")]
    values = (value for module in modules for value in vars(module).values())
    return {value for value in values if is_jitted(value) and isinstance(value._cache, KernelCache)}


def all_kernels():
    for module in pkgutil.walk_packages(textlode.__path__, "textlode."):
        if "@kernel" in Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8"):
            import_module(module.name)
    return imported_kernels()


def loaded():
    """The lines of the kernels that this process has called, those with the most code first."""
    called = [(kernel, signature) for kernel in imported_kernels() for signature in kernel.signatures]
    called.sort(key=lambda call: -len(call[0]._cache.find(call[1])))
    return [signatures.line_of(*call) for call in called]


def needed_by_commands():
    groups, seen = {}, set()
    with tempfile.TemporaryDirectory() as scratch:
        found, index = Path(scratch, "found"), Path(scratch, "index")
        for name, arguments in COMMANDS.items():
            program = f"import os, sys; os.environ['TEXTLODE_THREADS'] = '1'; sys.path += {sys.path[:1]}{RUN}"
            subprocess.run(
                [sys.executable, "-c", program, found, name, index, *arguments], check=True, stdout=subprocess.DEVNULL
            )
            groups[name] = [line for line in found.read_text().splitlines() if line not in seen]
            seen.update(groups[name])
    return groups


def fits(line):
    kernel, signature = signatures.parse(line)
    return len(signature) == kernel.py_func.__code__.co_argcount


def compiles(line):
    try:
        kernel, signature = signatures.parse(line)
        type(kernel).compile(kernel, signature)
    except Exception:
        return False
    return True


def current_lines(listed):
    lines = set()
    for kernel in all_kernels():
        name = signatures.line_of(kernel, ()).removesuffix(")")
        own = {signatures.line_of(kernel, signature) for signature in kernel._cache.signatures()}
        earlier = {line for line in listed if line.startswith(name) and fits(line)}
        own |= earlier if own <= earlier else set(filter(compiles, earlier - own))
        if not own:
            print(f"{name}) has never been called. Run a test that calls it, and then this script.", file=sys.stderr)
        lines |= own
    return lines


if __name__ == "__main__":
    listed = {line for lines in signatures.groups().values() for line in lines}
    if "--check" in sys.argv:
        missed = sorted(current_lines(listed) - listed)
        sys.exit(
            "\n".join(["textlode compile misses these. Run scripts/list_signatures.py.", *missed]) if missed else 0
        )
    groups = needed_by_commands()
    groups[signatures.OTHERS] = sorted(current_lines(listed).difference(*groups.values()))
    sections = ["\n".join([f"[{name}]", *lines]) for name, lines in groups.items()]
    signatures.PATH.write_text("\n\n".join([HEADER, *sections]) + "\n", "utf-8")
