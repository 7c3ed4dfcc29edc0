"""Hands the kernel a query's own text as its plan.

Building a tree takes longer than most searches. So words that stand only for their own terms skip it, under whatever
operators ``plan_reader`` takes. A test holds both ways to the same hits.
"""

import re
from collections.abc import Sequence

from textlode.analysis import bulk_stemming, folding
from textlode.index import fields
from textlode.index.languages import Language
from textlode.search.execution.executor import Executor, Reading
from textlode.search.execution.han_plans import HanPlans, han_leaves, han_shape
from textlode.search.execution.kernel import END, NO_LINES
from textlode.search.execution.plan import MOST_LEAVES
from textlode.search.execution.replaced_cells import ReplacedCells
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.slips import is_flag_or_number
from textlode.search.query.tree import Word, Words

_LETTERS = "a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03a1\u03a3-\u03ce\u0400-\u0481"  # and digits
_SHAPE = re.compile(f'[{_LETTERS} +"()~:_-]+').fullmatch
_WORD = re.compile(f"[{_LETTERS}]+")
_PAUSE = re.compile(rf"(?<=[{_LETTERS}])(?<!AND|NOT)(?<!OR)[,.;!?](?= |\Z)").sub  # which only ends a word
_GROUPED = re.compile(r"\d \d{3}").search
_FIELD = re.compile(rf'(?<![^ (+-])(\w+):(?=[{_LETTERS}"])').split
_SLOP = re.compile(r'"~\d+').sub
_PAUSE_AFTER_SLOP = re.compile(r"~\d+[,.;!?]").search  # which ends no word, so the parser takes it for a clause
_MINUS = re.compile(r'-([^ ()":]+)(?![^ ()"])').finditer
_CLAUSES = re.compile(r'([-+]?)(?:(\w+):)?(?:"([^"]*)"(?:~(\d+))?|(\w+))').findall
_OPERATORS = frozenset(["AND", "OR", "NOT"])
_LONGEST = 1000  # characters. The kernel takes a kilobyte for each word before it can refuse a plan.
# Most queries have only small ASCII letters and a few signs. One pass then parts the words, and shows any other byte.
_OTHER = ord("!")
_PARTED = bytes(byte if 97 <= byte <= 122 else 32 if byte in b' +"()' else _OTHER for byte in range(256))


class PlainPlans:
    def __init__(self, builder: QueryBuilder) -> None:
        self._builder, groups = builder, builder.ascii_readers
        self._readers = [reader for reader, _ in groups]
        self._repeats = [len(languages) for _, languages in groups]
        algorithms = [reader.analyzer.ascii_algorithm for reader in self._readers]
        self._kernel_stems = None not in algorithms and bool(bulk_stemming.library_address())
        self.readings = [
            Reading(language, algorithm if self._kernel_stems else None)
            for algorithm, (_, languages) in zip(algorithms, groups, strict=True)
            for language in languages
        ]
        self._places = {reading.language.number: place for place, reading in enumerate(self.readings)}
        by_number = {own.language.number: own for own in builder.languages}
        self._own_readers = [by_number[reading.language.number] for reading in self.readings]
        snapshot = builder.vocabulary.snapshot
        self._is_possible, self._replaced = not builder.has_long_synonyms, ReplacedCells.of(snapshot) or None
        self._is_settled = builder.reads_ascii_as_typed  # so no language need be asked if it has more to say
        is_asked = self._is_settled and builder.ascii_sees_accents
        self._accented = builder.vocabulary.accented_keys() if is_asked else frozenset()
        self._stop_words = builder.any_stop_words
        self._is_direct = self._is_possible and self._is_settled and self._kernel_stems
        self._han = None if snapshot.analyzer.synonyms or self._replaced else HanPlans(builder, self.readings)

    def program(
        self, text: str, plain: bool, keep_stop_words: bool, executor: Executor, held: list[object]
    ) -> bytes | None:
        """A query's program, or None if it needs the parser. ``held`` gains what must be kept until it has run."""
        if len(text) > _LONGEST:
            return None
        is_ascii = text.isascii()
        if is_ascii and _OTHER not in (parted := (plan := text.encode()).translate(_PARTED)) and not plain:
            words = parted.decode().split()
        elif self._han and not (is_ascii or plain) and (shape := han_shape(text)):
            return self._han.program(shape)
        elif found := self._with_care(text, plain, executor, held):
            plan, words = found
        else:
            return None
        if self._replaced and self._replaced.have_words(words):
            return None
        has_stop_words = not (keep_stop_words or self._stop_words.isdisjoint(words))
        if self._is_direct and is_ascii and not has_stop_words and self._accented.isdisjoint(words):
            return plan + NO_LINES
        if not (self._is_possible and 0 < len(words) <= MOST_LEAVES):
            return None
        lines = self._lines(text, words, has_stop_words)
        return None if lines is None else plan + lines.encode() + END

    def _lines(self, text: str, words: list[str], has_stop_words: bool) -> str | None:
        """What follows the plan: for each language its stop words and, unless the kernel finds them, its stems."""
        builder, is_ascii = self._builder, text.isascii()
        is_settled, readers = is_ascii and self._is_settled, self._readers if is_ascii else self._own_readers
        stops = [0] * len(readers)
        if has_stop_words or not is_settled:
            bare, is_flat = _bare_words(text, words)
            is_unsure = has_stop_words and len(readers) > 1 and len(self._stop_words.intersection(bare)) > 1
            if not is_flat and (is_unsure or (not is_settled and len(bare) > 1)):
                return None
            if not is_settled and builder.needs_refining(bare):
                return None
            for place, stop_words in enumerate(builder.stop_words(bare, readers) if has_stop_words else ()):
                if stop_words:
                    stops[place] = sum([1 << number for number, word in enumerate(words) if word in stop_words])
        doubtful = list(self._accented.intersection(words)) if is_settled else words
        lines = "\n"
        for place, reader in enumerate(readers):
            if doubtful and not reader.is_simple(doubtful):
                return None
            stems = () if is_ascii and self._kernel_stems else reader.analyzer.terms(words)
            lines += ("\t".join([str(stops[place]), *stems]) + "\n") * (self._repeats[place] if is_ascii else 1)
        return lines

    def _with_care(
        self, text: str, plain: bool, executor: Executor, held: list[object]
    ) -> tuple[bytes, list[str]] | None:
        """The plan and the words of a query with capitals, digits, punctuation, fields, slop or other letters."""
        bare = _PAUSE(" ", text) if " " in text.strip() else text  # One word with a question mark may be a wildcard.
        if not _SHAPE(bare) or _GROUPED(text):
            return None
        if "-" in text and any(is_flag_or_number(text, found.start(), found[1]) for found in _MINUS(text)):
            return None
        parts = _FIELD(bare) if ":" in text else [bare]
        body = "".join(parts[::2])
        for place in range(1, len(parts), 2):
            if executor.postings.snapshot.fields.get(parts[place]) != fields.TEXT:
                return None
            address, kept = executor.field(parts[place])
            held.append(kept)
            parts[place] = f"${address};"
        if "~" in text:
            if _PAUSE_AFTER_SLOP(text):
                return None
            address, kept = executor.field(None)
            held.append(kept)
            parts.insert(0, f"&{address};")
            body = _SLOP('"', body)
        words = typed = _WORD.findall(body)
        if not (body.isascii() and body.islower()):
            typed = [word for word in typed if word not in _OPERATORS]
            words = folding.normalize(" ".join(typed)).split()
            if len(words) != len(typed) or (any(map(str.isupper, typed)) and self._has_name(text)):
                return None
        return None if plain and bare.split() != typed else ("".join(parts).encode(), words)

    def _has_name(self, text: str) -> bool:
        """Whether capitals make a stop word something else, as in IT."""
        capitals = (found for found in _WORD.finditer(text) if found[0].isupper())
        words = (Word(folding.normalize(found[0]), found[0], *found.span()) for found in capitals)
        return any(self._builder.has_telling_capitals(text, word) for word in words)

    def leaves(self, text: str, program: bytes, number: int) -> list[Words] | None:
        """What scores in one language, for a query that was its own plan. None if it has brackets or operators."""
        place = self._places[number]
        language = self.readings[place].language
        if self._han and (shape := han_shape(text)):
            return han_leaves(shape, language.tag)
        clauses = _CLAUSES(_PAUSE(" ", text))
        if "(" in text or not _OPERATORS.isdisjoint([clause[-1] for clause in clauses]):
            return None
        words = folding.normalize(" ".join([word or phrase for _, _, phrase, _, word in clauses])).split()
        stops = int(b"".join(program.split(b"\n")[place + 1 : place + 2]).partition(b"\t")[0] or 0)
        return _leaves_in(language, clauses, language.analyzer.terms(words), stops)


def _bare_words(text: str, words: list[str]) -> tuple[list[str], bool]:
    """The words that have no sign, field or quotation marks, and whether they all stand side by side."""
    if text.replace(" ", "").isalnum() and len(words) == len(text.split()):
        return words, True
    bare = [word for sign, name, _, _, word in _CLAUSES(text) if word and not sign and not name]
    is_flat = "(" not in text and _OPERATORS.isdisjoint(bare)
    return folding.normalize(" ".join([word for word in bare if word not in _OPERATORS])).split(), is_flat


def _leaves_in(language: Language, clauses: Sequence[tuple[str, ...]], stems: list[str], stops: int) -> list[Words]:
    terms, first, kept, dropped = [language.tag + stem for stem in stems], 0, [], []
    for sign, name, phrase, slop, word in clauses:
        count = 1 if word else len(phrase.split())
        leaf = Words(tuple(terms[first : first + count]), "", name or None, int(slop or 0))
        if word and not (sign or name) and stops >> first & 1:
            dropped.append(leaf)
        elif sign != "-":
            kept.append(leaf)
        first += count
    return kept or dropped
