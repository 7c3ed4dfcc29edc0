"""Which format a file has."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from pathlib import Path

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.reading.formats.items import file_type, not_supported
from textlode.reading.formats.unsupported import name_of_binary

_SUFFIX_LISTS = {
    "text": "txt text rst log tex",
    "markdown": "md markdown mdx",
    "html": "html htm xhtml shtml",
    "pdf": "pdf",
    "postscript": "ps eps",
    "image": "png jpg jpeg tif tiff bmp gif webp",
    "office": "doc docx docm dotx dotm rtf epub ppt pps pptx pptm potx potm ppsx ppsm odt ott odm odp otp odg "
    "otg sxw sxi",
    "excel": "xls xlt xlsx xlsm xltx xltm xlsb ods ots",
    "mail": "eml emlx mht mhtml",
    "msg": "msg oft",
    "pst": "pst ost",
    "mbox": "mbox mbx",
    "warc": "warc wet",
    "zip": "zip",
    "csv": "csv",
    "tsv": "tsv tab",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "parquet": "parquet pq",
    "xml": "xml rss atom rdf opml svg tei nxml jats dbk docbook dita fb2 sgm sgml kml gpx xlf xliff tmx ttml dfxp enex",
    "subtitles": "srt vtt ass ssa sbv",
    "notebook": "ipynb",
    "calendar": "ics ical vcs vcf vcard",
    "asset": "css js map",
}
_SUFFIXES = {suffix: name for name, suffixes in _SUFFIX_LISTS.items() for suffix in suffixes.split()}
HEAD = 8192  # bytes that tell a format
# What a file starts with outranks its name.
_SIGNATURES = re.compile(
    rb"(?P<pdf>(\xef\xbb\xbf)?\s{0,40}%PDF-\d)|(?P<postscript>\x04?%!PS|\xc5\xd0\xd3\xc6)"
    rb"|(?P<office>(\xef\xbb\xbf)?\{\\rtf|\xd0\xcf\x11\xe0"
    rb"|(\xef\xbb\xbf)?<\?xml[^>]*>\s*(<office:document\s|<\?mso-application progid=.Word\.))"
    rb"|(?P<zip>PK\x03\x04)|(?P<compressed>\x1f\x8b|BZh\d1AY|\xfd7zXZ)|(?P<warc>WARC/\d)|(?P<parquet>PAR1\x15)"
    rb"|(?P<image>\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP|GIF8[79]a.{0,6}[\0-\x08])"
    rb"|(?P<pst>!BDN....S[MO])|(?P<tnef>x\x9f>\x22)|(?P<seven_zip>7z\xbc\xaf\x27\x1c)"
    rb"|(?P<tar>.{257}ustar[\0 ])",
    re.DOTALL,
)
_CLUES = (
    rb"(?P<html>(?i:(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|body|title)\b))"
    rb"|(?P<xml>(\xef\xbb\xbf)?\s*<(\?xml\s|(rss|feed|DOC)[\s>]))|(?P<subtitles>(\xef\xbb\xbf)?WEBVTT\s)"
    rb"|(?P<calendar>(\xef\xbb\xbf)?BEGIN:VCA(LENDAR|RD)\s)"
    rb"|(?P<mbox>(\xef\xbb\xbf)?\s*From ((\S+ .*\d.*)?|\S*)\r?\n[\w-]+:)|(?P<postscript>%!)"
    rb"|(?P<mail>([\w-]+:.*\n([ \t].*\n)*)*?(?i:received|message-id|mime-version|return-path):)"
)
_SPREADSHEET_XML = re.compile(
    rb"(\xef\xbb\xbf)?(?>\s*+<[?!][^<>]*+>)*+\s*+<(\w+:)?Workbook\s[^<>]*urn:schemas-microsoft-com:office:spreadsheet"
)
_TAG = re.compile(rb"(\xef\xbb\xbf)?\s*<[!A-Za-z]")
_NOT_PLAIN = re.compile(rb"[\0-\x08\x0e-\x19]|\A\s*(\{\\|\Z)")
# Word and Excel open text that is named as their old files, and many programs export it so.
_TEXT_NAMED = {"xls": "csv", "doc": "text", "rtf": "text"}
_OUTLOOK_STREAM = "__substg1.0_".encode("utf-16-le")
_STREAM_CLUES = rb'(?P<json>(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"]))'


def format_by_name(file_name: str) -> str | None:
    _, dot, suffix = file_name.rpartition(".")
    return _SUFFIXES.get(suffix.lower()) if dot else None


def signature_of(head: bytes) -> str | None:
    signature = _SIGNATURES.match(head)
    return str(signature.lastgroup).replace("seven_zip", "7z") if signature else None


def is_spreadsheet_xml(head: bytes) -> bool:
    return bool(_SPREADSHEET_XML.match(_without_utf16(head)))


def _without_utf16(head: bytes) -> bytes:
    is_wide = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return head.decode("utf-16", "ignore").replace("\0", "").encode() if is_wide else head


def detect(head: bytes, file_name: str) -> str:
    """A file's format, from its first bytes and its name. Standard input has no name."""
    named = format_by_name(file_name)
    if found := signature_of(head):
        if named in ("office", "excel") and found in ("zip", "office"):
            return named
        is_message = head.startswith(b"\xd0") and (named == "msg" or _OUTLOOK_STREAM in head)
        return "msg" if is_message else found
    if named in ("msg", "pst"):  # Other programs give their text files these names.
        named = None
    if named == "asset" or named == "image":
        raise UnreadableError(NOT_A_DOCUMENT if named == "asset" else "damaged: it does not start as an image does")
    if named == "calendar" and head.startswith(b"##fileformat"):  # Geneticists' files are named .vcf too.
        return "text"
    if named in (None, "xml", "excel") and is_spreadsheet_xml(head):
        return "excel"
    if named not in (None, "office", "excel"):
        return str(named)
    head = _without_utf16(head)
    if clue := re.match(_CLUES, head) or (not file_name and re.match(_STREAM_CLUES, head)):
        return str(clue.lastgroup)  # Word and Excel open web pages that are named as their own files.
    if named and file_type(file_name) in _TEXT_NAMED and not _NOT_PLAIN.search(head):
        return "html" if _TAG.match(head) else _TEXT_NAMED[file_type(file_name)]
    if named:
        return named
    if b"\0" in head:
        if (suffix := file_type(file_name)) in ("tar", "tgz"):  # of an old kind, or with a damaged first header
            return "tar"
        if suffix in ("msg", "pst", "ost", "7z"):
            raise UnreadableError(f"damaged: it does not start as a .{suffix} file does")
        raise not_supported(known) if (known := name_of_binary(head, suffix)) else UnreadableError(NOT_A_DOCUMENT)
    return "csv" if not file_name and _looks_delimited(head) else "text"


def is_mailbox(path: str, file_name: str) -> bool:
    with suppress(OSError, UnreadableError), Path(path).open("rb") as stream:
        return detect(stream.read(HEAD), file_name) == "mbox"
    return False


def _looks_delimited(head: bytes) -> bool:
    """Whether nameless text starts with a table's header: short names, with no space after a separator."""
    lines = head.splitlines()
    header = re.fullmatch(rb'"?[^\s,;][^\t,;.]{0,40}(([\t,;])[^\s,;][^\t,;]{0,40})+', lines[0]) if lines else None
    return bool(header and len(lines) > 1 and header[2] in lines[1])
