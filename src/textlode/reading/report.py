"""What a run of the reader has to say: the files that it skipped, and the choices that it made."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from textlode.core.display import Record, counted
from textlode.core.errors import NOT_A_DOCUMENT
from textlode.core.progress import notice
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import file_type
from textlode.reading.walk import File, Skipped

_NOTES_SHOWN, _GROUPS_SHOWN, _PATHS_SHOWN = 20, 30, 5


@dataclass
class Report:
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    by_file: dict[str, list[Skipped]] = field(default_factory=dict)

    def skip(self, file: File, name: str, reason: str, retry: bool = False) -> None:
        self.skipped.append(Skipped("standard input" if file.is_stream else name, reason, retry))
        self.by_file.setdefault(file.name, []).append(self.skipped[-1])

    def note(self, message: str) -> None:
        self.notes.append(message)
        if len(self.notes) <= _NOTES_SHOWN:
            notice(message)

    def extend(self, by_file: Mapping[str, list[Skipped]], notes: Iterable[str]) -> None:
        """Take in what was reported elsewhere."""
        for name, skipped in by_file.items():
            self.skipped += skipped
            self.by_file.setdefault(name, []).extend(skipped)
        for message in notes:
            self.note(message)

    def summary(self) -> str:
        """A few lines for a person, with the files grouped by format and reason."""
        groups = grouped(self.skipped)
        count = sum(group["files"] for group in groups)
        lines = [f"Skipped {counted(count, 'file')}, in whole or in part:"] if count else []
        for group in groups[:_GROUPS_SHOWN]:
            lines.append(f"  {group['format']} ({group['files']:,}): {group['reason']}")
            lines += [f"    {name}" for name in group["paths"][:_PATHS_SHOWN]]
            if group["files"] > _PATHS_SHOWN:
                lines.append(f"    and {group['files'] - _PATHS_SHOWN:,} more")
        if len(groups) > _GROUPS_SHOWN:
            lines.append(f"  and more, for {len(groups) - _GROUPS_SHOWN:,} other formats or reasons")
        if len(self.notes) > _NOTES_SHOWN:
            lines.append(f"{len(self.notes) - _NOTES_SHOWN:,} more notes were not shown.")
        return "\n".join(lines)


def grouped(skipped: Iterable[Skipped]) -> list[Record]:
    """The ``format``, ``reason``, number of ``files`` and ``paths`` of each group. Non-documents come last."""
    paths: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for each in skipped:
        paths[format_of(each.path), each.reason][each.path] = None
    keys = sorted(paths, key=lambda key: (key[1] == NOT_A_DOCUMENT, key[0], -len(paths[key])))
    return [{"format": key[0], "reason": key[1], "files": len(paths[key]), "paths": list(paths[key])} for key in keys]


def format_of(path: str) -> str:
    """The extension of a file, member or attachment. A sheet or a message, as in ``a.mbox#id``, has its file's."""
    name = os.path.basename(path)  # noqa: PTH119
    holder = name.partition("#")[0]
    return file_type(holder if format_by_name(holder) else name) or "other"
