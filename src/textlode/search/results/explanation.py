"""Why a document has its score."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from textlode.core.display import Section, Shown


@dataclass
class Explanation(Shown):
    """A document's score, and the ``parts`` that add up to it: one for each clause of the query."""

    id: str
    matches: bool
    score: float
    parts: list[dict[str, Any]] = field(default_factory=list)

    def __str__(self) -> str:
        def line(part: dict[str, Any]) -> str:
            details = ", ".join(
                f"{name} {value:.4g}" for name, value in part.items() if name not in ("clause", "score")
            )
            return f"{part['score']:10.4f}  {part['clause']}  ({details})"

        return "\n".join([self._verdict(), *map(line, self.parts)])

    def sections(self) -> Iterator[Section]:
        yield self._verdict(), self.parts

    def _verdict(self) -> str:
        return f"{self.id} scores {self.score:.4f}" if self.matches else f"{self.id} does not match"
