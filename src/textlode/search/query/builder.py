"""Turns the words of a query into terms and phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product

from textlode.analysis import Analyzer, Token
from textlode.analysis.tokenizer import is_unspaced
from textlode.core.lazy import on_demand
from textlode.search.query.tree import AnyTerm, Boolean, Node, Words
from textlode.search.query.vocabulary import Vocabulary

_MAX_VARIANTS = 32  # of one phrase, by accents or by synonyms
_ALWAYS_JOIN = (".", "_", "::")
_JOIN_DIGITS = ("-", "/", ":", ",", "#")


def _joined(text: str, left: Token, right: Token) -> bool:
    """Whether two tokens read as one name or number: os.path, max_size, INV-20417 or 3.14, but not well-known."""
    between = text[left.stop : right.start]
    return between in _ALWAYS_JOIN or (between in _JOIN_DIGITS and any(map(str.isdigit, left.word + right.word)))


class QueryBuilder:
    def __init__(self, analyzer: Analyzer, vocabulary: Vocabulary) -> None:
        self.analyzer, self.vocabulary = analyzer, vocabulary

    @on_demand
    def long_synonyms(self) -> list[list[Words]]:
        """The groups of synonyms that have an entry of several words. The analyser has merged the rest."""
        groups = [
            list({terms: Words(terms, entry) for entry in group if (terms := self._terms(entry))}.values())
            for group in self.analyzer.synonyms
        ]
        return [group for group in groups if len(group) > 1]

    def _terms(self, text: str) -> tuple[str, ...]:
        return tuple(token.term for token in self.analyzer.tokens(text))

    def _swaps(self, terms: tuple[str, ...]) -> Iterator[tuple[int, int, Words]]:
        """Each run of ``terms`` that has a synonym: its start, its stop, and that synonym."""
        for group in self.long_synonyms:
            for entry, start in product(group, range(len(terms))):
                if terms[start : (stop := start + len(entry.terms))] == entry.terms:
                    yield from ((start, stop, other) for other in group if other is not entry)

    def synonyms(self, terms: tuple[str, ...], field: str | None) -> list[Node]:
        """The other ways to say any run of some bare words."""
        return list(dict.fromkeys(replace(other, field=field) for _, _, other in self._swaps(terms)))

    def phrase(self, tokens: Sequence[Token], field: str | None, slop: int = 0) -> Node:
        """Tokens that must stand together. A word typed without its accents finds the words that have them."""
        label, slop = " ".join([token.word for token in tokens]), slop if len(tokens) > 1 else 0
        if not self.analyzer.stems_see_accents:
            return Words(tuple([token.term for token in tokens]), label, field, slop)
        choices = [self.vocabulary.accent_variants(token.word, token.term) for token in tokens]
        if len(tokens) == 1 and len(choices[0]) > 1:
            return AnyTerm(tuple(choices[0]), label, field)
        spellings = tuple(Words(terms, label, field, slop) for terms in islice(product(*choices), _MAX_VARIANTS))
        return Boolean(should=spellings) if spellings[1:] else spellings[0]

    def together(self, tokens: Sequence[Token], field: str | None, slop: int = 0) -> Node:
        """Tokens as one clause: a whole address if they are one, or else a phrase and its synonyms."""
        words = [token for token in tokens if token.word[0] != "<"]
        last = tokens[-1]
        if len(words) < len(tokens) and (last.start, last.stop) == (words[0].start, max(last.stop, words[-1].stop)):
            return Words((last.term,), last.word[1:-1], field)
        node = self.phrase(words, field, slop)
        if not self.long_synonyms:
            return node
        terms = tuple(token.term for token in words)
        others = [
            Words(said := (*terms[:start], *other.terms, *terms[stop:]), other.label, field, slop if said[1:] else 0)
            for start, stop, other in islice(self._swaps(terms), _MAX_VARIANTS)
        ]
        return Boolean(should=(node, *others)) if others else node

    def apart(self, text: str, tokens: Sequence[Token], field: str | None, plain: bool) -> list[tuple[Node, bool]]:
        """Bare tokens as separate clauses, each with whether it is a stop word.

        Text with no spaces (Chinese, Japanese, Thai) becomes its overlapping pairs of characters. Unless the query
        is ``plain``, names and numbers stay whole, and an address stands for itself and not for its parts.
        """
        if len(tokens) == 1:
            return [(self.phrase(tokens, field), tokens[0].word in self.analyzer.stop_words)]
        addresses = [token for token in tokens if token.word[0] == "<"]
        covered = set() if plain else {at for token in addresses for at in range(token.start, token.stop)}
        runs: list[list[Token]] = []
        for token in tokens[: len(tokens) - len(addresses)]:
            if token.start in covered:
                continue
            if runs and self._continues(text, runs[-1][-1], token, plain):
                runs[-1].append(token)
            else:
                runs.append([token])
        clauses: list[tuple[Node, bool]] = [
            (Words((token.term,), token.word[1:-1], field), False) for token in addresses
        ]
        for run in runs:
            if len(run) > 2 and is_unspaced(run[0].word):
                clauses += [(self.phrase(pair, field), False) for pair in pairwise(run)]
            else:
                clauses.append((self.phrase(run, field), len(run) == 1 and run[0].word in self.analyzer.stop_words))
        return clauses

    @staticmethod
    def _continues(text: str, left: Token, right: Token, plain: bool) -> bool:
        if is_unspaced(left.word) or is_unspaced(right.word):
            return left.stop == right.start and is_unspaced(left.word) and is_unspaced(right.word)
        return not plain and _joined(text, left, right)

    def prefix(self, token: Token, field: str | None) -> Node:
        terms = self.analyzer.terms(self.vocabulary.starting_with(token.word))
        return AnyTerm(tuple(sorted(set(terms))), f"{token.word}*", field)

    def fuzzy(self, token: Token, edits: int | None, field: str | None) -> Node:
        """Words within some edits of this one. The word itself scores once more, so it ranks above its neighbours."""
        terms = self.analyzer.terms([word for word, _, _ in self.vocabulary.near(token.word, edits)])
        return Boolean(
            should=(AnyTerm(tuple(sorted(set(terms))), f"{token.word}~", field), self.phrase([token], field))
        )
