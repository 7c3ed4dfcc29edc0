"""The optional programs. They are given bytes and fixed arguments, never a name or a text from a document."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import FileReading

TESSERACT, GHOSTSCRIPT = "Tesseract", "Ghostscript"
_COMMANDS = {TESSERACT: "tesseract", GHOSTSCRIPT: "gs"}
# The file, and where its installer puts it without adding that to PATH.
_ON_WINDOWS = {TESSERACT: ("tesseract.exe", "Tesseract-OCR"), GHOSTSCRIPT: ("gswin64c.exe", "gs/gs*/bin")}
_INSTALL = {
    TESSERACT: "apt install tesseract-ocr, or brew install tesseract",
    GHOSTSCRIPT: "apt install ghostscript, or brew install ghostscript",
}


def find_program(program: str) -> str | None:
    if sys.platform != "win32":
        return shutil.which(_COMMANDS[program])
    # There ``which`` would look first in the current folder, which may be the one being read.
    name, usual = _ON_WINDOWS[program]
    installed = sorted(Path(os.environ.get("PROGRAMFILES", "C:/Program Files")).glob(usual), reverse=True)
    places = (folder / name for folder in [*map(Path, os.get_exec_path()), *installed])
    return next((str(path) for path in places if path.is_absolute() and path.is_file()), None)


def missing(program: str, need: str) -> UnreadableError:
    how = "run its Windows installer" if sys.platform == "win32" else _INSTALL[program]
    return UnreadableError(f"{need} needs {program}, which is not installed ({how})", retry=True)


def run_program(
    program: str, need: str, arguments: Sequence[str], data: bytes, reading: FileReading, **environment: str
) -> bytes:
    """What a program prints for this input. It is stopped a little before the parser process itself would be."""
    if (command := find_program(program)) is None:
        raise missing(program, need)
    reading.alive()
    try:
        done = subprocess.run(
            [command, *arguments],
            input=data,
            capture_output=True,
            timeout=0.9 * reading.limits.seconds,
            cwd=reading.scratch,
            env=os.environ | environment,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError(f"{program} did not finish in {reading.limits.seconds:g} seconds") from None
    reading.alive()
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit code {done.returncode}"]
        raise UnreadableError(f"{program} failed: {lines[0][:120]}", retry=b"tessdata" in done.stderr)
    return done.stdout
