"""A sentence-embedding model in ONNX form, from Hugging Face or a folder (Reimers and Gurevych 2019)."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from textlode.core.errors import InputError, import_extra
from textlode.core.progress import notice
from textlode.core.threads import parallel_map

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_EXTRA = "embeddings"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
_TOKENIZER, _CONFIG, _POOLING = "tokenizer.json", "config.json", "1_Pooling/config.json"
_MAX_TOKENS = 512


class SentenceModel:
    """Call it with a list of texts to get a row for each. It reads the first 512 tokens of a text.

    ``source`` is a folder or a name on Hugging Face, with ``tokenizer.json`` and ``model.onnx`` or
    ``model_quantized.onnx``, which may be under ``onnx/``. Tokens' vectors are averaged, unless the model's
    ``1_Pooling/config.json`` asks for the first one.
    """

    def __init__(self, source: str | os.PathLike[str] = DEFAULT_MODEL) -> None:
        runtime, tokenizers = import_extra("onnxruntime", _EXTRA), import_extra("tokenizers", _EXTRA)
        local = Path(source).expanduser()
        self.source = str(local.absolute() if local.is_dir() else source)
        folder = local if local.is_dir() else _fetch(self.source)
        if not (network := _network(folder)):
            raise InputError(f"{source} is not an ONNX model: it needs {_TOKENIZER} and one of {', '.join(_NETWORKS)}.")
        self.fingerprint = xxhash.xxh3_64_hexdigest(network.read_bytes())
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = runtime.InferenceSession(network, options, ["CPUExecutionProvider"])
            positions = _settings(folder / _CONFIG).get("max_position_embeddings", _MAX_TOKENS)
            self._encode = _encoder(tokenizers, folder / _TOKENIZER, min(positions, _MAX_TOKENS))
            self._first_token = bool(_settings(folder / _POOLING).get("pooling_mode_cls_token"))
            self._inputs = [given.name for given in self._session.get_inputs()]
            outputs = [output.name for output in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.dimensions = len(self._embed("text"))
        except Exception as error:  # neither library has a base class for its errors
            raise InputError(f"Cannot run {source} as a sentence-embedding model: {error}") from error

    def __call__(self, texts: Sequence[str], threads: int | None = None) -> np.ndarray:
        """Each text is run alone: no time goes to padding, and in a quantised model none can sway another's vector."""
        return np.array(parallel_map(self._embed, texts, threads), np.float32).reshape(len(texts), self.dimensions)

    def _embed(self, text: str) -> np.ndarray:
        encoding = self._encode(text.encode(errors="replace").decode())
        ids = np.array([encoding.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors = self._session.run([self._output], {name: given[name] for name in self._inputs})[0][0]
        return vectors if vectors.ndim == 1 else vectors[0] if self._first_token else vectors.mean(axis=0)

    def __repr__(self) -> str:
        return f"SentenceModel({self.source!r})"


def _encoder(tokenizers: Any, path: Path, length: int) -> Callable[[str], Any]:
    """Encodes up to ``length`` tokens of a text without padding, and takes ``[SEP]`` in it for plain text."""
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    if tokenizers.__version__.startswith("0."):  # the interface before 1.0, which transformers requires
        tokenizer.no_padding()
        tokenizer.enable_truncation(length)
        tokenizer.encode_special_tokens = True
        return tokenizer.encode
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(length)
    return partial(tokenizer.compile().encode, encode_special_tokens=True)


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _network(folder: Path) -> Path | None:
    """The network to run, if the folder holds a whole model."""
    found = (folder / name for name in _NETWORKS if (folder / name).is_file())
    return next(found, None) if (folder / _TOKENIZER).is_file() else None


def _fetch(name: str) -> Path:
    """The model's folder in Hugging Face's cache. The network is used only if it is not there yet."""
    hub = import_extra("huggingface_hub", _EXTRA)
    with suppress(ValueError):  # not a possible name, which is reported below
        cached = hub.try_to_load_from_cache(name, _TOKENIZER)
        if isinstance(cached, str) and _network(Path(cached).parent):
            return Path(cached).parent
    try:
        files = hub.list_repo_files(name)
        network = next((file for file in _NETWORKS if file in files), None)
        if not network or _TOKENIZER not in files:
            raise InputError(f"it has no ONNX files. Choose a model that has, such as {DEFAULT_MODEL}")
        notice(f"Downloading {name} from Hugging Face. This happens once.")
        for file in (_CONFIG, _POOLING, f"{network}_data", network):
            if file in files:
                hub.hf_hub_download(name, file)
        return Path(hub.hf_hub_download(name, _TOKENIZER)).parent  # last, so a broken download is taken up again
    except Exception as error:  # the hub's errors, and those of whichever HTTP client it uses
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name} is not a folder, and cannot be fetched from Hugging Face: {reason}. "
            "Check the name and the connection, or name a folder that holds the model."
        ) from error
