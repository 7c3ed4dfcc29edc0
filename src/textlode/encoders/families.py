"""Which models can be run from their weights, as told by their ``config.json``."""

from typing import Any

from textlode.encoders.rows import ACTIVATIONS

ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_FAMILIES = ("bert", "distilbert", *ROBERTAS)


def activation_of(config: dict[str, Any]) -> str:
    return config.get("hidden_act") or config.get("activation") or "gelu"


def unsupported(config: dict[str, Any]) -> str | None:
    """What keeps a model from being run, if anything does."""
    if (family := config.get("model_type")) not in _FAMILIES:
        return f"the type '{family}'"
    if (positions := config.get("position_embedding_type") or "absolute") != "absolute":
        return f"positions of the type '{positions}'"
    if (activation := activation_of(config)) not in ACTIVATIONS:
        return f"the activation '{activation}'"
    if config.get("auto_map"):
        return "code of its own"
    return "a decoder" if config.get("is_decoder") else None


def task_of(config: dict[str, Any]) -> str:
    """What a model's head is for: "classify" (texts or pairs), "tag", or without such a head "embed"."""
    tasks = {"ForSequenceClassification": "classify", "ForTokenClassification": "tag"}
    architecture = (config.get("architectures") or [""])[0]
    return next((task for ending, task in tasks.items() if architecture.endswith(ending)), "embed")
