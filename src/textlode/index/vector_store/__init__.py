"""Stores documents' vectors: committed as attachments by a writer, or cached by a search."""
