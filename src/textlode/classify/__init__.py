"""Classifiers of matrices, in scikit-learn's style. ``y`` is a label a row, or a 0/1 matrix for multi-label data."""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
