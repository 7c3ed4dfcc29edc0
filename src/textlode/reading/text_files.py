"""Text files that are not documents: rules, examples, queries and lists of words."""

import gzip
import os
import zlib
from pathlib import Path

from textlode.core.decoding import OTHER_ENCODING, decode
from textlode.core.errors import InputError, UnreadableError
from textlode.core.overwriting import check_inputs
from textlode.core.progress import notice
from textlode.reading.formats.text import unix_lines

MAX_BYTES = 1 << 30


def read_text(path: str | os.PathLike[str], head: int | None = None) -> str:
    """A file's text, or the whole lines of its first ``head`` bytes. It may be compressed with gzip."""
    check_inputs([path])
    try:
        with Path(path).expanduser().open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = stream.read(head or MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} holds more than {MAX_BYTES >> 20:,} MB. Split it into several files.")
        if len(data) == head:
            return unix_lines(decode(data)).rsplit("\n", 1)[0]
        losses: list[str] = []
        text = unix_lines(decode(data, note=losses.append))
        if losses and not head:
            notice(f"{path}: {losses[0].removesuffix(OTHER_ENCODING)}Save it as UTF-8.")
        return text
    except (OSError, EOFError, zlib.error, UnreadableError) as error:
        raise InputError(f"Cannot read {path} as text: {getattr(error, 'strerror', None) or error}.") from error


def read_word_list(path: str | os.PathLike[str]) -> list[str]:
    """An entry a line. Quotes around it, and the empty cells that a spreadsheet adds after it, are dropped."""
    lines = (line.strip().rstrip(",;\t").strip('"') for line in read_text(path).split("\n"))
    return [line for line in lines if line and not line.startswith("# ")]
