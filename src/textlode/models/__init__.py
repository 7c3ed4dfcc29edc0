"""Models that take documents and give answers, in scikit-learn's style."""
