"""Corpus tools: dictionaries, keyness, windows and matrices, all on one tokenisation of a collection."""
