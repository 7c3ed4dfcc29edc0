"""What every layer shares: errors, threads, progress, kernels' plumbing and the model file."""

from textlode.core.lazy import lazy_exports

# A model file finds each class by way of its package.
__getattr__ = lazy_exports(__name__, {"StringTable": ".strings"})
