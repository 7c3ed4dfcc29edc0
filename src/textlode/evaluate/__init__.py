"""Measures of retrieval, classification, clustering and tagging."""
