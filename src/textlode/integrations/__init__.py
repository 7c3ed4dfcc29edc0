"""textlode for language models: a Model Context Protocol server, and LangChain's retriever and vector store."""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
