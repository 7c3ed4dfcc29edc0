"""Puts together what the spans of one table have reported, as one reader would have said it."""

import re
from collections.abc import Sequence
from itertools import accumulate

from textlode.distributed.cluster import Cluster
from textlode.distributed.staging import Staged
from textlode.reading.tables.json_rows import describe_bad_lines
from textlode.reading.tables.ranges import TableRange
from textlode.reading.walk import File, Skipped

LINE = re.compile(r"(?:^|(?<= on ))line (\d+(?:,\d{3})*)")


def messages(cluster: Cluster, file: File, shares: Sequence[Staged]) -> tuple[dict[str, list[Skipped]], list[str]]:
    """What was skipped, by file, and the notes. ``shares`` is one share, or the spans of ``file``."""
    if len(shares) == 1:
        return shares[0].skipped, shares[0].notes
    spans = [share.span for share in shares if share.span]
    skipped = [share.skipped.get(file.name, []) for share in shares]
    last = max((n for n, share in enumerate(shares) if skipped[n] or any(map(LINE.search, share.notes))), default=0)
    offsets = list(accumulate(cluster.map(_count_lines, spans[:last], file.path), initial=0))
    offsets += [0] * (len(shares) - len(offsets))
    notes = [_shifted(note, offset) for share, offset in zip(shares, offsets, strict=True) for note in share.notes]
    entries = [
        entry._replace(reason=_shifted(entry.reason, offset))
        for own, offset in zip(skipped, offsets, strict=True)
        for entry in own
    ]
    merged = [entry for entry in entries if not entry.is_partial][:1]
    if partial := [entry for entry in entries if entry.is_partial]:
        first = LINE.match(partial[0].reason)
        assert first
        reason = describe_bad_lines(_number(first), sum(span.bad_lines for span in spans))
        merged.append(partial[0]._replace(reason=reason))
    return {file.name: merged} if merged else {}, notes


def _count_lines(span: TableRange, path: str) -> int:
    return span.read(path).count(b"\n")


def _number(line: re.Match[str]) -> int:
    return int(line[1].replace(",", ""))


def _shifted(message: str, lines: int) -> str:
    return LINE.sub(lambda line: f"line {_number(line) + lines:,}", message)
