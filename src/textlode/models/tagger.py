"""Learns from tagged examples to find fields in text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain as concatenated
from typing import Any, Literal, Self, get_args

import numpy as np

from textlode.core.display import Section
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.protocols import EstimatorLike, StrPath
from textlode.core.saveable import require_array
from textlode.core.threads import parallel_map
from textlode.evaluate.tagging import TaggingScores, tagging_scores
from textlode.extract.crf import CRF
from textlode.extract.decoding import decode
from textlode.extract.examples import Examples, check_token_lists
from textlode.extract.hmm import HMM
from textlode.extract.spans import Extractor, Found
from textlode.extract.tags import ROLES, TagScheme, segments
from textlode.extract.text import batches
from textlode.extract.tokens import Tokenizer, Tokens
from textlode.models.base import SAMPLE, TextModel
from textlode.models.entities import NAME_FIELDS, EntityModel, renamed

MethodName = Literal["crf", "hmm", "window"]
METHODS = get_args(MethodName)
Texts = Iterable[str | Sequence[str]]
Tags = Iterable[Iterable[object]]
_BATCH = 1 << 15  # tokens


class Tagger(Extractor, TextModel):
    """Tags sequences of tokens, and finds the same fields in raw text.

    Args:
        method: a name, or a classifier to slide over the tokens. ``window`` slides a linear SVM.
        word_lists: names with lists of words and phrases, such as your products, for the CRF and the window to use.
        seed: the same seed gives the same model.

    Example:
        >>> tagger = tl.Tagger().fit(["Fly to Oslo", "Go to Rome"] * 5, [[(7, 11, "city")], [(6, 10, "city")]] * 5)
        >>> [span.value for span in tagger.extract("Go to Oslo")]
        ['Oslo']
    """

    model_: Any

    def __init__(
        self,
        method: MethodName | EstimatorLike = "crf",
        word_lists: Mapping[str, Iterable[str]] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.method, self.word_lists, self.seed, self.threads = method, word_lists, seed, threads

    @classmethod
    def pretrained(
        cls, model: StrPath = "entities", *, languages: str | Iterable[str] | None = None, threads: int | None = None
    ) -> Self:
        """A tagger that needs no training. Its model is downloaded once, and needs the ``embeddings`` extra.

        Args:
            model: ``entities``, for ``person``, ``organization``, ``place`` and ``other`` in English, or another
                model's name or folder.
            languages: those that the model knows. A text in another is reported, and not tagged. Default: for
                another model, all.
        """
        tagger = cls(threads=threads)
        tagger.model_ = EntityModel(model, languages)
        tagger.scheme_ = TagScheme(tagger.model_.fields())
        return tagger

    def fit(self, X: Texts, y: Tags, unlabeled: Texts | None = None) -> Self:
        """Learn from tagged examples, and return the model.

        Args:
            X, y: lists of tokens and their lists of tags, or strings and their (start, end, field) spans. Tags are
                BIO, BIOES, BILOU or bare names, with ``O`` outside.
            unlabeled: more strings or lists of tokens, which only the HMM learns from.
        """
        model, examples = self._new_model(), Examples(X, y)
        scheme, tokenizer = TagScheme.of(examples.tags), Tokenizer().imitate(examples.tokens)
        training = examples.tokens, scheme.states(examples.tags), len(scheme.fields), self.threads
        if unlabeled is None:
            model.fit(*training)
        elif isinstance(model, HMM):
            more: list[Any] = [unlabeled] if isinstance(unlabeled, str) else list(unlabeled)
            raw = all(isinstance(item, str) for item in more)
            model.fit(*training, tokenizer.split(more) if raw else Tokens.of(check_token_lists(more)))
        else:
            raise InputError("Only the HMM learns from unlabelled text. Choose the method 'hmm', or leave it out.")
        self.model_, self.scheme_, self.tokenizer_ = model, scheme, tokenizer
        return self

    def predict(self, X: Iterable[Sequence[str]]) -> list[list[str]]:
        """A list of tags for each list of tokens in ``X``, in the scheme of the examples and always well formed."""
        self._check_fitted("model_")
        token_lists = check_token_lists(X)
        if pretrained := self._pretrained:
            return pretrained.tag_lists(token_lists, self.threads)
        runs = batches(np.fromiter(map(len, token_lists), np.int64, len(token_lists)), _BATCH, self.threads)
        tagged = parallel_map(lambda run: self._tag(Tokens.of(token_lists[run[0] : run[1]])), runs, self.threads)
        return list(concatenated.from_iterable(tagged))

    def evaluate(self, X: Texts, y: Tags) -> TaggingScores:
        """Token accuracy, and scores by field and by exact span, on ``X`` and ``y`` as ``fit`` takes them."""
        return tagging_scores(*self.compare(X, y))

    def compare(self, X: Texts, y: Tags) -> tuple[list[Any], list[list[str]]]:
        """The true tags of some examples, and the predicted ones."""
        examples = Examples(X, y, self.field_names())
        truth = list(map(renamed, examples.tags)) if self._pretrained else examples.tags
        if examples.texts is None:
            return truth, self.predict(examples.token_lists)
        return truth, examples.tags_of(self.find(examples.texts))

    def score(self, X: Texts, y: Tags) -> float:
        """The F1 of exact spans, on ``X`` and ``y`` as ``fit`` takes them."""
        return self.evaluate(X, y).span_f1

    def field_names(self) -> list[str]:
        self._check_fitted("model_")
        return self.scheme_.fields[1:]

    def find(self, texts: Sequence[str], threads: int | None = None, ids: Sequence[object] | None = None) -> Found:
        if pretrained := self._pretrained:
            return pretrained.find(texts, threads or self.threads, ids)
        return super().find(texts, threads)

    def unreadable_texts(self, texts: Sequence[str]) -> list[int]:
        return list(self._pretrained.foreign(texts)) if self._pretrained else []

    def name_fields(self) -> list[str]:
        return [field for field in self.field_names() if field in NAME_FIELDS] if self._pretrained else []

    @property
    def _pretrained(self) -> EntityModel | None:
        return model if isinstance(model := vars(self).get("model_"), EntityModel) else None

    def _learnt(self) -> Iterator[Section]:
        title = f"A pretrained Tagger, {self._pretrained.name}" if self._pretrained else repr(self)
        yield title, [{"field": name} for name in self.field_names()]

    def _new_model(self) -> Any:
        lists = self.word_lists or {}
        if not isinstance(lists, Mapping) or any(isinstance(entries, str) for entries in lists.values()):
            raise InputError("word_lists maps each name to a list of entries, such as {'city': ['Oslo', 'New York']}.")
        lists = {name: list(entries) for name, entries in lists.items()}
        if not all(isinstance(entry, str) for entries in lists.values() for entry in entries):
            raise InputError("Each entry of a word list must be a string. Remove the blanks, and quote the numbers.")
        if not isinstance(self.method, EstimatorLike):
            check_choice("tagging method", self.method, METHODS)
        check_number("The seed", self.seed, zero=True, whole=True)
        if self.method == "crf":
            return CRF(lists, self.seed)
        if self.method == "hmm":
            if lists:
                raise InputError("The HMM cannot use word lists. Choose the method 'crf', or leave them out.")
            return HMM()
        from textlode.classify.linear_svm import LinearSVM
        from textlode.extract.window import SlidingWindow

        return SlidingWindow(LinearSVM(C=0.05) if self.method == "window" else self.method, lists)

    def _tag(self, tokens: Tokens) -> list[list[str]]:
        states, _ = decode(self.model_, tokens)
        return self.scheme_.tag_lists(states, tokens.starts)

    def _find(self, texts: Sequence[str]) -> Found:
        self._check_fitted("model_")
        if self._pretrained:
            return self.find(texts)
        tokens = self.tokenizer_.split(texts)
        states, confidence = decode(self.model_, tokens, with_confidence=True)
        first, last = (ends[states[ends] >= ROLES] for ends in segments(states))
        fields = np.array(self.scheme_.fields, object)[states[first] // ROLES]
        return Found.within(tokens.text, fields, tokens.begins[first], tokens.ends[last], confidence[last])

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"word_lists": None, "threads": None}  # the model holds the lists' hashes

    def _verify(self) -> None:
        if not self._pretrained:
            require_array(self.model_.transitions, np.float64, *[len(self.scheme_.fields) + 1] * 2)

    def _try_out(self) -> None:
        if not self._pretrained:  # which is loaded on first use
            self._tag(self.tokenizer_.split(SAMPLE))
