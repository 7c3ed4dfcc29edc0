"""A model that comes as an ONNX file, which is run as it is."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from textlode.encoders.linear import open_session
from textlode.encoders.tokenizer import Tokens


class Exported:
    """Runs each sequence alone, since a quantised export takes one scale for a whole batch."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        self._inputs = {given.name: given.type for given in self._session.get_inputs()}
        outputs = [output.name for output in self._session.get_outputs()]
        self.pools = "sentence_embedding" in outputs
        self._states = "sentence_embedding" if self.pools else outputs[0]
        self.embeds = self._states != "logits"
        self._logits = "logits" if "logits" in outputs else outputs[0]

    def states(self, batch: Sequence[Tokens], first_only: bool) -> list[np.ndarray]:
        """Each sequence's last hidden states, a row a token, or one row if the file ``pools`` them itself."""
        return [self._run(tokens, self._states) for tokens in batch]

    def logits(self, batch: Sequence[Tokens], first_only: bool) -> list[np.ndarray]:
        return [self._run(tokens, self._logits) for tokens in batch]

    def _run(self, tokens: Tokens, output: str) -> np.ndarray:
        given = {"input_ids": tokens.ids, "attention_mask": [1] * len(tokens.ids), "token_type_ids": tokens.types}
        inputs = {
            name: np.array([given[name]], np.int32 if kind == "tensor(int32)" else np.int64)
            for name, kind in self._inputs.items()
        }
        return np.atleast_2d(self._session.run([output], inputs)[0][0]).astype(np.float32, copy=False)
