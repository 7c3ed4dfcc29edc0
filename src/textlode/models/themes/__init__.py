"""``TopicModel`` and ``Clusterer``, and how their themes are described."""
