"""Clustering of the rows of a matrix, one algorithm a file."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "Agglomerative": ".agglomerative",
        "Canopies": ".canopies",
        "Hierarchy": ".hierarchy",
        "InformationBottleneck": ".bottleneck",
        "MultinomialMixture": ".mixture",
        "SphericalKMeans": ".kmeans",
        "find_canopies": ".canopies",
        "structure_distance": ".structure",
    },
)
