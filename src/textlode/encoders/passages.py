"""Documents as the passages that are embedded: a model reads a few hundred words at most."""

from collections.abc import Mapping

from textlode.documents.passages import WHOLE_DOCUMENT_FIELDS, spans

_WORDS = 200
_TITLE_CHARACTERS = 300


def document_passages(fields: Mapping[str, str]) -> list[str]:
    """The passages of a document's text fields. ``text`` comes first, and those that only repeat it are left out."""
    title = next((name for name in fields if name.lower() == "title"), "")
    names = [name for name in fields if name != title and not (name in WHOLE_DOCUMENT_FIELDS and "text" in fields)]
    names.sort(key=lambda name: name.lower() != "text")
    return passages(fields.get(title, ""), "\n\n".join(fields[name] for name in names))


def passages(title: str, body: str) -> list[str]:
    """Runs of whole sentences that cover a document, each under its title. A blank document has none."""
    if len(title) > _TITLE_CHARACTERS:
        title, body = "", f"{title}\n\n{body}"
    title = title.strip()
    parts = [body[start:stop] for start, stop in spans(body, _WORDS)]
    return [part if part.startswith(title) else f"{title}\n{part}" for part in parts or [title] if part]
