"""Lets parser processes work while the engine is being imported, which takes most of a second and only one core."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from textlode.reading.options import ReadOptions
from textlode.reading.pool import Pool
from textlode.reading.walk import File


@contextmanager
def head_start(files: Sequence[File], options: ReadOptions, threads: int | None) -> Iterator[Pool | None]:
    """A pool that has begun to read the files, for ``Documents``. There is none for no files, or for streams."""
    if not files or any(file.is_stream for file in files):
        yield None
        return
    with closing(Pool(files, {}, options, threads)) as pool:
        pool.start(only_apart=True)
        yield pool
