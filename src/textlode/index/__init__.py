"""Segments, codecs and commits. The disk format is written down in docs/index-format.md."""
