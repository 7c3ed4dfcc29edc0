"""What every layer shares: errors, threads, progress, kernels' plumbing and the model file."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {"StringTable": ".strings"})
