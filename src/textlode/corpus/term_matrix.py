"""A matrix of counts with the names of its rows and columns, and its files."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.overwriting import writing_to
from textlode.core.protocols import StrPath
from textlode.core.values import cell_text
from textlode.documents.export import FORMATS, check_folder, format_of, write_stream

if TYPE_CHECKING:
    import pyarrow as pa


def matrix_files(path: StrPath) -> list[Path]:
    """The files that ``TermMatrix.save`` writes. Call it before long work, to refuse a bad name at once."""
    path = Path(path)
    if path.suffix.lower()[1:] not in ("mtx", *FORMATS):
        raise InputError(f"Cannot tell what to write to {path}. End its name in one of: .mtx, .{', .'.join(FORMATS)}.")
    check_folder(path)
    if path.suffix.lower() != ".mtx":
        return [path]
    return [path, path.with_suffix(".rows.txt"), path.with_suffix(".columns.txt")]


class TermMatrix(NamedTuple):
    """``counts`` is a SciPy sparse array. ``rows`` names its documents, groups or words, and ``columns`` its words."""

    counts: Any
    rows: list[str]
    columns: list[str]
    row_heading: str = "id"

    def to_arrow(self) -> "pa.Table":
        """A long table: the row's name, the ``word`` and the ``count`` of each cell that is not zero."""
        import pyarrow as pa

        from textlode.documents.names import distinct_names

        cells = self.counts.tocoo()
        rows, words = (pa.array(names, pa.large_string()) for names in (self.rows, self.columns))
        names = distinct_names(["word", "count", self.row_heading])
        return pa.table({names[2]: rows.take(cells.row), "word": words.take(cells.col), "count": cells.data})

    def save(self, path: StrPath) -> list[Path]:
        """Write the matrix to ``path``, and return the files' paths.

        ``NAME.mtx`` is a Matrix Market file. The names go beside it, one a line in UTF-8, in ``NAME.rows.txt`` and
        ``NAME.columns.txt``. A .csv, .tsv, .xlsx, .jsonl or .parquet file gets the long table.
        """
        from scipy.io import mmwrite

        paths = matrix_files(path)
        with writing_to(*paths), ExitStack() as stack:
            first, *others = (stack.enter_context(replacing(each)) for each in paths)
            if not others:
                write_stream(self.to_arrow(), first, format_of(path))
                return paths
            mmwrite(first, self.counts, field="integer", symmetry="general")
            for file, names in zip(others, (self.rows, self.columns), strict=True):
                lines = (" ".join(cell_text(name).splitlines()) + "\n" for name in names)
                file.write("".join(lines).encode(errors="replace"))
        return paths
