"""Opens an index or starts one, from settings as a command line gives them."""

from pathlib import Path
from typing import Any

from textlode.api.index import Index
from textlode.core.errors import InputError
from textlode.core.overwriting import is_index


def open_or_create(path: Path, ray: str | None = None, **settings: Any) -> Index:
    """Settings that are None are left as they are. An existing index's cannot change."""
    given = {name: value for name, value in settings.items() if value is not None}
    if not is_index(path):
        return Index.create(path, ray=ray, **given)
    index = Index.open(path, ray=ray)
    own, wanted = (
        {**manifest.analyzer, "codec": manifest.codec, "weights": manifest.weights}
        for manifest in (index.snapshot.manifest, Index.create(**given).snapshot.manifest)
    )
    if changed := [name for name in given if own[name] != wanted[name]]:
        raise InputError(
            f"{path} was made with another setting for {changed[0]}. To change it, index into a new folder."
        )
    return index
