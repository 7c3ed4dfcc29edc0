"""A safetensors file's matrices as float32, whichever kind of float they were saved in."""

import json
import re
from pathlib import Path

import numpy as np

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
_FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2"}


class Weights:
    """Reads matrices by the names that BERT gives them. ``lasting`` says that the file is never written again.

    The file is mapped, since the safetensors library would copy a table of words that can take a gigabyte.
    """

    def __init__(self, path: Path, lasting: bool = False) -> None:
        memory = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int.from_bytes(memory[:8].tobytes(), "little")
        if start > len(memory):
            raise ValueError(f"{path.name} is damaged, or is only a pointer of Git LFS")
        header = json.loads(memory[8:start].tobytes())
        names = list(header)
        for pattern, replacement in _RENAMED.items():
            names = [re.sub(pattern, replacement, name) for name in names]
        self._entries = dict(zip(names, header.values(), strict=True))
        self._data = memory[start:]
        self._lasting = lasting

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> np.ndarray:
        return self._mapped(name).astype(np.float32)

    def table(self, name: str) -> np.ndarray:
        """A matrix of which few rows are read, in the kind of float that it was saved in."""
        return self._mapped(name) if self._lasting else self._mapped(name).copy()

    def _mapped(self, name: str) -> np.ndarray:
        if name not in self:
            raise ValueError(f"its weights lack {name}")
        entry = self._entries[name]
        start, stop = entry["data_offsets"]
        if stop > len(self._data):
            raise ValueError("its file of weights is cut short")
        kind = import_extra("ml_dtypes", EXTRA).bfloat16 if entry["dtype"] == "BF16" else _FLOATS.get(entry["dtype"])
        if not kind:
            raise ValueError(f"its weights of the type {entry['dtype']} are not supported")
        return self._data[start:stop].view(kind).reshape(entry["shape"])

    def affine(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias."""
        weight = self[f"{name}.weight"]
        return weight, self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float32)
