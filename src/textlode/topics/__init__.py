"""Latent spaces of a documents × terms matrix: LSI, PLSA and LDA.

``svd.truncated_svd`` and ``mixtures.fold_in`` are the parts that a search needs, and import no scikit-learn.
"""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
