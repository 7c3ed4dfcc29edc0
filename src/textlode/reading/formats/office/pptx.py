"""PowerPoint presentations in Office Open XML."""

import re

from textlode.reading.formats.office.ooxml import Markup
from textlode.reading.formats.office.package import Package
from textlode.reading.formats.office.tags import attribute, elements

_TEMPLATES = ("slideLayout", "slideMaster", "notesMaster", "handoutMaster")
_PROMPT = re.compile(r"""<p:ph\b(?![^<>]*\btype=["'](?:ftr|hdr))""")  # such as "Click to add a title"


class SlideMarkup(Markup):
    def __init__(self, package: Package) -> None:
        super().__init__(package)
        self.rules |= {
            "p:ph": self._placeholder,
            "/p:sp": self._end_shape,
            "p:cNvPr": self.description,
            "p:text": self.paragraph,
        }

    def _placeholder(self, attributes: str, _: str) -> None:
        self.level = int(attribute(attributes, "type") in ("title", "ctrTitle"))

    def _end_shape(self, *_: str) -> None:
        self.level = 0

    def read_templates(self, name: str) -> None:
        """Read what the layouts and masters behind a part show: their footers and their own shapes."""
        for kind, target in self.package.links(name).values():
            if kind in _TEMPLATES and target not in self.seen:
                self.seen.add(target)
                for shape in self.package.shared(target, _shown_shapes):
                    with self.extraction.part(target, is_note=True):
                        self.scan(shape)
                self.read_templates(target)


def _shown_shapes(template: str) -> list[str]:
    shapes = template.partition("</p:cSld>")[0].split("</p:sp>")
    shown = (shape[: shape.rfind("<p:nvSpPr")] if _PROMPT.search(shape) else shape for shape in shapes)
    return [shape for shape in shown if "</a:t>" in shape]


def read_pptx(package: Package, main: str) -> None:
    """Each slide is followed by its charts, its SmartArt and its speaker's notes."""
    markup = SlideMarkup(package)
    links = package.links(main)
    listed = [attribute(own, "r:id") for own in elements(package.optional_xml(main), "p:sldId")]
    slides = [links[id].target for id in listed if id in links]
    if not slides:  # The list of them is damaged.
        found = (name for name in package.members if re.fullmatch(r"ppt/slides/[^/]+", name))
        slides = sorted(found, key=lambda name: (len(name), name))
    for slide in slides:
        markup.read(slide)
        for notes in package.linked(slide, "notesSlide"):
            markup.read(notes)
    for name in [*slides, main]:
        markup.read_templates(name)
