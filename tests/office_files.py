"""Small office files of each format, written from their specifications."""

import struct
import zlib

from outlook_files import compound
from sample_files import zipped

SCHEMAS = "http://schemas.openxmlformats.org"
OOXML = (
    f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" '
    f'xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"'
)
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "style")
)


def part(inside):
    return f'<?xml version="1.0"?><root {OOXML}>{inside}</root>'


def links(*pairs):
    """Each is a kind and a target. Their ids are r0, r1 and so on."""
    each = (f'<Relationship Id="r{n}" Type="{SCHEMAS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(pairs))
    return f"<Relationships>{''.join(each)}</Relationships>"


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(inside, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{inside if inside.startswith('<') else run(inside)}</w:p>"


def docx_members(body, **parts):
    """``parts`` are named by their kinds. Bytes are embedded files."""
    members = {"word/document.xml": part(body)}
    members["word/_rels/document.xml.rels"] = links(*((kind, kind) for kind in parts))
    return members | {f"word/{kind}": own if type(own) is bytes else part(own) for kind, own in parts.items()}


def docx(body, **parts):
    return zipped({"[Content_Types].xml": "<Types/>"} | docx_members(body, **parts))


def shape(text, placeholder=""):
    role = f'<p:ph type="{placeholder}"/>' if placeholder else ""
    return f"<p:sp><p:nvSpPr>{role}</p:nvSpPr><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sp>"


def odf(body, master="", kind="text", **more):
    raised = '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
    content = f"<office:document-content {ODF}>{raised}<office:body>{body}</office:body></office:document-content>"
    styles = f'<s><office:master-styles><style:master-page style:name="Default">{master}</style:master-page></s>'
    members = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, "styles.xml": styles}
    return zipped(members | {"META-INF/manifest.xml": "<m/>"} | more)


def epub(*chapters, css=""):
    items = "".join(f'<item id="c{n}" href="c%20{n}.html"/>' for n in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": '<c><rootfile full-path="b/b.opf"/></c>'}
    members |= {"b/b.opf": f"<package>{items}{spine}</package>", "b/a.css": css}
    page = "<!DOCTYPE html><html><head><title>tab</title></head><body>{}</body></html>"
    return zipped(members | {f"b/c {n}.html": page.format(text) for n, text in enumerate(chapters)})


def _page_of_runs(bounds, settings, are_paragraphs):
    page, end = bytearray(512), 510
    struct.pack_into(f"<{len(bounds)}I", page, 0, *bounds)
    for place, own in enumerate(settings):
        own = bytes([len(own) // 2 + 1 if are_paragraphs else len(own)]) + own
        end -= (len(own) + 3) // 2 * 2
        page[end : end + len(own)] = own
        page[4 * len(bounds) + place * (13 if are_paragraphs else 1)] = end // 2
    page[511] = len(settings)
    return bytes(page)


def doc_streams(*runs, footnotes="", headers="", comments="", boxes="", flags=0):
    """A run is a text, or a text and its properties. A paragraph starts with # for a heading, + for an item."""
    runs = [(own, b"") if type(own) is str else own for own in runs]
    stories = ["".join(text for text, _ in runs), footnotes, headers, "", comments, "", boxes, ""]
    text = "".join(stories)
    bounds = [1024]
    for own, _ in runs:
        bounds.append(bounds[-1] + 2 * len(own))
    ends = [place + 1 for place, character in enumerate(text) if character in "\r\x07"]
    kinds = {"#": b"\x40\x26\0", "+": b"\x0b\x46\1\0", "\x07": b"\x17\x24\1"}
    settings = [b"\0\0" + kinds.get(text[start], b"") for start in [0, *ends[:-1]]]
    level = struct.pack("<iB23xH", 3, 4, 2) + "\0)".encode("utf-16-le")
    tables = {
        12: struct.pack("<III", 0, 0, 4),
        13: struct.pack("<III", 0, 0, 5),
        33: struct.pack("<BIII2xI2x", 2, 16, 0, len(text), 1024),
        73: struct.pack("<HI22xBx", 1, 7, 1) + level,
        74: struct.pack("<II16x", 1, 7),
    }
    header, table = bytearray(1024), b""
    struct.pack_into("<HH6xH", header, 0, 0xA5EC, 193, flags)
    struct.pack_into("<8I", header, 0x4C, *map(len, stories))
    for place, data in tables.items():
        struct.pack_into("<II", header, 0x9A + 8 * place, len(table), len(data))
        table += data
    main = bytes(header) + text.replace("#", " ").replace("+", " ").encode("utf-16-le").ljust(1024, b"\0")
    main += _page_of_runs(bounds, [own for _, own in runs], False)
    return {
        "WordDocument": main + _page_of_runs([1024 + 2 * end for end in [0, *ends]], settings, True),
        "0Table": table,
    }


def record(kind, body=b"", instance=0):
    """A list is the children of a container."""
    data = b"".join(body) if type(body) is list else body
    return struct.pack("<HHI", instance << 4 | 15 * (type(body) is list), kind, len(data)) + data


def ppt_text(text, kind=4, raised=0):
    """Its last ``raised`` characters are raised."""
    style = struct.pack("<IHIIIIIh", len(text) + 1, 0, 0, len(text) - raised, 0, raised + 1, 0x80000, 30)
    return record(3999, struct.pack("<I", kind)) + record(4000, text.encode("utf-16-le")) + record(4001, style)


def ppt(title, box, notes, embedded):
    def drawing(*texts):
        return record(0xF003, [record(0xF004, [record(0xF00D, [own])]) for own in texts])

    def listed(instance, persist_id, *texts):
        return record(4080, [record(1011, struct.pack("<I8xI4x", persist_id, 256)), *texts], instance)

    comment = record(12000, [record(4026, "Remark".encode("utf-16-le"), 1)])
    footer = record(4057, [record(4026, "Footer".encode("utf-16-le"), 2)])
    objects = [
        record(1000, [record(1001, bytes(40)), footer, listed(0, 2, ppt_text(title, 0)), listed(1, 3), listed(2, 4)]),
        record(
            1006,
            [record(1007, struct.pack("<16xI4x", 256)), drawing(record(3998, bytes(4)), box), record(5003, comment)],
        ),
        record(1016, [drawing(ppt_text("Click to edit", 0), ppt_text("Motto"))]),
        record(1008, [drawing(ppt_text(notes, 2))]),
        record(4113, struct.pack("<I", len(embedded)) + zlib.compress(embedded), 1),
    ]
    data, offsets = record(1006, [drawing(ppt_text("An earlier version"))]), []
    for own in objects:
        offsets.append(len(data))
        data += own
    directory = record(6002, struct.pack("<6I", 5 << 20 | 1, *offsets))
    user = struct.pack("<16xI", len(data) + len(directory))
    data += directory + record(4085, struct.pack("<8xIII8x", 0, len(data), 1))
    return compound({"PowerPoint Document": data, "Current User": user})


def xls_stream(cell, header="", box=""):
    def biff(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def string(text):
        return struct.pack("<HB", len(text), 1) + text.encode("utf-16-le")

    def start(kind):
        return biff(0x809, struct.pack("<HH12x", 0x600, kind))

    head = start(5) + biff(0xE0, bytes(20))
    head += biff(0x85, struct.pack("<IHBB", len(head) + 20, 0, 4, 0) + b"Main") + biff(0x0A)
    sheet = start(16) + biff(0x14, string(header)) + biff(0x204, bytes(6) + string(cell))
    sheet += biff(0x5D, struct.pack("<HHHH14x4x", 0x15, 18, 6, 1))
    return head + sheet + biff(0x1B6, struct.pack("<10xH6x", len(box))) + biff(0x3C, string(box)[2:]) + biff(0x0A)


def packaged(name, data):
    """The stream of a file that was dragged into a document."""
    body = b"\2\0" + (name.encode() + b"\0") * 2 + b"\0\0\3\0" + struct.pack("<IxI", 1, len(data)) + data
    return struct.pack("<I", len(body)) + body
