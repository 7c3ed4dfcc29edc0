"""How much one file may ask for. Past a limit it is skipped and reported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes.

    document_bytes: one document's file, or one row. Tables, mailboxes and archives are streamed, and have no limit.
    expansion: how many times its own size a file may unpack to, once past ``free_bytes``.
    members: files in one archive.
    depth: archives and attachments inside one another.
    seconds: time that a parser may spend on one document, or on one page of it.
    memory_bytes: memory of one parser process, where the system can limit it.
    """

    document_bytes: int = 1 << 30
    expansion: int = 200
    free_bytes: int = 64 << 20
    members: int = 1_000_000
    depth: int = 8
    seconds: float = 60
    memory_bytes: int = 8 << 30
