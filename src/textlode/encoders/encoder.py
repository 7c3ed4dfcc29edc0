"""``Encoder``: a pretrained transformer, and the jobs that its head can do."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from textlode.core.errors import InputError, TextlodeError, import_extra
from textlode.core.threads import chunks, parallel_map, thread_count
from textlode.encoders.exported import Exported
from textlode.encoders.pooling import Pooling, unit
from textlode.encoders.settings import Settings
from textlode.encoders.sources import EXTRA, WEIGHTS, Identity, ModelFiles, stamp
from textlode.encoders.tagging import TaggedSpan, Words
from textlode.encoders.tokenizer import Tokenizer, Tokens
from textlode.encoders.transformer import Transformer
from textlode.encoders.weights import Weights

Item = TypeVar("Item")

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH_TOKENS = 128, 1024  # Larger batches are a little faster, and smaller ones keep every thread busy.
_CHARACTERS_A_TOKEN = 4  # roughly
_TAGGED_AT_ONCE = 256
_BY_REVISION: "WeakValueDictionary[tuple[str, str | None], Encoder]" = WeakValueDictionary()


class Encoder:
    """A pretrained BERT, DistilBERT, RoBERTa or XLM-R model. Call it with texts to get a vector for each.

    It keeps to the model's own pooling, prompts and length, and a text's result never depends on the other texts.

    Args:
        model: A name on Hugging Face, which is downloaded once, or a folder. It needs safetensors or ONNX files.
        revision: A commit, tag or branch of a model on Hugging Face. By default, the one downloaded last.

    Attributes:
        identity: The model's name, revision and checksum, which an index or a saved model records.
        labels: What ``classify`` or ``tag`` chooses from. It is empty for a model with no such head.
        max_tokens: How many tokens of a text are read. Only ``tag`` reads on.
        dimensions: The length of a vector, or 0 for a model that was made for another job.

    Example:
        >>> vectors = tl.Encoder()(["Where is my card?", "My card has not come"])
    """

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, revision: str | None = None) -> None:
        import_extra("onnxruntime", EXTRA)
        if not isinstance(model, str | os.PathLike):
            raise InputError(f"A model is a name on Hugging Face or a folder, not {type(model).__name__}.")
        self._name = os.fspath(model)
        with self._running():
            files = ModelFiles(model, revision)
            self.identity: Identity = files.identity()
            settings = self._settings = Settings(files)
            self.labels: list[str] = settings.labels
            self.max_tokens: int = settings.length
            self._tokenizer = Tokenizer(files, settings.length, settings.lowercase)
            self._network: Transformer | Exported
            if files.network.name == WEIGHTS:
                self._network = Transformer(Weights(files.network, bool(files.revision)), settings, self._tokenizer)
            else:
                self._network = Exported(files.network)
            self._pooling = Pooling(files, self._network.pools)
            first = [self._tokenizer("text")]  # which shows any fault now
            vectors = self._vectors(first, 0) if self._network.embeds else np.zeros((1, 0))
            if not np.isfinite(vectors).all():
                raise ValueError("its results are not numbers")
            # The states under a head for classes or tags give cosines that mean little.
            self.dimensions: int = vectors.shape[1] if settings.task == "embed" or self._pooling.stated else 0

    def __call__(self, texts: Iterable[str], threads: int | None = None) -> np.ndarray:
        """A float32 row of length 1 for each text, read with the model's prompt for documents if it has one."""
        return self._embed(texts, self._settings.prompt, threads)

    def queries(self, texts: Iterable[str], threads: int | None = None) -> np.ndarray:
        """Embed ``texts`` with the model's prompt for queries."""
        return self._embed(texts, self._settings.query_prompt, threads)

    def score_pairs(self, pairs: Iterable[tuple[str, str]], threads: int | None = None) -> np.ndarray:
        """A cross-encoder's logit for each of some ``pairs``, such as a query and a passage. Higher is better."""
        if self._settings.task != "classify" or len(self.labels) > 2:
            raise self._unable("score pairs", "a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2")
        checked = [_texts(pair, "A pair") for pair in _listed(pairs, "The pairs")]
        if any(len(pair) != 2 for pair in checked):
            raise InputError("Each pair must be two texts, as in [(query, passage)].")
        logits = self._logits(checked, threads)
        return logits[:, 0] if len(self.labels) == 1 else logits[:, 1] - logits[:, 0]

    def classify(self, texts: Iterable[str], threads: int | None = None) -> np.ndarray:
        """A row of probabilities for each of some ``texts``, with a column for each of ``labels``."""
        if self._settings.task != "classify":
            raise self._unable("classify", "a model that was trained to classify texts")
        logits = self._logits([[text] for text in _texts(texts)], threads)
        return np.exp(-np.logaddexp(0, -logits)) if self._settings.multilabel else _softmax(logits)

    def tag(self, texts: Iterable[str], threads: int | None = None, *, pooled: bool = False) -> list[list[TaggedSpan]]:
        """The spans of some ``texts``, as (start, stop, label, score). A long one is read in overlapping windows.

        Each word takes its likeliest tag. With ``pooled``, a span's words choose its label together, so a name whose
        kind is in doubt stays whole.
        """
        if self._settings.task != "tag":
            raise self._unable("tag", "a model that was trained to classify tokens, such as dslim/bert-base-NER")
        listed, pieces = _texts(texts), cache(self._tokenizer.pieces)
        spans = []
        for start, stop in chunks(len(listed), _TAGGED_AT_ONCE):
            words = [Words(text, pieces) for text in listed[start:stop]]
            windows = [list(own.windows(self._tokenizer)) for own in words]
            tokens = [window.tokens for own in windows for window in own]
            sizes = [len(own.ids) for own in tokens]
            logits = iter(self._map(lambda batch: self._network.logits(batch, False), tokens, sizes, threads))
            for own, parts in zip(words, windows, strict=True):
                rows = [found[part.firsts] for part, found in zip(parts, islice(logits, len(parts)), strict=True)]
                join = own.pooled_spans if pooled else own.spans
                spans.append(join(_softmax(np.concatenate(rows)), self.labels) if rows else [])
        return spans

    def _embed(self, texts: Iterable[str], prompt: str, threads: int | None) -> np.ndarray:
        prompted = [[prompt + text] for text in _texts(texts)]
        if not self.dimensions:
            raise self._unable("embed", f"a sentence-embedding model, such as {DEFAULT_MODEL}")
        skipped = len(self._tokenizer(prompt).ids) - len(self._tokenizer.closing) if prompt else 0
        vectors = self._map_texts(lambda batch: self._vectors(batch, skipped), prompted, threads)
        return np.array(vectors, np.float32).reshape(len(prompted), self.dimensions)

    def _vectors(self, batch: Sequence[Tokens], prompt_length: int) -> np.ndarray:
        states = self._network.states(batch, self._pooling.first_only)
        return unit(np.array([self._pooling(rows, prompt_length) for rows in states]))

    def _logits(self, inputs: list[list[str]], threads: int | None) -> np.ndarray:
        logits = self._map_texts(lambda batch: self._network.logits(batch, True), inputs, threads)
        with self._running():
            return np.array(logits, np.float32).reshape(len(inputs), len(self.labels))

    def _map_texts(self, run: Callable[[list[Tokens]], Any], inputs: list[list[str]], threads: int | None) -> list[Any]:
        """Tokenise texts or pairs on the thread that runs them."""
        sizes = [min(self.max_tokens, sum(map(len, texts)) // _CHARACTERS_A_TOKEN + 2) for texts in inputs]
        return self._map(lambda batch: run([self._tokenizer(*texts) for texts in batch]), inputs, sizes, threads)

    def _map(self, run: Callable[[list[Item]], Any], items: list[Item], sizes: list[int], threads: int | None) -> Any:
        """One result an item, from batches of a few hundred tokens that are spread over the threads."""
        with self._running():
            return list(chain.from_iterable(parallel_map(run, _batches(items, sizes, threads), threads)))

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except (TextlodeError, MemoryError):
            raise
        except Exception as error:  # None of the libraries has a base class for its errors.
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip().rstrip(".")
            raise InputError(f"Cannot run {self._name}: {reason}. Check its files, or choose another model.") from error

    def _unable(self, job: str, suitable: str) -> InputError:
        return InputError(f"{self._name} cannot {job}. Choose {suitable}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return recorded_encoder, (self.identity,)

    def __repr__(self) -> str:
        return f"Encoder({self.identity.name!r})"


def load_encoder(model: str, revision: str | None = None) -> Encoder:
    """An encoder that the whole process shares. A folder is read again when its files change."""
    return _BY_REVISION.get((model, revision)) or _shared(model, revision, stamp(model))


@lru_cache(maxsize=3)
def _shared(model: str, revision: str | None, stamp: tuple[Any, ...]) -> Encoder:
    encoder = Encoder(model, revision)
    if encoder.identity.revision:
        _BY_REVISION[encoder.identity[:2]] = encoder
    return encoder


def recorded_encoder(identity: Sequence[Any]) -> Encoder:
    """The very model that an ``identity`` describes. One whose files have changed since is refused."""
    name, revision, checksum = identity
    encoder = load_encoder(name, revision)
    if encoder.identity.checksum != checksum:
        raise InputError(f"The model {name} has changed since it was used here. Put its files back, or train again.")
    return encoder


def _batches(items: list[Item], sizes: list[int], threads: int | None) -> Iterator[list[Item]]:
    """Runs of items, which shrink towards the end so that the threads finish together."""
    least, most = _BATCH_TOKENS
    left, shares = sum(sizes), 2 * thread_count(threads)
    start = filled = 0
    for stop, size in enumerate(sizes):
        if filled and filled + size > max(least, min(most, left // shares)):
            yield items[start:stop]
            left -= filled
            start, filled = stop, 0
        filled += size
    if items:
        yield items[start:]


def _listed(given: Any, what: str) -> list[Any]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{what} must be a list, not {type(given).__name__}. Put a single one in brackets.")
    return list(given)


def _texts(given: Any, what: str = "The texts") -> list[str]:
    texts = _listed(given, what)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{what} must be strings, and item {number} is {type(text).__name__}.")
    return texts


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
