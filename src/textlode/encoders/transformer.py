"""BERT and its kin, run from their weights (Devlin et al. 2019). They differ in names, positions and heads.

Each layer's inputs are centred and scaled by a fixed sample of text as the model loads, which keeps BERT's few outsize
dimensions from using up the 8 bits. Loading is too quick to need a cache of converted models.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from textlode.encoders.attention import attend
from textlode.encoders.families import activation_of
from textlode.encoders.linear import Linear, scratch
from textlode.encoders.rows import add_and_normalize
from textlode.encoders.settings import Settings
from textlode.encoders.tokenizer import Tokenizer, Tokens
from textlode.encoders.weights import Weights

# What the layers take their inputs' sizes from. It is fixed, so that a model always gives the same results.
_SAMPLE = (
    "Where is my new card? I ordered it on 3 March, and it still hasn't come.",
    "Maria Keller, who led the study at the University of Leeds, said that prices rose by 4.5% (see Table 2). "
    "The film is long, but never dull: we loved it! Das Wetter in Köln ist schön. Это хорошая книга. 今天下雨。",
)


class _Layer:
    def __init__(self, weights: Weights, name: str, activation: str) -> None:
        projections = [weights.affine(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        self.project = Linear(np.vstack([own[0] for own in projections]), np.hstack([own[1] for own in projections]))
        self.merge = Linear(*weights.affine(f"{name}.attention.output.dense"))
        self.first_norm = weights.affine(f"{name}.attention.output.LayerNorm")
        self.expand = Linear(*weights.affine(f"{name}.intermediate.dense"), activation)
        self.contract = Linear(*weights.affine(f"{name}.output.dense"))
        self.second_norm = weights.affine(f"{name}.output.LayerNorm")


class Transformer:
    """Runs sequences end to end in one matrix, with no padding. Sums of integers are exact, and all else is done
    row by row or sequence by sequence, so the company that a sequence keeps changes no bit of its result.
    """

    embeds = True
    pools = False

    def __init__(self, weights: Weights, settings: Settings, tokenizer: Tokenizer) -> None:
        config = settings.config
        self._heads = int(config.get("num_attention_heads") or config["n_heads"])
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._words = weights.table("embeddings.word_embeddings.weight")
        self._positions = weights["embeddings.position_embeddings.weight"][settings.first_position :]
        types = "embeddings.token_type_embeddings.weight"
        self._types = weights[types] if types in weights else np.zeros_like(self._positions[:1])
        self._norm = weights.affine("embeddings.LayerNorm")
        self._head = _head(weights) if settings.task != "embed" else []
        self._layers: list[_Layer] = []
        # Layers are read and shown the sample one by one, so only one is ever held as floats.
        rows, starts = self._embed([tokenizer(text) for text in _SAMPLE])
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            self._layers.append(_Layer(weights, f"encoder.layer.{number}", activation_of(config)))
            rows = self._transform(self._layers[-1], rows, starts, False)

    def states(self, batch: Sequence[Tokens], first_only: bool) -> list[np.ndarray]:
        """Each sequence's last hidden states, a row a token. ``first_only`` says that no other row is needed."""
        rows, starts = self._embed(batch)
        for layer in self._layers:
            rows = self._transform(layer, rows, starts, first_only and layer is self._layers[-1])
        return [rows[start:stop] for start, stop in pairwise(range(len(starts)) if first_only else starts.tolist())]

    def logits(self, batch: Sequence[Tokens], first_only: bool) -> list[np.ndarray]:
        """What the model's head makes of those rows."""
        results = self.states(batch, first_only)
        for weight, bias, activation in self._head[None if first_only else -1 :]:
            results = [activation(np.einsum("ti,oi->to", rows, weight) + bias) for rows in results]
        return results

    def _embed(self, batch: Sequence[Tokens]) -> tuple[np.ndarray, np.ndarray]:
        lengths = [len(tokens.ids) for tokens in batch]
        starts = np.cumsum([0, *lengths], dtype=np.int64)
        ids = np.fromiter(chain.from_iterable(tokens.ids for tokens in batch), np.int64)
        rows = self._words[ids].astype(np.float32, copy=False)
        types = np.fromiter(chain.from_iterable(tokens.types for tokens in batch), np.int64)
        rows += self._types.take(types, axis=0, mode="clip")
        self._normalize(rows, self._positions[np.arange(len(rows)) - np.repeat(starts[:-1], lengths)], self._norm)
        return rows, starts

    def _transform(self, layer: _Layer, rows: np.ndarray, starts: np.ndarray, first_only: bool) -> np.ndarray:
        projected = layer.project(rows)
        if projected.shape[1] != 3 * rows.shape[1] or self._heads < 1 or rows.shape[1] % self._heads:
            raise ValueError("its attention heads do not fit its width")
        mixed = scratch("mixed", len(rows), rows.shape[1], np.float32)
        attend(projected, starts, int((starts[1:] - starts[:-1]).max()), self._heads, mixed)
        if first_only:
            rows, mixed = rows[starts[:-1]], mixed[starts[:-1]]
        self._normalize(rows, layer.merge(mixed), layer.first_norm)
        self._normalize(rows, layer.contract(layer.expand(rows)), layer.second_norm)
        return rows

    def _normalize(self, rows: np.ndarray, added: np.ndarray, norm: tuple[np.ndarray, np.ndarray]) -> None:
        if not rows.shape[1:] == added.shape[1:] == norm[0].shape == norm[1].shape:
            raise ValueError("the shapes of its weights do not fit each other")
        add_and_normalize(rows, added, *norm, self._epsilon)


def _head(weights: Weights) -> list[tuple[np.ndarray, np.ndarray, Any]]:
    """The dense layers from hidden states to logits. A head for tokens uses only the last."""
    hidden = {"classifier.dense": np.tanh, "pre_classifier": lambda rows: np.maximum(rows, 0), "pooler.dense": np.tanh}
    layers = [(*weights.affine(name), activation) for name, activation in hidden.items() if f"{name}.weight" in weights]
    last = "classifier.out_proj" if "classifier.out_proj.weight" in weights else "classifier"
    return [*layers[:1], (*weights.affine(last), np.asarray)]
