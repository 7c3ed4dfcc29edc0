"""The code pages that the old binary formats and RTF name by number."""

from textlode.core.decoding import codec_named

_NAMED = {1200: "utf-16-le", 10000: "mac-roman", 10001: "shift_jis", 10006: "mac-greek", 10007: "mac-cyrillic"}
_NAMED |= {10029: "mac-latin2", 32768: "mac-roman", 65001: "utf-8"}
# The code page of each character set that a font may have.
CHARSETS = {0: 1252, 77: 10000, 78: 10001, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
CHARSETS |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}


def codec_of(code_page: int) -> str:
    return _NAMED.get(code_page) or codec_named(f"cp{code_page}") or "cp1252"
