"""Parses a query into a tree, and expands its prefixes, fuzzy words and synonyms."""
