import random
import struct
from itertools import accumulate

import pytest
from office_files import (
    ODF,
    OOXML,
    doc_streams,
    docx,
    docx_members,
    epub,
    links,
    odf,
    packaged,
    paragraph,
    part,
    ppt,
    ppt_text,
    run,
    shape,
    xls_stream,
)
from outlook_files import compound
from sample_files import message, pdf, workbook, zipped

import textlode as tl
from textlode.core.errors import InputError
from textlode.reading.formats import read_file
from textlode.reading.formats.items import DOCUMENT, SKIPPED, FileReading
from textlode.reading.limits import Limits

UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
DOC_UP, DOC_DOWN, DOC_DELETED = b"\x48\x2a\1", b"\x48\x2a\2", b"\0\x08\1"


@pytest.fixture
def read(write, tmp_path):
    """Read a file in this process. Returns its document, and the reasons for what was skipped."""

    def read(name, content, **limits):
        reading = FileReading(Limits(**limits), str(tmp_path), watch=lambda seconds: None)
        pieces = list(read_file(str(write(name, content)), name, name, None, reading))
        document = next((content for kind, _, content in pieces if kind == DOCUMENT), {})
        return document, [content[0] for kind, _, content in pieces if kind == SKIPPED]

    return read


@pytest.fixture
def paragraphs(read):
    def paragraphs(name, content):
        document, skipped = read(name, content)
        assert not skipped
        return document["text"].split("\n\n")

    return paragraphs


def field(code, result):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    return f"{mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{mark('separate')}{run(result)}{mark('end')}"


SENTENCES = {
    "a.docx": docx(
        paragraph(
            f"{run('Ta')}{run('ke ibuprofen')}{run('1', UP)}{run('2', UP)}"
            f"{run(' with H')}{run('2', DOWN)}{run('O for 2')}"
            f"<w:r><w:noBreakHyphen/><w:t>6 week</w:t><w:softHyphen/><w:t>days</w:t><w:tab/></w:r>"
            f"<w:del><w:r><w:delText>never</w:delText><w:br/></w:r></w:del><w:moveFrom>{run('gone')}</w:moveFrom>"
            f"{field('HYPERLINK x', 'from')}{run(' the 1')}{run('st', UP)}",
            '<w:tabs><w:tab w:pos="9"/></w:tabs>',
        )
    ),
    "a.doc": compound(
        doc_streams(
            *("Take ibuprofen", ("12", DOC_UP), " with H", ("2", DOC_DOWN), "O for 2\x1e6 week\x1fdays\t"),
            *(("never", DOC_DELETED), "\x13HYPERLINK x\x14from\x15 the 1", ("st", DOC_UP), "\r"),
        )
    ),
    "a.rtf": r"{\rtf1{\fonttbl{\f0 Arial;}}Ta{\b ke} ibuprofen{\super 12} with H{\sub 2}O for 2\_6 week\-days\tab"
    r"{\deleted never}{\field{\*\fldinst HYPERLINK x}{\fldrslt from}} the 1{\super st}\par}",
    "a.odt": odf(
        "<text:tracked-changes><text:p>never</text:p></text:tracked-changes><text:p>Ta<text:span>ke</text:span> "
        'ibuprofen<text:span text:style-name="up">12</text:span><text:s/>with H2O for 2‑6 week\xaddays<text:tab/>'
        '<text:a href="x>y">from</text:a>\n  the 1<text:span text:style-name="up">st</text:span></text:p>'
    ),
}


@pytest.mark.parametrize("name", SENTENCES)
def test_layout_neither_fuses_nor_splits_words(paragraphs, name):
    assert paragraphs(name, SENTENCES[name]) == ["Take ibuprofen 12 with H2O for 2-6 weekdays\tfrom the 1st"]


def test_docx_notes_and_boxes_break_no_phrase(paragraphs):
    box = f"<w:txbxContent>{paragraph('Box')}</w:txbxContent>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    chosen = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList>'
    control = f"<w:sdt><w:sdtPr><w:listItem/></w:sdtPr><w:sdtContent>{run('Filled')}</w:sdtContent></w:sdt>"
    body = paragraph(f"{run('one ')}{both}{run('whole')}<w:footnoteReference/>{run('phrase')}")
    parts = {kind: paragraph(kind.title()) for kind in ("header", "footer", "footnotes", "endnotes", "comments")}
    drawings = {"chart": shape("Sales") + "<c:val><c:v>0.3000001</c:v></c:val>", "diagramData": shape("Step")}
    assert paragraphs("a.docx", docx(body + paragraph(control + chosen), **parts, **drawings)) == [
        *("one whole phrase", "Box", "Filled Yes", "Sales", "Step"),
        *("Header", "Footer", "Footnotes", "Endnotes", "Comments"),
    ]


def test_docx_headings_lists_and_tables(read):
    styles = '<w:style w:styleId="Titre"><w:name w:val="heading 1"/><w:numId w:val="1"/></w:style>'
    styles += '<w:style w:styleId="Own"><w:basedOn w:val="Titre"/></w:style>'
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'.format
    numbering = f'<w:abstractNum w:abstractNumId="0">{level(0, "upperRoman", "Art. %1")}'
    numbering += level(1, "lowerLetter", "%1.%2")
    numbering += '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2">'
    numbering += '<w:abstractNumId w:val="0"/><w:lvlOverride><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
    row = f"<w:tr><w:tc>{paragraph('a')}</w:tc><w:tc>{paragraph('b')}</w:tc></w:tr>"
    body = paragraph("Aim", '<w:pStyle w:val="Titre"/>') + paragraph("x", '<w:ilvl w:val="1"/><w:numId w:val="1"/>') * 2
    body += f"<w:tbl>{row * 2}</w:tbl>" + paragraph("End", '<w:pStyle w:val="Own"/><w:numId w:val="2"/>')
    document, _ = read("a.docx", docx(body, styles=styles, numbering=numbering))
    assert document["text"] == "Art. I Aim\n\nI.a x\n\nI.b x\n\na\tb\na\tb\n\nArt. IX End"
    assert document["headings"] == ["Art. I Aim", "Art. IX End"]


def test_any_prefix_encoding_or_packaging_of_the_xml(paragraphs):
    xml = part(paragraph("Tom &amp; Zoë") + "<!-- <w:t>no</w:t> -->" + paragraph(run("<![CDATA[a<b]]>")))
    renamed = xml.replace("w:", "ns0:").replace("xmlns:w", "xmlns:ns0")
    for content in (renamed, xml.encode("utf-16")):
        assert paragraphs("a.docx", zipped({"WORD\\Document.xml": content})) == ["Tom & Zoë", "a<b"]
    flat = xml.replace("?>", '?><?mso-application progid="Word.Document"?>', 1)
    assert paragraphs("a.xml", flat) == ["Tom & Zoë", "a<b"]
    body = "<office:body><text:p>Flat</text:p></office:body>"
    flat = f'<?xml version="1.0"?><office:document {ODF}>{body}</office:document>'
    assert paragraphs("a.fodt", flat) == ["Flat"]


def test_entities_are_not_expanded(paragraphs, write):
    secret = write("secret.txt", "hidden").as_uri()
    xml = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret}">]><r {OOXML}>{paragraph("a &e;")}</r>'
    assert paragraphs("a.docx", zipped({"word/document.xml": xml})) == ["a &e;"]


def test_doc(read):
    stories = {"footnotes": "\2 Note\r", "headers": "Head\r", "comments": "\5Remark\r", "boxes": "Box 東京\r"}
    streams = doc_streams("#Aim\rone who\5le\2phrase\r+x\r+y\ra\7b\7\7c\7d\7\7", **stories)
    document, skipped = read("a.doc", compound(streams))
    assert document["text"].split("\n\n") == [
        *("Aim", "one whole phrase", "c) x", "d) y", "a\tb\nc\td", "Note", "Head", "Remark", "Box 東京")
    ]
    assert (document["headings"], skipped) == (["Aim"], [])


def test_pptx(read):
    grouped = f"<p:grpSp>{shape('Grouped')}</p:grpSp>" + '<a:p><a:fld type="slidenum"><a:t>7</a:t></a:fld></a:p>'
    members = {
        "presentation.xml": part('<p:sldId r:id="r1"/><p:sldId r:id="r0"/>'),
        "_rels/presentation.xml.rels": links(("slide", "slides/1"), ("slide", "slides/2")),
        "slides/1": part(shape("Last")),
        "slides/2": part(shape("Aim", "title") + grouped),
        "slides/_rels/2.rels": links(
            ("notesSlide", "../notes"), ("comments", "/ppt/said"), ("slideLayout", "../layout")
        ),
        "notes": part(shape("Say this", "body")),
        "said": part("<p:text>Remark</p:text>"),
        "layout": part(shape("Click to add", "title")),
        "_rels/layout.rels": links(("slideMaster", "master")),
        "master": part(shape("Click to edit", "body") + shape("Footer", "ftr") + shape("Motto")),
    }
    document, skipped = read("a.ppsm", zipped({f"ppt/{name}": own for name, own in members.items()}))
    assert document["text"].split("\n\n") == ["Aim", "Grouped", "Say this", "Last", "Remark", "Footer", "Motto"]
    assert (document["headings"], skipped) == (["Aim"], [])


def test_ppt(read):
    content = ppt("Aim", ppt_text("One\ribuprofen12", raised=2), "Say this", compound(doc_streams("Inner\r")))
    document, skipped = read("a.ppt", content)
    expected = ["Aim", "One", "ibuprofen 12", "Say this", "Footer", "Remark", "Motto", "Inner"]
    assert (document["text"].split("\n\n"), document["headings"], skipped) == (expected, ["Aim"], [])


def test_opendocument(read):
    note = "<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Note</text:p></text:note-body>"
    said = "<office:annotation><dc:date>2020</dc:date><text:p>Remark</text:p></office:annotation>"
    box = "<draw:frame><draw:text-box><text:p>Box</text:p><text:p/></draw:text-box></draw:frame>"
    body = f"<text:h>Aim</text:h><text:p>one {box}wh{said}ole{note}</text:note>phrase</text:p>"
    master = '<draw:frame presentation:class="title"><text:p>Click</text:p></draw:frame><style:footer><text:p>Footer'
    master += '</text:p></style:footer><style:header style:display="false"><text:p>Off</text:p></style:header>'
    objects = {"Object 1/content.xml": "<c><text:p>Chart</text:p></c>", "Object 2": compound(doc_streams("Inner\r"))}
    document, skipped = read("a.odt", odf(body + '<form:text form:current-value="Filled"/>', master, **objects))
    expected = ["Aim", "one whole phrase", "Box", "Remark", "Note", "Filled", "Footer", "Chart", "Inner"]
    assert (document["text"].split("\n\n"), document["headings"], skipped) == (expected, ["Aim"], [])


def test_rtf(read):
    inner = packaged("a.txt", b"Inner")[4:]
    wrapped = struct.pack("<III8sIII", 0x501, 2, 8, b"Package", 0, 0, len(inner)) + inner
    document, skipped = read(
        "a.rtf",
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f1\fcharset204 A;}{\f2\fcharset128 B;}{\f3\fcharset2 Symbol;}}"
        r"{\stylesheet{\s1 heading 1;}}{\info{\title Caf\'e9}{\creatim\yr2020\mo2\dy3}}"
        r"{\header Head\par}\s1 Aim\par\pard "
        r"one {\shp{\*\shpinst{\sp{\sn a}{\sv b}}{\shptxt Box}}{\shprslt Box}}whole\chftn{\footnote Note}phrase\par "
        r"{\f1\'e4\'e0} {\f2\'93\'8c} 5{\f3 m}g \u-10179?\u-8704? \{\\\}{\pict\bin3 }}}}{\*\unknown no}\par "
        r"a\cell b\cell\row"
        r"{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\ffres1{\*\ffl No}{\*\ffl Yes}}}}{\fldrslt}}"
        rf"{{\*\annotation Remark}}{{\object{{\*\objdata {wrapped.hex()}}}}}}}trailing",
    )
    assert document["text"].split("\n\n") == [
        *(
            "Aim",
            "one whole phrase",
            "Box",
            "да 東 5μg 😀 {\\}",
            "a\tb\nYes",
            "Head",
            "Note",
            "Remark",
            "a.txt",
            "Inner",
        )
    ]
    assert [document[name] for name in ("title", "date", "headings")] + skipped == ["Café", "2020-02-03", ["Aim"]]


def test_epub(read):
    first = '<h1>Aim</h1><p>ibu<i>pro</i>fen<span class="n">12</span>, H<sub>2</sub>O</p><ul><li>a</li><li>b</li></ul>'
    document, skipped = read("a.epub", epub(first, "<p>Last&nbsp;one</p>", css="span.n { vertical-align: super }"))
    assert document["text"] == "Aim\n\nibuprofen 12, H2O\n\na\n\nb\n\nLast one"
    assert (document["headings"], skipped) == (["Aim"], [])


def test_embedded_files_of_any_format(paragraphs):
    parts = {
        "package": workbook(A=[["Quay", 'say "hi"']]),
        "oleObject": compound({"CONTENTS": pdf(["Cranes"])}),
        "aFChunk": b"<html><p>Page</p></html>",
    }
    assert paragraphs("a.docx", docx(paragraph("Outer"), **parts)) == ["Outer", 'Quay\tsay "hi"', "Cranes", "Page"]
    pool = {
        "_1": {"Workbook": xls_stream("Cell")},
        "_2": {"\x01Ole10Native": packaged("b.docx", docx(paragraph("Deep")))},
        "_3": {"Equation Native": b"x"},
    }
    outer = compound(doc_streams("Outer\r") | {"ObjectPool": pool})
    assert paragraphs("a.doc", outer) == ["Outer", "Cell", "b.docx", "Deep"]


def test_an_attached_file_gives_its_words_and_no_markup(paragraphs):
    attached = {"a.odt": odf("<text:h>Aim</text:h>", "<style:footer><text:p>Footer</text:p></style:footer>")}
    assert paragraphs("a.eml", message("Hello", "Body", attached)) == ["Hello", "Body", "Aim", "Footer"]


def test_embedding_obeys_the_limits(read):
    content = docx(paragraph("level0"))
    for level in range(1, 4):
        content = docx(paragraph(f"level{level}"), package=content)
    document, (reason,) = read("a.docx", content, depth=2)
    assert document["text"].split() == ["level3", "level2", "level1"] and "nested in over 2" in reason
    document, (reason,) = read("a.docx", docx(paragraph("a" * 10**6)), free_bytes=1000, expansion=2)
    assert not document and "unpacks to over 2 times" in reason


def test_boxes_within_boxes_without_end_are_given_up(read):
    document, (reason,) = read("a.odt", odf("<text:p>word " * 1000))
    assert document["text"].startswith("word") and "too deeply nested" in reason


def test_damage_costs_only_the_damaged_part(read):
    body = paragraph("Body", '<w:pStyle w:val="a"/>')
    whole = docx(body, styles="<w:style/>", header=paragraph("Head"), footer=paragraph("Foot"))
    for name, kept in {"styles": "Body Head Foot", "header": "Body Foot", "document.xml": "Head Foot"}.items():
        at = whole.index(f"word/{name}".encode()) + len(f"word/{name}")
        document, (reason,) = read("a.docx", whole[:at] + b"\xff" * 8 + whole[at + 8 :])
        assert document["text"].split() == kept.split() and f"(word/{name}); the rest was read" in reason
    document, reasons = read("a.docx", whole[: whole.index(b"word/footer")])
    assert document["text"].split() == ["Body", "Head"] and "cut short" in reasons[0]
    cut = docx_members(body) | {"word/document.xml": part(body * 2)[:-40]}
    for name, content in {"a.docx": zipped(cut), "a.rtf": r"{\rtf1 Body{\b"}.items():
        document, (reason,) = read(name, content)
        assert document["text"].startswith("Body") and "cut short" in reason
    document, (reason,) = read("a.docx", docx(body, oleObject=b"\xd0\xcf\x11\xe0 and no more"))
    assert document["text"] == "Body" and reason.startswith("damaged")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.docx", compound({"EncryptedPackage": b"x"}), "it needs a password"),
        ("a.xlsx", compound({"EncryptedPackage": b"x"}), "it needs a password"),
        ("a.doc", compound(doc_streams("x\r", flags=0x100)), "it needs a password"),
        (
            "a.odt",
            zipped({"encrypted-package": "x", "META-INF/manifest.xml": "<encryption-data/>"}),
            "it needs a password",
        ),
        ("a.vsd", compound({"VisioDocument": b"x"}), "not supported: Microsoft Visio"),
        ("a.pages", zipped({"Index/Document.iwa": "x", "Metadata/a.plist": "<plist/>"}), "not supported: Apple Pages"),
        ("a.key", zipped({"index.apxl": "<a>x</a>"}), "not supported: Apple Keynote"),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_what_cannot_be_read_is_named(read, name, content, reason):
    assert read(name, content) == ({}, [reason])


@pytest.mark.parametrize("name", ["a.docx", "a.doc", "a.rtf", "a.odt"])
def test_changed_bytes_give_text_or_a_reason(read, name):
    whole, draw = SENTENCES[name], random.Random(name)
    for _ in range(60):
        content = bytearray(whole.encode() if type(whole) is str else whole)
        for _ in range(4):
            content[draw.randrange(8, len(content))] = draw.randrange(256)
        document, skipped = read(name, bytes(content))
        assert skipped or document["text"].encode()


def test_passages_break_at_headings(write):
    body = (
        '<text:h>Pears</text:h><text:p>Ripe.</text:p><text:h text:outline-level="2">Pests</text:h><text:p>Few.</text:p>'
    )
    passages = tl.read(write("a.odt", odf(body)), passages=100)
    assert [(own["section"], own["text"]) for own in passages] == [
        ("Pears", "Pears\n\nRipe."),
        ("Pears > Pests", "Pests\n\nFew."),
    ]


def test_an_iwork_folder_is_one_file_that_is_not_supported(write, tmp_path):
    write("a.pages/Metadata/BuildVersionHistory.plist", "<plist><string>Template</string></plist>")
    write("a.pages/Index.zip", zipped({"Index/Document.iwa": "x"}))
    write("b.pages/one.txt", "Words")
    documents = tl.read(tmp_path)
    assert [own["text"] for own in documents] == ["Words"]
    assert [own[:2] for own in documents.skipped] == [(str(tmp_path / "a.pages"), "not supported: Apple Pages")]
    with pytest.raises(InputError, match="Apple Pages"):
        tl.read(tmp_path / "a.pages")


SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/><w:sz w:val="20"/>'
FLOATING = '<v:shape style="position:absolute"><v:imagedata/></v:shape>'
MICRO, ARROW = "\uf06d", "\uf0e0"
ODDITIES = {
    "brace.rtf": (r"{\rtf1{\b one}}\par two\par}", "one two"),
    "fallback.rtf": (r"{\rtf1 \u8220\ldblquote quoted}", "“quoted"),
    "picture.rtf": (r"{\rtf1 a{\pict 00}b{\*\shppict{\pict 00}}c{\object{\*\objclass X}}d}", "a b c d"),
    "picture.docx": (docx(paragraph(f"{run('a')}<v:shape/>{run('b')}<wp:inline/>{run('c')}")), "a b c"),
    "floating.docx": (
        docx(paragraph(f"{run('mem')}<w:drawing><wp:anchor/></w:drawing>{run('b')}{FLOATING}{run('er')}")),
        "member",
    ),
    "symbols.docx": (docx(paragraph(run("5") + run(MICRO, SYMBOL) + run(f"g{ARROW}dose"))), "5μg dose"),
    "field.docx": (docx(paragraph(run("one") + '<w:fldChar w:fldCharType="begin"/>') + paragraph("two")), "one two"),
    "text.doc": ("Only text", "Only text"),
    "page.xls": ("<meta charset=utf-8><table><tr><td>a<td>b</table>", "a b"),
    "unnamed": (b"\r\n" + pdf(["After a blank line"]), "After a blank line"),
}


@pytest.mark.parametrize("name", ODDITIES)
def test_files_as_other_programs_write_them(paragraphs, name):
    content, text = ODDITIES[name]
    assert " ".join(paragraphs(name, content)).split() == text.split()


def test_a_document_of_nothing_but_a_picture_object_has_no_text(read):
    members = docx_members("") | {"word/_rels/document.xml.rels": links(("oleObject", "a.bin"))}
    assert read("a.docx", zipped(members | {"word/a.bin": compound({"Picture": b"x"})})) == ({}, ["no text in it"])


def test_a_damaged_summary_costs_no_text(read):
    values = {1: struct.pack("<IH2x", 2, 1251), 2: struct.pack("<II", 30, 4) + "Да".encode("cp1251") + bytes(2)}
    values |= {12: struct.pack("<IQ", 64, 132 * 10**15), 5: struct.pack("<II", 0x1000, 2**31)}  # an endless list
    places = accumulate(map(len, values.values()), initial=8 + 8 * len(values))
    table = b"".join(struct.pack("<II", *own) for own in zip(values, places, strict=False))
    summary = struct.pack("<44xI4xI", 48, len(values)) + table + b"".join(values.values())
    document, _ = read("a.doc", compound(doc_streams("Text\r") | {"\x05SummaryInformation": summary}))
    assert [document[name] for name in ("text", "title", "date")] == ["Text", "Да", "2019-04-17"]
