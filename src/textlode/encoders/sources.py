"""Where a model's files are, in a folder or from Hugging Face, and what tells one model from another."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from textlode.core.errors import InputError, import_extra
from textlode.core.progress import notice
from textlode.encoders.families import task_of, unsupported

EXTRA = "embeddings"
CONFIG, WEIGHTS, TOKENIZER, WORDPIECES = "config.json", "model.safetensors", "tokenizer.json", "vocab.txt"
MODULES = "modules.json"
_EXPORTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
_SETTINGS = re.compile(
    r"(config|modules|tokenizer_config|sentence_\w+_config|config_sentence_transformers)\.json"
    r"|\d+_\w+/(config\.json|model\.safetensors)"
)
_BLOCK = 1 << 18


class Identity(NamedTuple):
    """A model's name or folder, its commit on Hugging Face (None for a folder), and a checksum of its files."""

    name: str
    revision: str | None
    checksum: str


class ModelFiles:
    """The files that a model is run from. ``network`` is its safetensors file, or else an ONNX one."""

    def __init__(self, source: str | os.PathLike[str], revision: str | None = None) -> None:
        local = Path(source).expanduser()
        if os.fspath(source) and local.is_dir():
            self.name, self.folder, self.revision = str(local.absolute()), local, None
        elif local.is_absolute() or os.fspath(source)[:1] in ("", "."):
            raise InputError(f"There is no folder '{source}'. Name one that holds a model, or a model on Hugging Face.")
        else:
            self.name = os.fspath(source)
            self.folder = _fetch(self.name, revision)
            self.revision = self.folder.name
        self._needed = _needed(self.name, _listing(self.folder), self.settings(CONFIG))
        self.network, self.vocabulary = (self.folder / name for name in self._needed[-2:])

    def settings(self, name: str) -> Any:
        """What a JSON file holds, or an empty dict if there is no such file."""
        return _read_json(self.folder / name)

    def identity(self) -> Identity:
        digest = xxhash.xxh3_64()
        for name in self._needed:
            with (self.folder / name).open("rb") as file:
                while block := file.read(_BLOCK):
                    digest.update(block)
        return Identity(self.name, self.revision, digest.hexdigest())


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Copy or download the model again.") from error


def stamp(model: str) -> tuple[Any, ...]:
    """What changes when a folder's files do, and is quick to find. A name on Hugging Face has an empty one."""
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 (this one does not raise)
    with suppress(OSError, ValueError):
        found = [(folder / name).stat() for name in sorted(_listing(folder))] if model and folder.is_dir() else []
        return tuple((own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for own in found)
    return ()


def _listing(folder: Path) -> list[str]:
    paths = (*folder.glob("*"), *folder.glob("[0-9]*/*"), *folder.glob("onnx/*"))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _needed(model: str, files: Iterable[str], config: dict[str, Any]) -> list[str]:
    """Which of a model's files are read. The last two are its network and its vocabulary."""
    present = set(files)
    obstacle = unsupported(config)
    networks = [name for name in (() if obstacle else (WEIGHTS,)) + _EXPORTS if name in present]
    vocabularies = [name for name in (TOKENIZER, WORDPIECES) if name in present]
    if not networks and obstacle and "model_type" in config:
        raise InputError(
            f"{model} has {obstacle}, which is not supported. "
            "Choose a BERT, DistilBERT, RoBERTa or XLM-R model, or one with ONNX files."
        )
    if not networks:
        raise InputError(f"{model} is not a model: it needs {CONFIG} and {WEIGHTS}, or one of {', '.join(_EXPORTS)}.")
    if not vocabularies:
        raise InputError(f"{model} has no {TOKENIZER}. Save its tokenizer there with transformers' save_pretrained.")
    others = sorted(name for name in present if _SETTINGS.fullmatch(name) or name == f"{networks[0]}_data")
    return [*others, networks[0], vocabularies[0]]


def is_local(model: str, revision: str | None) -> bool:
    """Whether a model can be loaded with no download. A folder's name is absolute here, as an ``Identity`` has it."""
    return Path(model).is_dir() or _cached(model, revision) is not None


def _fetch(name: str, revision: str | None) -> Path:
    """The model's folder in Hugging Face's cache. A model that is there works without the network."""
    if not (folder := _cached(name, revision)):
        return _download(name, revision)
    # transformers downloads a sentence model without the files that say how to pool.
    if (
        (folder / WEIGHTS).exists()
        and not (folder / MODULES).exists()
        and task_of(_read_json(folder / CONFIG)) == "embed"
    ):
        with suppress(InputError):
            _download(name, folder.name)
    return folder


def _cached(name: str, revision: str | None) -> Path | None:
    hub = import_extra("huggingface_hub", EXTRA)
    with suppress(ValueError, InputError):  # not a possible name, or not whole: both are for the download to tell
        for vocabulary in TOKENIZER, WORDPIECES:
            if isinstance(path := hub.try_to_load_from_cache(name, vocabulary, revision=revision), str):
                folder = Path(path).parent
                _needed(name, _listing(folder), _read_json(folder / CONFIG))
                return folder
    return None


def _download(name: str, revision: str | None) -> Path:
    hub = import_extra("huggingface_hub", EXTRA)

    def fetch(file: str) -> Path:
        return Path(hub.hf_hub_download(name, file, revision=revision))

    try:
        files = hub.list_repo_files(name, revision=revision)
        needed = _needed(name, files, _read_json(fetch(CONFIG)) if CONFIG in files else {})
        if not all(isinstance(hub.try_to_load_from_cache(name, file, revision=revision), str) for file in needed):
            notice(f"Downloading {name} from Hugging Face. This happens once.")
        return [fetch(file) for file in needed][-1].parent  # The vocabulary is last, so a broken download is resumed.
    except InputError:
        raise
    except Exception as error:  # the hub's errors, and those of whichever HTTP client it uses
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name} is not a folder, and cannot be fetched from Hugging Face: {reason}. "
            "Check the name and the connection, or name a folder that holds the model."
        ) from error
