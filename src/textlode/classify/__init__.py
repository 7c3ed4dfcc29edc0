"""Classifiers of matrices, in scikit-learn's style. ``y`` is a label a row, or a 0/1 matrix for multi-label data."""

from textlode.core.lazy import lazy_exports

_EXPORTS = {
    "AllPairs": ".output_codes",
    "BoostedTrees": ".trees",
    "CoTraining": ".co_training",
    "DecisionTree": ".trees",
    "ExpectationMaximization": ".em",
    "FeatureSelection": ".feature_selection",
    "KernelSVM": ".kernel_svm",
    "LatentFeatures": ".latent",
    "LinearSVM": ".linear_svm",
    "NaiveBayes": ".naive_bayes",
    "NearestNeighbors": ".neighbors",
    "OneAgainstAll": ".output_codes",
    "OutputCodes": ".output_codes",
    "Perceptron": ".perceptron",
    "Rocchio": ".rocchio",
    "TransductiveSVM": ".transductive",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
