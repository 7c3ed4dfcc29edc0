"""Formats that are known and have no reader, so that a report can name them."""

import re
from collections.abc import Collection
from pathlib import Path

_SUFFIX_LISTS = {
    "Apple Pages": "pages",
    "Apple Numbers": "numbers",
    "Apple Keynote": "key keynote",
    "Apple property list": "plist webarchive",
    "Microsoft OneNote": "one onetoc2 onepkg",
    "Microsoft Access": "mdb accdb",
    "Microsoft Publisher": "pub",
    "Microsoft Visio": "vsd vsdx vsdm",
    "Microsoft Project": "mpp",
    "Microsoft Works": "wps wks",
    "XPS": "xps oxps",
    "Outlook Express": "dbx",
    "Lotus Notes": "nsf",
    "WordPerfect": "wpd wp wp5 wp6",
    "Hangul Word Processor": "hwp",
    "Adobe InDesign": "indd",
    "Adobe Photoshop": "psd",
    "AutoCAD": "dwg",
    "DjVu": "djvu djv",
    "DVI": "dvi",
    "Kindle book": "mobi azw azw3",
    "compiled HTML help": "chm",
    "SQLite": "sqlite sqlite3",
    "dBASE": "dbf",
    "HEIF image": "heic heif avif",
    "JPEG 2000 image": "jp2",
    "RAR archive": "rar",
    "CAB archive": "cab",
    "StuffIt archive": "sit sitx",
    "Zstandard": "zst",
    "disk image": "iso dmg",
    "audio": "mp3 m4a wav flac ogg opus wma aac aiff",
    "video": "mp4 m4v mov avi mkv webm wmv mpg mpeg",
}
_SUFFIXES = {suffix: name for name, suffixes in _SUFFIX_LISTS.items() for suffix in suffixes.split()}
_STARTS = {
    b"Rar!\x1a\x07": "rar",
    b"SQLite format 3\0": "sqlite",
    b"\xffWPC": "wpd",
    b"AT&TFORM": "djvu",
    b"ITSF\x03\0": "chm",
    b"MSCF\0\0": "cab",
    b"bplist00": "plist",
    b"\xe4\x52\x5c\x7b\x8c\xd8": "one",
}
_IWORK_PART = re.compile(r"([^/]+/)?(Index/Document\.iwa|index\.apxl(\.gz)?|(Metadata/)?[Bb]uildVersionHistory\.plist)")
_IWORK_INDEXES = ("Index.zip", "Index", "index.xml", "index.xml.gz", "index.apxl", "index.apxl.gz")
_IWORK = ("pages", "numbers", "key", "keynote")


def name_for_suffix(suffix: str) -> str | None:
    return _SUFFIXES.get(suffix.lower())


def name_of_binary(head: bytes, suffix: str) -> str | None:
    """The format of a file that is not text, from its first bytes or else its extension."""
    return name_for_suffix(next((own for start, own in _STARTS.items() if head.startswith(start)), suffix))


def name_of_bundle(folder: str) -> str | None:
    """The format of a folder that macOS shows as one document."""
    suffix = folder.rpartition(".")[2].lower()
    is_bundle = suffix in _IWORK and any(Path(folder, name).exists() for name in _IWORK_INDEXES)
    return _SUFFIXES[suffix] if is_bundle else None


def name_of_package(members: Collection[str], suffix: str) -> str | None:
    """The format of a zip file whose members are the insides of one document."""
    if suffix in _IWORK or any(map(_IWORK_PART.fullmatch, members)):
        return _SUFFIXES[suffix] if suffix in _IWORK else "Apple Pages, Numbers or Keynote"
    return name_for_suffix(suffix) if "[Content_Types].xml" in members else None
