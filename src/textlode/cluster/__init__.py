"""Clustering of the rows of a matrix, one algorithm a file."""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
