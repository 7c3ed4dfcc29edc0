"""Web archives: one document for each page or file that was fetched, under its URL."""

from urllib.parse import urlsplit

from fastwarc.warc import ArchiveIterator, WarcRecordType

from textlode.core.errors import NOT_A_DOCUMENT
from textlode.reading.formats import read_item
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import DOCUMENT, SKIPPED, Item, Pieces

_SUFFIXES = {"text/html": "html", "application/xhtml+xml": "html", "text/plain": "txt", "application/pdf": "pdf"}
_KINDS = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion


def read_warc(item: Item) -> Pieces:
    limit = item.reading.limits.document_bytes
    for record in ArchiveIterator(item.stream, _KINDS, auto_decode="all", quirks_mode=True):
        item.reading.alive()
        url = (record.headers.get("WARC-Target-URI") or "").strip("<>")
        http = record.http_headers if record.is_http else None
        if not url.startswith(("http", "ftp", "file")) or (http and http.status_code != 200):
            continue
        media_type = ((http or record.headers).get("Content-Type") or "").partition(";")[0].strip().lower()
        file_name = f"page.{_SUFFIXES[media_type]}" if media_type in _SUFFIXES else urlsplit(url).path
        if media_type not in _SUFFIXES and format_by_name(file_name) not in ("html", "pdf", "postscript", "office"):
            continue
        name = f"{item.name}#{url}"
        content = record.reader.read(min(limit + 1, max(item.reading.may_unpack, 0) + record.content_length + 1))
        item.reading.unpacked(max(0, len(content) - record.content_length))
        for piece in read_item(item.inner(name, file_name, content, url, record.http_charset if http else None)):
            if piece[0] == DOCUMENT:
                piece[2]["url"] = url
                if record.record_date:
                    piece[2].setdefault("date", record.record_date.isoformat())
            if piece[0] != SKIPPED or piece[2][0] != NOT_A_DOCUMENT:
                yield piece
