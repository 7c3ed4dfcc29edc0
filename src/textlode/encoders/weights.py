"""A safetensors file's matrices as float32, whichever kind of float they were saved in."""

import re
from pathlib import Path

import numpy as np
from safetensors import safe_open

from textlode.core.errors import import_extra
from textlode.encoders.sources import EXTRA

# DistilBERT's names and those of old checkpoints, as BERT's.
_RENAMED = {
    r"^(bert|distilbert|roberta)\.": "",
    r"^transformer\.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}


class Weights:
    """Reads matrices by the names that BERT gives them."""

    def __init__(self, path: Path) -> None:
        import_extra("ml_dtypes", EXTRA)  # It teaches NumPy bfloat16.
        self._file = safe_open(path, "np")
        names = stored = self._file.keys()
        for pattern, replacement in _RENAMED.items():
            names = [re.sub(pattern, replacement, name) for name in names]
        self._names = dict(zip(names, stored, strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise ValueError(f"its weights lack {name}")
        values = self._file.get_tensor(self._names[name])
        if values.dtype.kind in "iu":
            raise ValueError(f"{name} holds integers, not floats")
        return values.astype(np.float32, copy=False)

    def affine(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias."""
        weight = self[f"{name}.weight"]
        return weight, self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float32)
