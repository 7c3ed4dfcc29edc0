"""PostScript, which Ghostscript turns into PDF."""

import shutil
from pathlib import Path

from pypdfium2 import PdfiumError

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.pdf import read_pages
from textlode.reading.formats.programs import GHOSTSCRIPT, run_program

_OPTIONS = ("-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-dEPSCrop", "-P-", "-sDEVICE=pdfwrite", "-sstdout=%stderr")


def read_postscript(item: Item) -> Pieces:
    source = item.content()
    # A PostScript file is a program. Under -dSAFER it can still reach the temporary folder, so it gets an empty one.
    folder = Path(item.reading.scratch_path())
    folder.mkdir()
    failure = None
    try:
        (folder / "in.ps").write_bytes(source)
        arguments = [*_OPTIONS, f"-sOutputFile={str(folder).replace('%', '%%')}/out.pdf", str(folder / "in.ps")]
        environment = {"TMPDIR": str(folder), "TEMP": str(folder), "GS_OPTIONS": ""}
        try:
            run_program(GHOSTSCRIPT, "PostScript", arguments, b"", item.reading, **environment)
        except UnreadableError as error:  # Ghostscript still writes the pages before an error.
            failure = error
        pdf = (folder / "out.pdf").read_bytes() if (folder / "out.pdf").exists() else b""
    finally:
        shutil.rmtree(folder)
    try:
        yield from read_pages(item, pdf, converted=True)
    except (UnreadableError, PdfiumError) as error:
        raise failure or error from None
    if failure:
        yield item.read_in_part(f"{failure}, which lost what follows in it")
