"""From a text's hidden states to one vector, by the modules that a sentence-transformers model lists."""

from collections.abc import Callable
from typing import Any

import numpy as np

from textlode.encoders.sources import CONFIG, MODULES, WEIGHTS, ModelFiles
from textlode.encoders.weights import Weights

Step = Callable[[np.ndarray], np.ndarray]

# Each mode's older name, and what it makes of the rows. Several are joined in this order.
_MODES: dict[str, tuple[str, Step]] = {
    "cls": ("cls_token", lambda rows: rows[0]),
    "max": ("max_tokens", lambda rows: rows.max(axis=0)),
    "mean": ("mean_tokens", lambda rows: rows.sum(axis=0) / len(rows)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda rows: rows.sum(axis=0) / len(rows) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda rows: np.average(rows, 0, np.arange(1, len(rows) + 1))),
    "lasttoken": ("lasttoken", lambda rows: rows[-1]),
}
_ACTIVATIONS: dict[str, Step] = {"Tanh": np.tanh, "Identity": np.asarray, "ReLU": lambda row: np.maximum(row, 0)}


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, at length 1."""
    return vectors / np.maximum(np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True)), 1e-12)


class Pooling:
    """A model that lists no modules has its rows averaged. ``done`` says that its network has pooled them already."""

    def __init__(self, files: ModelFiles, done: bool) -> None:
        config = files.settings(f"1_Pooling/{CONFIG}")
        self._steps: list[Step] = []
        for module in [] if done else files.settings(MODULES):
            kind = module["type"].rpartition(".")[2]
            if kind == "Pooling":
                config = files.settings(f"{module['path']}/{CONFIG}")
            elif kind == "Dense":
                self._steps.append(_dense(files, module["path"]))
            elif kind == "Normalize":
                self._steps.append(unit)
            elif kind != "Transformer":
                raise ValueError(f"its module '{kind}' is not supported")
        self.stated = done or bool(config)
        self._modes = ["cls"] if done else _modes(config)
        self._with_prompt = config.get("include_prompt", True)
        self.first_only = self._modes == ["cls"] and self._with_prompt

    def __call__(self, rows: np.ndarray, prompt_length: int) -> np.ndarray:
        kept = rows if self._with_prompt or prompt_length >= len(rows) else rows[prompt_length:]
        vector = np.concatenate([_MODES[mode][1](kept) for mode in self._modes])
        for step in self._steps:
            vector = step(vector)
        return vector


def _modes(config: dict[str, Any]) -> list[str]:
    names = {f"pooling_mode_{old}": mode for mode, (old, _) in _MODES.items()}
    older = [names.get(key, key) for key in names | config if key.startswith("pooling_mode_") and config.get(key)]
    asked = config.get("pooling_mode") or older or "mean"
    modes = [asked] if isinstance(asked, str) else list(asked)
    if unknown := [mode for mode in modes if mode not in _MODES]:
        raise ValueError(f"its pooling '{unknown[0]}' is not supported")
    return modes


def _dense(files: ModelFiles, folder: str) -> Step:
    name = files.settings(f"{folder}/{CONFIG}").get("activation_function", "Tanh").rpartition(".")[2]
    if name not in _ACTIVATIONS:
        raise ValueError(f"its activation '{name}' is not supported")
    weight, bias = Weights(files.folder / folder / WEIGHTS).affine("linear")
    return lambda vector: _ACTIVATIONS[name](np.einsum("oi,i->o", weight, vector) + bias)
