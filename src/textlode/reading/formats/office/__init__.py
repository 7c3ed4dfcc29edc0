"""Word, PowerPoint, OpenDocument, RTF and EPUB, and what a workbook shows outside its cells."""
