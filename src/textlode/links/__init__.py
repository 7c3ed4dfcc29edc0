"""The links between pages, and methods that learn from them."""

from textlode.core.lazy import lazy_exports

_EXPORTS = {
    "FOIL": ".foil",
    "PHITS": ".phits",
    "Citations": ".phits",
    "LinkGraph": ".graph",
    "Predicates": ".relations",
    "link_views": ".relations",
    "page_views": ".relations",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
