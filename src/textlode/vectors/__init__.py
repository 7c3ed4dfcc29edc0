"""Texts as sparse vectors: kinds of feature, their weights, feature selection and corpus statistics."""
