"""Texts as sparse vectors: kinds of feature, their weights, feature selection and corpus statistics."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "Block": ".space",
        "CharacterGrams": ".features",
        "Metadata": ".own_features",
        "Patterns": ".own_features",
        "Phrases": ".own_features",
        "Texts": ".batch",
        "VectorSpace": ".space",
        "Weighting": ".weighting",
        "WordGrams": ".features",
    },
)
