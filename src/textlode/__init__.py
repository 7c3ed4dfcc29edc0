"""Search and mine a collection of documents."""

from textlode.core.lazy import lazy_exports

__version__ = "0.1.0"
__all__, __getattr__ = lazy_exports(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
