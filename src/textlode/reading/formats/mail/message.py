"""Makes one document of a message's fields, bodies and attachments, whichever format they came in."""

import re
from collections.abc import Iterator
from contextlib import suppress

import xxhash

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.reading.formats import read_item
from textlode.reading.formats.attached import table_text, visible_texts
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import DOCUMENT, NO_TEXT, SKIPPED, TABLE, Item, Piece, Pieces, Table
from textlode.reading.formats.mail.headers import addresses_of, domain_of, message_ids

_WORD = re.compile(r"\w+")
_MOST_COMPARED = 8  # alternatives
_PICTURES_KEPT = 256
_pictures: dict[int, list[Piece]] = {}  # what OCR made of them: a logo comes again in every message of its sender
_FULLER = 1.5  # times the words of an alternative that only points to it, as in "view this message in a browser"


class Message:
    """``fields`` go by the names of Internet headers in lower case. ``date`` is in ISO 8601."""

    def __init__(self, item: Item, fields: dict[str, str]) -> None:
        self.item, self.fields = item, fields
        self.body = ""
        self._attached: list[str] = []
        self._names: list[str] = []
        self._seen: set[int] = set()
        self._skipped: list[Piece] = []

    def text_of(self, data: bytes, hint: str, charset: str | None = None) -> str:
        """The text of a body, in the format that the file name ``hint`` stands for."""
        inner = self.item.inner(f"{self.item.name}/{hint}", hint, data, charset=charset)._replace(depth=self.item.depth)
        pieces = [piece for piece in read_item(inner) if piece[0] != SKIPPED or piece[2][0] != NO_TEXT]
        self._skipped += [piece for piece in pieces if piece[0] == SKIPPED]
        return "\n\n".join(content["text"] for kind, _, content in pieces if kind == DOCUMENT)

    def attach(
        self, name: str, data: bytes, hint: str = "", charset: str | None = None, is_inline: bool = False
    ) -> None:
        """Add a file. ``hint`` is a file name that tells its format, where ``name`` does not."""
        hint = hint or name
        self._names += [name] if name else []
        is_picture = format_by_name(hint) == "image"  # Few hold any text to miss.
        digest = xxhash.xxh3_64_intdigest(data.strip())  # An invitation often comes twice.
        if not data or (is_picture and is_inline) or digest in self._seen:
            return
        self._seen.add(digest)
        inner = self.item.inner(f"{self.item.name}/{name or hint or 'attachment'}", hint, data, charset=charset)
        self.take(inner, _read_picture(inner, digest) if is_picture else read_item(inner), is_picture)

    def take(self, inner: Item, pieces: Pieces, is_picture: bool = False) -> None:
        """Add what an attachment was read as."""
        for kind, where, content in pieces:
            self.item.reading.alive()
            if kind == DOCUMENT:
                self._names += content.get("attachments", ())
                texts = visible_texts(content)
                if inner.file_name.lower() == "winmail.dat":  # It has this very message again, with its formatting.
                    texts = [_new_lines(content["text"], f"{self.fields.get('subject', '')}\n{self.body}")]
                self._attached += texts
            elif kind == TABLE:
                with suppress(UnreadableError):
                    self._attached.append(table_text(inner, Table(*content)))
            elif kind == SKIPPED and (content[1] or not (is_picture and content[0] in (NO_TEXT, NOT_A_DOCUMENT))):
                self._skipped.append((kind, where, content))

    def skip(self, name: str, reason: str) -> None:
        """Report an attachment that cannot be got at."""
        self._names += [name] if name else []
        self._skipped.append((SKIPPED, f"{self.item.name}/{name or 'attachment'}", (reason, False)))

    def lose(self, problem: str) -> None:
        self._skipped.append(self.item.read_in_part(problem))

    def pieces(self) -> Pieces:
        fields = self.fields.get
        subject, sender = fields("subject", ""), fields("from", "")
        text = "\n\n".join(filter(None, map(str.strip, [subject, self.body, *self._attached])))
        yield self.item.document(
            text,
            filetype="eml",
            title=subject,
            subject=subject,
            sender=sender,
            sender_domain=domain_of(sender),
            sender_address=next(iter(addresses_of(sender)), None),
            recipients=addresses_of(",".join(fields(name) or "" for name in ("to", "cc", "bcc"))),
            to=fields("to"),
            cc=fields("cc"),
            bcc=fields("bcc"),
            date=fields("date"),
            message_id=fields("message-id", "").strip("<> "),
            attachments=self._names,
            _thread_keys=" ".join(self._thread_keys()) or self._digest(text),
        )
        yield from self._skipped

    def _thread_keys(self) -> Iterator[str]:
        """What it may share with others of its conversation, beginning with the oldest message that it knows of."""
        fields = self.fields.get
        people = f"{fields('from')} {fields('to')} {fields('cc')}"
        addresses = set(people.replace("<", " ").replace(">", " ").replace(",", " ").split())
        for name in ("references", "in-reply-to"):
            if value := fields(name):  # Some mailers take an address for an id.
                yield from (key for key in message_ids(value) if key not in addresses)
        yield from message_ids(fields("message-id", ""))[:1]
        yield from (
            f"{name}:{fields(name)}".replace(" ", "") for name in ("conversation", "x-gm-thrid") if fields(name)
        )

    def _digest(self, text: str) -> str:
        return xxhash.xxh3_64_hexdigest(f"{self.fields}{text}".encode(errors="replace"))


def _read_picture(inner: Item, digest: int) -> Pieces:
    if digest not in _pictures:
        pieces = list(read_item(inner))
        if any(kind == TABLE or name != inner.name for kind, name, _ in pieces):  # It is only named as a picture.
            return iter(pieces)
        if len(_pictures) >= _PICTURES_KEPT:
            _pictures.clear()
        _pictures[digest] = pieces
    return ((kind, inner.name, content) for kind, _, content in _pictures[digest])


def merged(alternatives: list[str]) -> str:
    """One text for a body that comes in several forms: the first, or a much fuller one, and what others add to it."""
    kept, *others = [text for text in alternatives if text.strip()] or [""]
    for other in others[:_MOST_COMPARED]:
        if len(other.split()) > _FULLER * len(kept.split()):
            kept, other = other, kept
        if added := _new_lines(other, kept):
            kept = f"{kept.rstrip()}\n\n{added}"
    return "\n\n".join([kept, *others[_MOST_COMPARED:]])


def _new_lines(text: str, known: str) -> str:
    """The lines of a text that have a word which another lacks."""
    words = set(_WORD.findall(known.lower()))
    return "\n".join(line for line in text.split("\n") if not words.issuperset(_WORD.findall(line.lower())))
