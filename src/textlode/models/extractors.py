"""An extractor from its name: a rule file, a saved tagger or saved rules, built-in rules, or the pretrained tagger."""

import os
from pathlib import Path

from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.extract.built_in.finder import BUILT_IN
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor
from textlode.models.model_file import load


def load_extractor(name: Extractor | StrPath) -> Extractor:
    """``builtin`` is all the built-in rules, ``email,date`` some of them, and ``entities`` the pretrained tagger."""
    if isinstance(name, Extractor):
        return name
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"A {type(name).__name__} cannot extract fields. Use Rules or a Tagger.")
    path, chosen = Path(name).expanduser(), str(name).lower().replace(",", " ").split()
    if os.path.isfile(path):  # noqa: PTH113 (a name that is too long for a file is no error here)
        with path.open("rb") as file:
            is_model = file.read(9)[4:] == b"\0\0\0\0{"
        if not is_model:
            return Rules.read(path)
        if isinstance(model := load(path), Extractor):
            return model
        raise InputError(f"{name} holds a {type(model).__name__}, not a tagger. Train one on tagged examples.")
    if chosen == ["entities"]:
        from textlode.models.tagger import Tagger

        return Tagger.pretrained()
    if chosen in (["builtin"], ["built-in"]):
        return Rules()
    if chosen and set(chosen) <= set(BUILT_IN):
        return Rules(f"use {' '.join(chosen)}")
    raise InputError(
        f"There is no rule file or model named {name}. Name one before the sources, or write entities for "
        f"people, organisations and places, or builtin for the built-in rules, or choose among them: "
        f"{','.join(BUILT_IN)}."
    )
