"""Classifies pages, reads their attributes, finds relations, merges entities and writes the database."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.documents.batches import to_batches
from textlode.documents.columns import concatenate, to_values
from textlode.documents.names import field_name, find_field
from textlode.documents.roles import joined_text
from textlode.documents.sparse import widened
from textlode.extract.spans import Span
from textlode.knowledge.database import check_database_path, write_database
from textlode.knowledge.merging import Mention, merge
from textlode.knowledge.ontology import Attribute, Ontology
from textlode.knowledge.relations import Site

_HOME_PAGE = re.compile(
    r"^(welcome to )?(the )?(home ?page (of|for) )?|(?<=\w)(?:['’]s?)?[ :,-]{1,4}(home|web) ?page$", re.IGNORECASE
)


class _Placed(NamedTuple):
    kind: str | None
    method: str | None
    confidence: float | None


def build_knowledge_base(
    path: StrPath, ontology: Ontology | StrPath, docs: DocumentsLike
) -> list[dict[str, str | int]]:
    """Write what the pages say to a new SQLite file, and return the count of each class, attribute and relation.

    ``path`` names that file, and ``ontology`` the TOML file that says what to look for.
    """
    check_database_path(path)
    ontology = ontology if isinstance(ontology, Ontology) else Ontology.read(ontology)
    pages = _Pages(concatenate(widened(batch.table) for batch in to_batches(docs)), ontology)
    placed = [page for page, place in enumerate(pages.placed) if place.kind]
    values = {page: list(pages.attributes(page)) for page in placed}
    mentions = [pages.mention(page, values[page]) for page in placed]
    mention_of = {page: number for number, page in enumerate(placed)}

    facts = []  # the subject's mention, the relation, the object's mention, and where it is from
    site = Site(pages.table, pages.members)
    for name, relation in ontology.relations.items():
        for link in site.related(name, relation):
            if link.subject in mention_of and link.object in mention_of:
                facts.append((mention_of[link.subject], name, mention_of[link.object], link.page, *link[3:]))
        if relation.field:
            method = ontology.extractors[relation.field][0]
            for page in np.flatnonzero(pages.members[relation.subject]).tolist():
                for span in pages.spans(page, Attribute(relation.field, many=True)):
                    facts.append((mention_of[page], name, len(mentions), page, span.value, method, span.confidence))
                    mentions.append(Mention(span.value, tuple(ontology.lineage[relation.object]), pages.site(page)))

    entity_of = [number + 1 for number in merge(mentions)]
    groups = defaultdict(list)
    for entity, mention in zip(entity_of, mentions, strict=True):
        groups[entity].append(mention)
    page_entity = dict(zip(placed, entity_of, strict=False))
    relations = (
        (entity_of[subject], name, entity_of[other], pages.ids[page], *source)
        for subject, name, other, page, *source in facts
        if entity_of[subject] != entity_of[other]
    )
    tables: dict[str, Any] = {
        "classes": ontology.parents.items(),
        "entities": [
            (entity, max((mention.lineage for mention in group), key=len)[0], group[0].name or None)
            for entity, group in groups.items()
        ],
        "pages": [(id, pages.urls[n], page_entity.get(n), *pages.placed[n]) for n, id in enumerate(pages.ids)],
        "attributes": [
            (
                page_entity[page],
                name,
                span.value,
                pages.ids[page],
                how.source,
                span.start,
                span.end,
                method,
                span.confidence,
            )
            for page in placed
            for name, how, span, method in values[page]
        ],
        "relations": dict.fromkeys(relations),
    }
    return write_database(path, tables)


_Value = tuple[str, Attribute, Span, str]  # an attribute's name and definition, what was found, and by what


class _Pages:
    def __init__(self, table: pa.Table, ontology: Ontology) -> None:
        if not len(table):
            raise InputError("There are no pages to build a knowledge base from.")
        self.table, self.ontology, self.ids = table, ontology, to_values(table["id"])
        if len(set(self.ids)) < len(self.ids):
            raise InputError("Some pages share an id. Give each its own, or read them with --prefix-ids.")
        self._columns: dict[str, list[Any]] = {}
        self._found: dict[tuple[int, str], dict[tuple[int, str], list[Span]]] = {}
        self.urls, self.placed = self._column("url"), self._place()
        lines = [ontology.lineage.get(place.kind or "", ()) for place in self.placed]
        self.members = {kind: np.array([kind in line for line in lines]) for kind in ontology.parents}
        for source in {how.source for attributes in ontology.attributes.values() for how in attributes.values()}:
            find_field([*table.column_names, "title"], source)

    def attributes(self, page: int) -> Iterator[_Value]:
        for name, how in self.ontology.attributes[self.placed[page].kind or ""].items():
            method = self.ontology.extractors[how.field][0] if how.field else "copied"
            yield from ((name, how, span, method) for span in self.spans(page, how))

    def spans(self, page: int, how: Attribute) -> list[Span]:
        """Each distinct value once or, unless there may be many, the surest and then the first."""
        if how.field is None:
            text = self._column(how.source)[page] or ""
            spans = [Span(how.source, text, 0, len(text), 1.0)] if text.strip() else []
        else:
            spans = self._extracted(how.field, how.source).get((page, how.field), [])
        distinct: dict[str, Span] = {}
        for span in sorted(spans, key=lambda span: -span.confidence):
            value = " ".join(span.value.split())
            distinct.setdefault(value.casefold(), span._replace(value=value))
        return list(distinct.values())[: None if how.many else 1]

    def mention(self, page: int, values: list[_Value]) -> Mention:
        title = _HOME_PAGE.sub("", self._column("title")[page] or "")
        name = next((span.value for name, _, span, _ in values if name == "name"), title)
        keys = frozenset((name, span.value.casefold()) for name, how, span, _ in values if how.key)
        return Mention(name, tuple(self.ontology.lineage[self.placed[page].kind or ""]), self.site(page), keys, True)

    def site(self, page: int) -> str:
        """A page's host, less the machine's own name: www.cs.example.edu and ai.cs.example.edu are one site."""
        labels = (self.urls[page] or "").partition("://")[2].partition("/")[0].partition(":")[0].lower().split(".")
        return ".".join(labels[len(labels) > 2 :])

    def _column(self, name: str) -> list[Any]:
        if name not in self._columns:
            found = [own for own in self.table.column_names if field_name(own) == field_name(name)][:1]
            self._columns[name] = joined_text(self.table, found).to_pylist() if found else [None] * len(self.table)
        return self._columns[name]

    def _extracted(self, field: str, source: str) -> dict[tuple[int, str], list[Span]]:
        """By page and field, all that the extractor of ``field`` finds. Each runs once over each source."""
        extractor = self.ontology.extractors[field][1]
        if (id(extractor), source) not in self._found:
            texts = zip(self._column(source), self.placed, strict=True)
            found = extractor.find([text if text and place.kind else "" for text, place in texts])
            spans = self._found[id(extractor), source] = {}
            for page, span in zip(found.documents.tolist(), found.spans(), strict=True):
                spans.setdefault((page, span.field), []).append(span)
        return self._found[id(extractor), source]

    def _place(self) -> list[_Placed]:
        """A page's known class or, failing that, the deepest one whose probability, with its subclasses', is over ½."""
        ontology, placed = self.ontology, [_Placed(None, None, None)] * len(self.table)
        kinds = sorted(ontology.parents, key=lambda kind: -len(ontology.lineage[kind]))
        lines = {field_name(kind): ontology.lineage[kind] for kind in kinds}
        if classifier := ontology.classifier:
            labels = [field_name(str(label)) for label in classifier.classes_]
            under = np.array([[kind in lines.get(label, ()) for kind in kinds] for label in labels])
            if not under.any():
                raise InputError(f"The ontology has none of the classifier's classes: {', '.join(labels)}. Add them.")
            by_label = classifier.predict_proba(self.table)[:, :, None] * under
            chances = by_label.max(axis=1) if classifier.multilabel_ else by_label.sum(axis=1)
            for page, best in enumerate((chances > 0.5).argmax(axis=1).tolist()):
                if chances[page, best] > 0.5:
                    placed[page] = _Placed(kinds[best], "classifier", float(chances[page, best]))
        if ontology.label:
            for page, value in enumerate(to_values(self.table[find_field(self.table.column_names, ontology.label)])):
                given = [field_name(str(label)) for label in (value if isinstance(value, list) else [value]) if label]
                if given:
                    line = max((lines.get(label, []) for label in given), key=len)
                    placed[page] = _Placed(line[0] if line else None, "label", 1.0)
        if not any(place.kind for place in placed):
            notice("No page belongs to a class of the ontology, so the knowledge base is empty.")
        return placed
