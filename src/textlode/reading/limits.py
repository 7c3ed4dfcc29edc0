"""How much one file may ask for. Past a limit it is skipped and reported."""

from dataclasses import dataclass

from textlode.core.errors import InputError


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes.

    document_bytes: one document's file. Tables, mailboxes and archives are streamed, and have no limit.
    text_bytes: the text of one document.
    expansion: how many times its own size a file may unpack to, once past ``free_bytes``.
    members: files in one archive.
    depth: archives and attachments inside one another.
    seconds: time that a parser may spend on one document, or on one page of it.
    memory_bytes: memory of one parser process, where the system can limit it.
    """

    document_bytes: int = 1 << 30
    text_bytes: int = 100 << 20
    expansion: int = 200
    free_bytes: int = 64 << 20
    members: int = 1_000_000
    depth: int = 8
    seconds: float = 60
    memory_bytes: int = 8 << 30

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not 0 < value < (1e6 if name == "seconds" else 1 << 62):
                raise InputError(f"The limit {name!r} must be a number above 0, not {value!r}.")
