"""What a language model may ask of an index. Answers are plain values, of a bounded size, that say what is left."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal

import numpy as np

from textlode.api import browsing
from textlode.api.answers import LONGEST_WHOLE, brief, hit_page, outline_of, paged, short
from textlode.api.citing import PASSAGE_FIELDS, DocumentText, is_passage, layout_fields
from textlode.api.index import Index
from textlode.api.readiness import Readiness, sample_query
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError, check_choice
from textlode.core.threads import Mutex
from textlode.index.fields import DATE
from textlode.search.context import Where
from textlode.search.query.restrictions import resolve_field
from textlode.search.query.tree import Boolean

_COMMON_VALUES, _THEME_WORDS, _MOST_FIELDS = 8, 8, 40
_MINED = 30_000, 3_000_000  # the most documents, and the most words, in a sample
_WORD_COLUMNS = ("word", "count", "documents", "elsewhere", "times_as_frequent")


class Assistant:
    """The tools of ``textlode mcp``, for any program that calls a model. None changes the index.

    Each answers from the newest commit. A ``query`` is plain words, of which any may match, and a blank one selects
    all. An answer with a list has its total and, unless the list has ended, the ``next_offset`` to ask for.

    Args:
        index: what to search.
        ranking: ``bm25``, to rank by words alone. By default it is the best that is ready.

    Example:
        >>> from textlode.api.assistant import Assistant
        >>> index = tl.Index.create()
        >>> _ = index.add({"id": "faq", "text": "# Refunds\\n\\nThey take a week."})
        >>> Assistant(index).search("How long do refunds take?")["hits"][0]["section"]
        'Refunds'
    """

    def __init__(self, index: Index, ranking: Literal["best", "bm25"] = "best") -> None:
        check_choice("ranking", ranking, ("best", "bm25"))
        self.index, self._prepares = index, ranking == "best"
        self._choosing = Mutex()
        self._readiness: Readiness | None = None
        # Kernels load or compile one at a time, so those that every search needs go before those of better rankings.
        hit_page(index.search(sample_query(index.snapshot), 1, plain=True), 1, 0, 100, ())
        self._ready()

    def _ready(self) -> Readiness | None:
        """Move to the newest commit, and start to prepare its rankings."""
        with self._choosing:
            self.index.refresh()
            searcher = self.index.searcher
            if self._prepares and not (self._readiness and self._readiness.searcher is searcher):
                self._readiness = Readiness(searcher)
            return self._readiness

    def _select(self, query: str, where: Where, ranked: bool = False, **options: Any) -> Selection:
        """Unless it is ``ranked``, a selection is of the documents that have the words, whatever else is ready."""
        has_words = query.strip() not in ("", "*")
        while True:
            ready = self._ready()
            ranking = ready.wait() if ready and ranked and has_words else "bm25"
            selection = Selection(self.index, query, where=where, plain=has_words, ranking=ranking, **options)
            if not ready or ranking == "bm25" or selection.searcher is ready.searcher:  # else another thread moved on
                return selection

    def search(
        self,
        query: str,
        where: Where = None,
        *,
        k: int = 10,
        offset: int = 0,
        length: int = 300,
        fields: Sequence[str] = (),
        sort: str | None = None,
        one_per: str | None = None,
    ) -> Record:
        """The best ``k`` hits for a ``query`` after ``offset``, each with a citation and a snippet.

        Args:
            length: of a snippet, in characters.
            fields: more to show of each hit.
            sort: a field, or ``-field``, to order the documents that have the words by.
            one_per: a field, to keep only the best hit for each of its values.
        """
        selection = self._select(query, where, not sort, sort=sort or (), collapse=one_per or False)
        hits = selection.hits(k + 1, offset)
        answer = {"ranking": selection.options["ranking"]} | hit_page(hits, k, offset, length, fields)
        if not offset and len(hits) <= k and hits.did_you_mean:  # Looking for it takes longer than a search.
            answer["did_you_mean"] = hits.did_you_mean
        return answer if hits.total else answer | self._on_filter(where)

    def _on_filter(self, where: Where) -> Record:
        """Tells a filter that fits nothing from a question that nothing answers."""
        advice = "count, with by, lists a field's values. A keyword such as path matches whole, or with * as in *.pdf."
        return (
            {"note": f"The filter alone matches no document. {advice}"}
            if where and not self.index.count("*", where=where)
            else {}
        )

    def similar(
        self,
        id: str,
        where: Where = None,
        *,
        k: int = 10,
        offset: int = 0,
        length: int = 300,
        fields: Sequence[str] = (),
    ) -> Record:
        """The documents that share the most telling words of the one with this ``id``, as ``search`` shows them.

        For a passage they are passages of other documents, the best of each. ``k``, ``offset``, ``length`` and
        ``fields`` are as for ``search``.
        """
        self._ready()
        searcher = self.index.searcher
        document = DocumentText(searcher, id)
        parent = document.fields["parent"] if is_passage(document.fields) else None
        if parent == id:
            raise InputError(f"This document is in passages. Give the id of one, such as {document.fields['id']!r}.")
        allowed = searcher.restriction(where)
        if parent:
            allowed = Boolean(must=(allowed,), must_not=(searcher.restriction({"parent": parent}),))
        hits = self.index.similar(id, k + 1, offset=offset, where=allowed, collapse=bool(parent))
        return hit_page(hits, k, offset, length, fields)

    def read(
        self,
        id: str,
        *,
        start: int | None = None,
        around: int | None = None,
        page: int | None = None,
        length: int = 4000,
        field: str | None = None,
    ) -> Record:
        """Up to ``length`` characters of the document with this ``id``, or of the text around that passage.

        Args:
            start, around, page: where to read: from an offset, on both sides of one, or from the top of a page.
            field: the one to read, in place of the text.
        """
        if sum(place is not None for place in (start, around, page)) > 1:
            raise InputError("Give only one of start, around and page.")
        self._ready()
        document = DocumentText(self.index.searcher, id, field)
        fields, total = document.fields, document.length
        focus = document.page_start(page) if page else around if start is None else start
        if focus is not None and focus > total:
            raise InputError(f"This text has only {total:,} characters.")
        if start is None and not page:
            span = 0
            if focus is None and document.in_passages and fields["id"] == id:
                focus, span = fields["start"], min(fields["end"] - fields["start"], length)
            start = max(min((focus or 0) - (length - span) // 2, total - length), 0)
        start = focus or 0 if start is None else start
        end = min(start + length, total)
        hidden = {"id", "title", "path", "url", document.field, *layout_fields(fields)}
        hidden |= PASSAGE_FIELDS if is_passage(fields) else set()
        others = [name for name in fields if name not in hidden]
        answer = {"id": fields["parent"] if document.in_passages else id} | brief(document.citation(focus or 0))
        answer |= {"start": start, "end": end, "total_length": total} | ({"next_start": end} if end < total else {})
        answer["fields"] = brief({name: fields[name] for name in others[:_MOST_FIELDS]})
        if others[_MOST_FIELDS:]:
            answer["fields_left_out"] = len(others) - _MOST_FIELDS
        if not start and end < total and (outline := document.outline()):
            answer |= outline_of(outline)
        return answer | {"text": document.text(start, end)}

    def describe(self, *, offset: int = 0) -> Record:
        """The index's size and ranking, and its fields from ``offset`` on, with their commonest values or range."""
        ready = self._ready()
        facts, hits = browsing.describe(self.index), self.index.search("*", 0)
        answer = {"name": facts["name"], "documents": facts["documents"]}
        if {"parent", "start", "end"} <= facts["fields"].keys():
            answer["note_on_passages"] = "Documents are cut into passages, and all counts are of passages."
        answer["ranking"] = ready.wait() if ready else "bm25"
        if ready and ready.note:
            answer["note_on_ranking"] = ready.note
        if facts["skipped"]["files"]:
            answer["files_not_read_in_full"] = facts["skipped"]["files"]

        def field(name: str) -> Record:
            found = {"name": name, "type": facts["fields"][name]}
            if name in facts["facets"]:
                counts = hits.facets(name, _COMMON_VALUES + 1)
                label = "commonest" if len(counts) > _COMMON_VALUES else "values"
                found[label] = [[short(value), count] for value, count in islice(counts.items(), _COMMON_VALUES)]
            elif found["type"] == DATE and (days := hits.facets(name, by="day")):
                found |= {"first": min(days), "last": max(days)}
            return found

        names = [name for name, kind in facts["fields"].items() if kind != "stored"]
        return answer | paged("fields", map(field, names[offset:]), offset, len(names))

    def count(
        self,
        query: str = "",
        where: Where = None,
        *,
        by: str | None = None,
        period: Literal["year", "month", "day"] | None = None,
        k: int = 30,
        offset: int = 0,
    ) -> Record:
        """How many documents a ``query`` and a filter select, in all and for each value of the field ``by``.

        ``k`` values are given, from ``offset`` on: the commonest first, or dates in order by ``period``.
        """
        selection = self._select(query, where)
        hits, types = selection.hits(0), selection.snapshot.fields
        answer: Record = {"count": hits.total} | ({} if hits.total else self._on_filter(where))
        if {"parent", "start", "end"} <= types.keys():
            parents = hits.facets("parent")
            answer["whole_documents"] = len(parents) + hits.total - sum(parents.values())
        if not (by := by or (period and browsing.date_field(selection.snapshot))):
            if period:
                raise InputError("This index has no dates to count by period.")
            return answer
        by = resolve_field(by, types)
        counts = hits.facets(by, by=period or ("month" if types[by] == DATE else None))
        rows = ([short(value, LONGEST_WHOLE), count] for value, count in islice(counts.items(), offset, offset + k))
        return answer | {"by": by} | paged("values", rows, offset, len(counts))

    def themes(self, query: str = "", where: Where = None, *, k: int | None = None, offset: int = 0) -> Record:
        """The documents that a ``query`` and a filter select, in ``k`` groups, of which ``offset`` are passed over.

        Each has its words, and its most typical sentences and documents.
        """
        from textlode.api.mining import Collection

        selection = self._select(query, where)
        sample = selection.sample(docs := selection.docs(), *_MINED)
        table = selection.table(sample, selection.language_fields)
        themes = Collection(table, selection.snapshot.analyzer, selection.text_fields).clusters(k).summary(2)
        rows = (
            {"name": theme["name"], "size": theme["size"], "words": theme["words"][:_THEME_WORDS]}
            | {"sentences": list(zip(map(short, theme["sentences"]), theme["sentence_documents"], strict=True))[:2]}
            | {"examples": [(short(title), id) for title, id in zip(theme["titles"], theme["documents"], strict=True)]}
            for theme in themes[offset:]
        )
        return {"selected": len(docs), "sampled": len(sample)} | paged("themes", rows, offset, len(themes))

    def distinctive_words(self, query: str = "", where: Where = None, *, k: int = 25, offset: int = 0) -> Record:
        """``k`` of the words, from ``offset`` on, that set what a ``query`` and a filter select apart from the rest."""
        from textlode.api.corpus import Corpus

        selection = self._select(query, where)
        docs, others = selection.docs(), np.flatnonzero(selection.snapshot.live & ~selection.mask())
        if not len(others):
            raise InputError(
                "That selects every document, which leaves none to compare with. Select some, or use themes."
            )
        sample, rest = selection.sample(docs, *_MINED), selection.sample(others, *_MINED)
        table = selection.table(np.append(sample, rest), selection.language_fields)
        corpus = Corpus(table, language=selection.snapshot.analyzer, fields=selection.text_fields, clean=True)
        is_selected = [True] * len(sample) + [False] * len(rest)
        words = corpus.keyness(is_selected, True, k=None, content_words=True, min_documents=2 if len(sample) > 4 else 1)
        rows = (
            {name: round(row[name], 1) if isinstance(row[name], float) else row[name] for name in _WORD_COLUMNS}
            for row in words[offset : offset + k]
        )
        sizes = {"selected": len(docs), "sampled": len(sample), "others": len(others), "others_sampled": len(rest)}
        return sizes | paged("words", rows, offset, len(words))
