"""Text to terms. The one analyser behind the index and every model."""

from textlode.analysis.analyzer import LANGUAGES, Analyzer, Token
from textlode.analysis.stream import TokenStream

__all__ = ["LANGUAGES", "Analyzer", "Token", "TokenStream"]
