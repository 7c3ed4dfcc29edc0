"""Models that take documents and give answers, in scikit-learn's style."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "Classifier": ".classifier",
        "Clusterer": ".clusterer",
        "Scorer": ".learning",
        "Tagger": ".tagger",
        "Theme": ".themes",
        "TopicModel": ".topic_model",
        "Vectorizer": ".vectorizer",
    },
)
