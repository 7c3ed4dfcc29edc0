"""The ontology file: classes, their attributes, relations, and the models that find them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from textlode.core.errors import InputError, check_choice
from textlode.core.protocols import StrPath
from textlode.extract.spans import Extractor
from textlode.models.classifier.classifier import Classifier
from textlode.models.extractors import load_extractor
from textlode.models.model_file import load
from textlode.reading.text_files import read_text

_TOP = {"classifier": str, "label": str, "extractors": list, "classes": dict, "relations": dict}
_CLASS = {"parent": str, "attributes": dict}
_ATTRIBUTE = {"field": str, "in": str, "many": bool, "key": bool}
_RELATION = {"from": str, "to": str, "link": str, "anchor": list, "examples": str, "field": str}
_KINDS = {str: "text in quotes", bool: "true or false", list: 'a list such as ["a", "b"]', dict: "a table"}


@dataclass(frozen=True)
class Attribute:
    """What an extractor finds as ``field`` in a page's ``source`` or, with no field, all of that source.

    Two things whose ``key`` attributes differ are not the same entity.
    """

    field: str | None
    source: str = "text"
    many: bool = False
    key: bool = False


@dataclass(frozen=True)
class Relation:
    """Holds where the subject's text names the object as ``field`` or, with no field, along links between them."""

    subject: str
    object: str
    link: str
    anchor: list[str]
    examples: Path | None
    field: str | None


class Ontology:
    """``settings`` is what the TOML file holds. The files that it names are found from ``folder``."""

    def __init__(self, settings: dict[str, Any], folder: StrPath = ".") -> None:
        _check("the ontology", settings, _TOP)
        self.folder, self.label = Path(folder), settings.get("label")
        classes = settings.get("classes")
        if not classes:
            raise InputError("There are no classes. Add one, such as [classes.person].")
        for name, entry in classes.items():
            _check(f"classes.{name}", entry, _CLASS)
        self.parents: dict[str, str | None] = {name: entry.get("parent") for name, entry in classes.items()}
        self.lineage = {name: self._lineage(name) for name in classes}

        self.extractors: dict[str, tuple[str, Extractor]] = {}  # for each field, a name for its extractor, and that
        for name in ["builtin", *settings.get("extractors", [])]:
            extractor = load_extractor(name if name == "builtin" else self.folder / name)
            self.extractors |= dict.fromkeys(extractor.field_names(), (name, extractor))
        own = {
            kind: {name: self._attribute(kind, name, how) for name, how in entry.get("attributes", {}).items()}
            for kind, entry in classes.items()
        }
        self.attributes = {
            kind: {name: how for above in reversed(line) for name, how in own[above].items()}
            for kind, line in self.lineage.items()
        }
        self.relations = {name: self._relation(name, entry) for name, entry in settings.get("relations", {}).items()}

        self.classifier = load(self.folder / settings["classifier"], Classifier) if "classifier" in settings else None
        if self.classifier is None and not self.label:
            raise InputError(
                'Name a page classifier (classifier = "pages.model"), or a field of known classes (label).'
            )

    @classmethod
    def read(cls, path: StrPath) -> Self:
        text = read_text(path)
        try:
            return cls(tomllib.loads(text), Path(path).expanduser().parent)
        except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
            raise InputError(f"{path}: {error}") from None

    def _lineage(self, name: str) -> list[str]:
        """A class, its parent, and so on up."""
        line = [name]
        while (parent := self.parents[line[-1]]) is not None:
            check_choice(f"parent of {line[-1]}:", parent, self.parents)
            if parent in line:
                raise InputError(f"The class {parent} is its own ancestor. Remove one of the parents.")
            line.append(parent)
        return line

    def _attribute(self, kind: str, name: str, how: Any) -> Attribute:
        how = {"field": how} if isinstance(how, str) else how
        _check(f"classes.{kind}.attributes.{name}", how, _ATTRIBUTE)
        field = how.get("field", None if "in" in how else name)
        if field is not None:
            check_choice(f"extractor field for {kind}.{name}:", field, self.extractors)
        return Attribute(field, how.get("in", "text"), how.get("many", False), how.get("key", False))

    def _relation(self, name: str, entry: Any) -> Relation:
        _check(f"relations.{name}", entry, _RELATION)
        for end in ("from", "to"):
            check_choice(f"class for relations.{name}.{end}:", entry.get(end), self.parents)
        check_choice(f"direction for relations.{name}.link:", entry.get("link", "out"), ("out", "in", "either"))
        if "field" in entry:
            check_choice(f"extractor field for relations.{name}:", entry["field"], self.extractors)
        examples = self.folder / entry["examples"] if "examples" in entry else None
        link = entry.get(
            "link", "either" if examples else "none" if "field" in entry and "anchor" not in entry else "out"
        )
        return Relation(entry["from"], entry["to"], link, entry.get("anchor", []), examples, entry.get("field"))


def _check(place: str, table: Any, kinds: dict[str, Any]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table with some of: {', '.join(kinds)}.")
    for key, value in table.items():
        check_choice(f"setting in {place}:", key, kinds)
        if not isinstance(value, kinds[key]) or (kinds[key] is list and not all(isinstance(v, str) for v in value)):
            raise InputError(f"In {place}, {key} must be {_KINDS[kinds[key]]}.")
