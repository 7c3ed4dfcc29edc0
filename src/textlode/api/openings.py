"""Where to start showing a document's text under its title."""


def after_title(text: str, title: str | None) -> int:
    """Where a text goes on after a first line that only repeats its title, as that of a message does."""
    first, _, rest = text.partition("\n")
    is_repeated = title and rest.strip() and first.split() == title.split()
    return len(text) - len(rest.lstrip()) if is_repeated else 0
