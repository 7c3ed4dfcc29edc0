"""Models that take documents and give answers, in scikit-learn's style."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "BlendedScorer": ".unlabeled",
        "Classifier": ".classifier",
        "Clusterer": ".clusterer",
        "CollectiveScorer": ".linked",
        "LinkTopicScorer": ".link_topics",
        "RuleScorer": ".rules",
        "Scorer": ".learning",
        "Tagger": ".tagger",
        "Theme": ".themes",
        "TopicModel": ".topic_model",
        "TwoViewScorer": ".co_training",
        "Vectorizer": ".vectorizer",
    },
)
