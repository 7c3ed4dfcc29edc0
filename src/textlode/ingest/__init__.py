"""Brings documents into an index: syncing with files, following documents that move, and keeping anchor text true."""
