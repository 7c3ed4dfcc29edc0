"""Subtitles: SubRip, WebVTT, SubViewer and SubStation Alpha. The text is what is shown, so a phrase can cross cues."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.text import text_of_item

_TIME = r"-?\d++:\d++(?::\d++)?(?:[.,:]\d++)?"
_TIMING = re.compile(rf"\s*(?:{_TIME}\s*(?:-+ ?>|,)\s*{_TIME}|.*\d\s*-->\s*\d).*")
_NOT_SHOWN = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s([^<>]*)>")
_TAG = re.compile(r"</?(?:[biuc]|v|font|lang|ruby|rt|span|em|strong)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")


def read_subtitles(item: Item) -> Pieces:
    text = text_of_item(item)
    if re.search(r"^Dialogue:", text, re.MULTILINE):
        title = re.search(r"^Title: *+(?!Default Aegisub|<untitled>)(.+)", text, re.MULTILINE)
        yield item.document(_joined(_dialogue(text)), title=title and title[1].strip())
    else:
        speakers = dict.fromkeys(map(str.strip, _VOICE.findall(text)))
        yield item.document(_joined(_cues(text)), speakers="; ".join(speakers))


def _joined(lines: Iterable[str]) -> str:
    """Captions that roll up show each line twice."""
    shown = [""]
    for line in map(str.strip, lines):
        if line and line != shown[-1]:
            shown.append(line)
    return "\n".join(shown[1:])


def _cues(text: str) -> Iterator[str]:
    is_vtt = text.lstrip().startswith("WEBVTT")
    for block in re.split(r"\n\n+", text):
        lines = block.strip("\n").split("\n")
        is_timing = [bool(_TIMING.fullmatch(line)) for line in lines]
        if is_vtt and _NOT_SHOWN.match(lines[0]):
            first = is_timing.index(True) if any(is_timing) else len(lines)
            lines, is_timing = lines[first:], is_timing[first:]
        for place, line in enumerate(lines):
            is_label = any(is_timing[place + 1 : place + 2]) and (line.strip().isdecimal() or (is_vtt and place == 0))
            if not is_timing[place] and not is_label:
                yield unescape(_TAG.sub("", re.sub(r"(?i)<br ?/?>|\[br\]|</?rt>", " ", line)))


def _dialogue(text: str) -> Iterator[str]:
    """The text is the last of a line's values, and may hold commas."""
    form = re.search(r"^Format:.*, *Text *$", text, re.MULTILINE | re.IGNORECASE)
    commas = form[0].count(",") if form else 9
    for values in re.findall(r"^Dialogue:(.*)", text, re.MULTILINE):
        shown = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub("", values.split(",", commas)[-1]))
        yield re.sub(r"\\[Nnh]", " ", shown)
