"""The Snowball stemmers: in C or, on a Python for which PyStemmer has no wheel, the same algorithms in Python."""

from collections.abc import Callable
from importlib.util import find_spec

Stem = Callable[[list[str]], list[str]]

if find_spec("Stemmer"):
    import Stemmer

    ALGORITHMS, RELEASE = Stemmer.algorithms(), f"PyStemmer {Stemmer.version()}"
    LIBRARY: str | None = Stemmer.__file__

    def stemmer(language: str) -> Stem:
        return Stemmer.Stemmer(language, 0).stemWords  # with no cache, since each word comes once

else:
    from importlib.metadata import version

    import snowballstemmer

    ALGORITHMS, RELEASE = snowballstemmer.algorithms(), f"snowballstemmer {version('snowballstemmer')}"
    LIBRARY = None

    def stemmer(language: str) -> Stem:
        return snowballstemmer.stemmer(language).stemWords
