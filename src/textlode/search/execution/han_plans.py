"""Writes the plan for a query of Chinese characters alone, with no tree: its pairs, and each character as a hint."""

import re
from operator import add

from textlode.analysis.stop_words import stop_list
from textlode.search.execution.executor import Reading
from textlode.search.execution.kernel import NO_LINES
from textlode.search.execution.tree_plans import boost
from textlode.search.query.builder import OTHER_LANGUAGE, QueryBuilder
from textlode.search.query.hints import CHARACTER, ONE_WORD
from textlode.search.query.tree import Words

_HAN = "[\u4e00-\u9fa5]"
# One character, runs of them, or a run in quotation marks.
han_shape = re.compile(rf'({_HAN}{{1,2}})| *({_HAN}{{2,}}(?: +{_HAN}{{2,}})*) *|["“]({_HAN}{{2,}})["”]').fullmatch
_TERM, _RUNS, _PHRASE = 1, 2, 3


def _pairs(runs: list[str]) -> list[str]:
    return [pair for run in runs for pair in map(add, run, run[1:])]


class HanPlans:
    """Such characters are their own terms, in every language."""

    def __init__(self, builder: QueryBuilder, readings: list[Reading]) -> None:
        self._builder, self._languages = builder, [reading.language for reading in readings]
        usual = builder.languages[0]
        is_usual = len(readings) == 1 or usual.analyzer.language == "chinese"
        # In most indexes, no such query needs its language told, or weighs one language above another.
        self._speaker = (
            usual if is_usual and not builder.is_favoured(usual, stop_list(usual.analyzer.language)) else None
        )
        self._hints = {own.number: f" ?!%{own.number};{boost(CHARACTER)}" for own in self._languages}

    def program(self, shape: re.Match[str]) -> bytes:
        text, kind = shape[shape.lastindex or 0], shape.lastindex
        if kind == _PHRASE:
            return (f'"{" ".join(text)}"' if text[2:] else text).encode() + NO_LINES
        if kind == _TERM and (self._speaker or not text[1:]):
            return text.encode() + NO_LINES
        runs = text.split()
        plan, characters = " ".join(_pairs(runs)), "".join(runs)
        speaker = self._speaker or self._builder.speaker(" ".join(characters))
        if len(characters) > ONE_WORD:
            hint = self._hints[speaker.language.number]
            plan += hint + hint.join(characters)
        if not self._speaker and self._builder.is_favoured(speaker, characters):
            number, others = speaker.language.number, f"\n0{boost(OTHER_LANGUAGE)}"
            plan += "".join("\n0" if own.number == number else others for own in self._languages)
        return plan.encode() + NO_LINES


def han_leaves(shape: re.Match[str], tag: str) -> list[Words]:
    """What scores in the language with a tag, but for the hints."""
    text, kind = shape[shape.lastindex or 0], shape.lastindex
    clauses = [[pair] for pair in _pairs(text.split())] if kind == _RUNS else [list(text) if text[2:] else [text]]
    return [Words(tuple(tag + term for term in terms), "") for terms in clauses]
