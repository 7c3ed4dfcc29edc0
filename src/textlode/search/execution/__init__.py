"""Runs query trees on an index: the top-k and counting kernels, matching by bit sets, and sorting."""
