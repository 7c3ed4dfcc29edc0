"""Finds fields in text, by rules and by learned models."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "CRF": ".crf",
        "HMM": ".hmm",
        "Features": ".features",
        "KeyTable": ".keys",
        "Phrases": ".phrases",
        "Rules": ".rules",
        "SlidingWindow": ".window",
        "Span": ".spans",
        "read_examples": ".training_files",
        "TagScheme": ".tags",
        "Tokenizer": ".tokens",
    },
)
