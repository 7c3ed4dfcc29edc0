"""What a run of the reader has to say: the files that it skipped, and the choices that it made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from textlode.core.display import counted
from textlode.core.errors import NOT_A_DOCUMENT
from textlode.core.progress import notice
from textlode.reading.walk import File, Skipped

_NOTES_SHOWN, _REASONS_SHOWN, _PATHS_SHOWN = 20, 30, 5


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
        """A few lines for a person, with the files grouped by reason."""
        paths = defaultdict(list)
        for skipped in sorted(self.skipped, key=lambda skipped: skipped.reason == NOT_A_DOCUMENT):
            paths[skipped.reason].append(skipped.path)
        count = len(self.skipped)
        lines = [f"Skipped {counted(count, 'file')}, in whole or in part:"] if count else []
        for reason, names in list(paths.items())[:_REASONS_SHOWN]:
            lines += [f"  {reason}:", *(f"    {name}" for name in names[:_PATHS_SHOWN])]
            if len(names) > _PATHS_SHOWN:
                lines.append(f"    and {len(names) - _PATHS_SHOWN:,} more")
        if len(paths) > _REASONS_SHOWN:
            lines.append(f"  and more, for {len(paths) - _REASONS_SHOWN:,} other reasons")
        if len(self.notes) > _NOTES_SHOWN:
            lines.append(f"{len(self.notes) - _NOTES_SHOWN:,} more notes were not shown.")
        return "\n".join(lines)
