"""Hands the kernel a query's own text as its plan, with each word's stem in each language.

Building a tree takes longer than most searches. So words that stand only for their own terms skip it, under whatever
operators ``plan_reader`` takes. A test holds both ways to the same hits.
"""

import re
from collections.abc import Sequence

from textlode.analysis import folding
from textlode.index import fields
from textlode.index.languages import Language
from textlode.search.execution.executor import Executor
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.slips import is_flag_or_number
from textlode.search.query.tree import Words

MOST_LEAVES = 48  # in one language. Past this, scoring every match beats looking each one up in every other list.

# Latin, Greek and Cyrillic letters, and digits.
_LETTER = "[a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03a1\u03a3-\u03ce\u0400-\u0481]"
_SHAPE = re.compile(rf'{_LETTER[:-1]} +"()~:_-]+').fullmatch
_WORDS = re.compile(f"{_LETTER}+").findall
_GROUPED = re.compile(r"\d \d{3}").search
_FIELD = re.compile(rf'(?<![^ (+-])(\w+):(?={_LETTER}|")')
_SLOP = re.compile(r'"~\d+')
_MINUS = re.compile(r'-([^ ()":]++)(?!:)').finditer
_CLAUSES = re.compile(r'(-|NOT +|\+|)(?:(\w+):)?(?:"([^"]*)"(?:~(\d+))?|(\w+))').findall
_OPERATORS = frozenset(["AND", "OR", "NOT"])
# Most queries have only small ASCII letters and these signs. One pass then parts the words, and shows any other byte.
_PARTED = bytes(byte if 97 <= byte <= 122 else 32 if byte in b' +"()' else 33 for byte in range(256))


class PlainPlans:
    def __init__(self, builder: QueryBuilder) -> None:
        self._builder = builder
        self._readers = [own for own, _ in builder.ascii_readers]
        self.languages = [language for _, own in builder.ascii_readers for language in own]
        self._repeats = [len(own) for _, own in builder.ascii_readers]
        by_number = {own.language.number: own for own in builder.languages}
        self._each_reader = [by_number[language.number] for language in self.languages]
        self._is_possible = not builder.has_long_synonyms
        self._is_settled = builder.reads_ascii_as_typed  # so no language need be asked if it has more to say

    def program(
        self, text: str, plain: bool, keep_stop_words: bool, executor: Executor, held: list[object]
    ) -> bytes | None:
        """A query's lines, or None if it needs the parser. ``held`` gains what must be kept until they have run."""
        if not self._is_possible or len(text) > 1000:
            return None
        plan = text.encode(errors="replace")
        parted = plan.translate(_PARTED)
        if 33 not in parted and not (plain and parted != plan):
            words = parted.decode().split()
        elif found := self._with_care(text, plain, executor, held):
            plan, words = found
        else:
            return None
        if not 0 < len(words) <= MOST_LEAVES:
            return None
        builder = self._builder
        is_ascii = text.isascii()
        is_settled = is_ascii and self._is_settled
        if is_settled and builder.ascii_sees_accents:
            is_settled = not builder.vocabulary.has_accented(words)
        readers = self._readers if is_ascii else self._each_reader
        has_stop_words = not keep_stop_words and not builder.any_stop_words.isdisjoint(words)
        stops = [0] * len(readers)
        if has_stop_words or not is_settled:
            bare, is_flat = self._bare_words(text, words)
            is_unsure = len(readers) > 1 and len(builder.any_stop_words.intersection(bare)) > 1
            if not is_flat and ((has_stop_words and is_unsure) or (not is_settled and len(bare) > 1)):
                return None
            if not is_settled and builder.needs_refining(bare):
                return None
            for place, own in enumerate(builder.stop_words(bare, readers) if has_stop_words else ()):
                stops[place] = sum(1 << number for number, word in enumerate(words) if word in own)
        lines = ["\n"]
        for place, own in enumerate(readers):
            stems = own.analyzer.terms(words)
            if not is_settled:
                kept = [(word, own.language.tag + stem) for word, stem in zip(words, stems, strict=True)]
                if not own.is_simple(*map(list, zip(*kept, strict=True))):
                    return None
            lines.append("\t".join([str(stops[place]), *stems]) + "\n")
            lines[-1] *= self._repeats[place] if is_ascii else 1
        return plan + "".join(lines).encode()

    def _with_care(
        self, text: str, plain: bool, executor: Executor, held: list[object]
    ) -> tuple[bytes, list[str]] | None:
        """The plan and the words of a query with capitals, digits, fields, slop, exclusions or other letters."""
        if not _SHAPE(text) or _GROUPED(text):
            return None
        if "-" in text and any(is_flag_or_number(text, found.start(), found[1]) for found in _MINUS(text)):
            return None
        plan = body = text
        if "~" in text:
            address, kept = executor.field(None)
            held.append(kept)
            plan, body = f"&{address};{plan}", _SLOP.sub('"', body)
        if ":" in text:
            parts, types = (
                _FIELD.split(plan.removeprefix(head := plan[: len(plan) - len(text)])),
                executor.postings.snapshot.fields,
            )
            for place in range(1, len(parts), 2):
                if types.get(parts[place]) != fields.TEXT:
                    return None
                address, kept = executor.field(parts[place])
                held.append(kept)
                parts[place] = f"${address};"
            plan, body = head + "".join(parts), _FIELD.sub("", body)
        typed = [word for word in _WORDS(body) if word not in _OPERATORS]
        if plain and text.split() != typed:
            return None
        words = folding.normalize(" ".join(typed)).split()
        if len(words) != len(typed):
            return None
        stop_words = self._builder.any_stop_words
        if any(own.isupper() and word in stop_words for own, word in zip(typed, words, strict=True)):
            return None  # It may be a name, as IT is.
        return plan.encode(), words

    def _bare_words(self, text: str, words: list[str]) -> tuple[list[str], bool]:
        """The words that have no sign, field or quotation marks, and whether they all stand side by side."""
        if text.replace(" ", "").isalnum() and len(words) == len(text.split()):
            return words, True
        bare = [word for sign, name, _, _, word in _CLAUSES(text) if word and not sign and not name]
        is_flat = "(" not in text and _OPERATORS.isdisjoint(bare)
        return folding.normalize(" ".join(word for word in bare if word not in _OPERATORS)).split(), is_flat

    def leaves(self, text: str, program: bytes) -> list[Words] | None:
        """The words that score in a query that has run as its own plan, or None if it has brackets or operators."""
        clauses = _CLAUSES(text)
        if "(" in text or not _OPERATORS.isdisjoint(clause[-1] for clause in clauses):
            return None
        found: list[Words] = []
        for language, line in zip(self.languages, program.decode().split("\n")[1:], strict=False):
            found += _leaves_in(language, clauses, line.split("\t"))
        return found


def _leaves_in(language: Language, clauses: Sequence[tuple[str, ...]], line: list[str]) -> list[Words]:
    stops, first, kept, dropped = int(line[0]), 1, [], []
    for sign, name, phrase, slop, word in clauses:
        count = 1 if word else len(phrase.split())
        leaf = Words(
            tuple(language.tag + stem for stem in line[first : first + count]), "", name or None, int(slop or 0)
        )
        if word and not (sign or name) and stops >> first - 1 & 1:
            dropped.append(leaf)
        elif sign in ("", "+"):
            kept.append(leaf)
        first += count
    return kept or dropped
