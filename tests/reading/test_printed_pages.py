import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from sample_files import pdf

import textlode as tl
from textlode.reading.formats.nonsense import is_nonsense

needs_ocr = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")
needs_gs = pytest.mark.skipif(not shutil.which("gs"), reason="needs gs")
LINES = [
    "The harbour cranes stood still at dawn,",
    "while seven ships waited for the tide",
    "and their crews slept below.",
]
PROSE = " ".join(LINES)


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def drawn(*pages, catalog="", font="", first_page="", objects=()):
    """A PDF with these operators on each page, or these streams. ``objects`` are numbered from 50, pages from 10."""
    numbers = range(10, 10 + 2 * len(pages), 2)
    parts = {
        1: f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        2: f"<</Type/Pages/Kids[{' '.join(f'{n} 0 R' for n in numbers)}]/Count {len(pages)}>>",
        3: f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding{font}>>",
    } | dict(enumerate(objects, 50))
    for number, page in zip(numbers, pages, strict=True):
        own = f"/Resources<</Font<</F 3 0 R>>>>/Contents {number + 1} 0 R{first_page * (number == 10)}"
        parts[number] = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 320 120]{own}>>"
        parts[number + 1] = page if page.startswith("<<") else stream(f"BT /F 12 Tf 20 90 Td 16 TL {page} ET")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in parts.items())
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def shown(*lines):
    return " ".join(f"({line}) Tj T*" for line in lines)


def read(path, **options):
    """The words of each document, and the reasons in the report."""
    documents = tl.read(path.parent, include=path.name, **options)
    return [" ".join(each["text"].split()) for each in documents], [each.reason for each in documents.skipped]


def picture(*lines):
    return pypdfium2.PdfDocument(drawn(shown(*lines)))[0].render(scale=3, grayscale=True).to_pil()


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("take ibuprofen|^12| daily", "take ibuprofen 12 daily"),
        ("aspirin|^a|, in 2019|^3|. Acme|^TM", "aspirin a, in 2019 3. Acme TM"),
        ("|^1|Institute of the 21|^st| century", "1 Institute of the 21st century"),
        ("drink H|_2|O, not CO|_2|, per m|^2", "drink H2O, not CO2, per m2"),
    ],
)
def test_raised_and_lowered_text_neither_fuses_nor_splits_words(write, marked, text):
    styles = {"^": "/F 8 Tf 4.5 Ts", "_": "/F 8 Tf -2.5 Ts"}
    operators = []
    for run in filter(None, marked.split("|")):
        operators.append(f"{styles.get(run[0], '/F 12 Tf 0 Ts')} ({run.lstrip('^_')}) Tj")
    assert read(write("a.pdf", drawn(" ".join(operators)))) == ([text], [])


def test_a_dropped_capital_belongs_to_its_word(write):
    page = "0 -16 Td /F 34 Tf (W) Tj /F 12 Tf 34 16 Td (inter came) Tj T* (early) Tj"
    assert read(write("a.pdf", drawn(page)))[0] == ["Winter came early"]


def test_forms_notes_and_embedded_files_are_read_apart_from_the_body(write):
    widget = "/Type/Annot/Subtype/Widget/Rect[9 9 99 29]"
    objects = [
        f"<<{widget}/Parent 56 0 R>>",
        f"<<{widget}/T(land)/FT/Ch/Ff 131072/Opt[[(no)(Norway)][(pe)(Peru)]]/V(pe)>>",
        f"<<{widget}/T(pin)/FT/Tx/Ff 8192/V(secret)>>",
        f"<<{widget}/T(tick)/FT/Btn/V/Off/AS/Off>>",
        "<</Type/Annot/Subtype/Text/Rect[0 0 9 9]/Contents(Check this\\rsum)>>",
        "<</Type/Annot/Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(pinned.txt)/EF<</F 57 0 R>>>>>>",
        "<</T(name)/FT/Tx/V<FEFF005A006F00EB>/Kids[50 0 R]>>",
        stream("Enclosed words"),
    ]
    catalog = "/AcroForm<</Fields[56 0 R 51 0 R 52 0 R 53 0 R]>>"
    catalog += "/Names<</EmbeddedFiles<</Names[(a)<</F(C:/x/listed.txt)/EF<</F 57 0 R>>>>]>>>>"
    notes = f"/Annots[{' '.join(f'{number} 0 R' for number in range(50, 56))}]"
    pages = shown("Sign here.", "The quick"), shown("brown fox.")
    path = write("a.pdf", drawn(*pages, catalog=catalog, first_page=notes, objects=objects))
    assert read(path) == (["Sign here. Zoë Peru Check this sum The quick brown fox.", *["Enclosed words"] * 2], [])
    index = tl.Index.create()
    index.add(tl.read(path))
    assert (index.search("peru")[0].page, index.count('"quick brown"')) == (1, 1)
    assert {hit.id for hit in index.search("enclosed")} == {f"{path}/listed.txt", f"{path}/pinned.txt"}


def test_the_values_of_an_xml_form(write):
    data = stream("<xfa:datasets><xfa:data><form><town>K&#246;ln</town></form></xfa:data></xfa:datasets>")
    content = drawn(shown("Please wait"), catalog="/AcroForm<</Fields[]/XFA[(datasets) 50 0 R]>>", objects=[data])
    assert read(write("a.pdf", content))[0] == ["Please wait Köln"]


def test_bookmarks_are_sections(write):
    objects = [
        "<</First 51 0 R>>",
        "<</Title(Pumps)/Dest[10 0 R/Fit]/First 52 0 R/Next 53 0 R>>",
        "<</Title(1.1 Seals and rings)/A<</S/GoTo/D[10 0 R/Fit]>>>>",
        "<</Title(Not printed)/Dest[12 0 R/Fit]>>",
    ]
    pages = shown("Chapter 1", "PUMPS", "Bolt them.", "1.1 Seals and", "rings", "Oil them."), shown("The end.")
    path = write("a.pdf", drawn(*pages, catalog="/Outlines 50 0 R", objects=objects))
    assert [(each["section"], each["page"], each["text"]) for each in tl.read(path, passages=50)] == [
        ("Pumps", 1, "Chapter 1\nPUMPS\nBolt them."),
        ("Pumps > 1.1 Seals and rings", 1, "1.1 Seals and\nrings\nOil them."),
        ("Not printed", 2, "The end."),
    ]


def test_damage_costs_only_its_page(write):
    broken = stream(zlib.compress(b"BT ET")[:2].decode("latin-1") + "\xff" * 20, "/Filter/FlateDecode")
    whole = drawn(shown("First."), shown("Second."), shown("Third."))
    files = drawn(shown("First."), broken, shown("Third.")), whole.replace(b"12 0 obj", b"99 0 obj")
    for content in files:
        assert read(write("a.pdf", content)) == (["First. Third."], ["damaged, on page 2; the rest was read"])
    cut = whole[: whole.index(b"15 0 obj")]
    assert read(write("a.pdf", cut)) == (["First. Second."], ["damaged, on page 3; the rest was read"])
    assert read(write("a.pdf", pdf(["First."], []))) == (["First."], [])


@needs_gs
def test_a_postscript_error_keeps_the_pages_before_it(write):
    program = "%!PS\n/Helvetica findfont 24 scalefont setfont 72 700 moveto (Page one) show showpage nosuchword"
    texts, (reason,) = read(write("a.ps", program))
    assert texts == ["Page one"] and "nosuchword" in reason and reason.endswith("the rest was read")


@needs_gs
def test_bitmap_fonts_with_the_glyph_names_of_dvips(write):
    names = " ".join(f"/{np.base_repr(360 + code, 36)}" for code in range(128))
    program = f"""%!PS
    /F <</FontType 3 /FontMatrix [1 0 0 1 0 0] /FontBBox [0 0 0 0] /Encoding [{names}] /BuildChar
    {{pop pop 6 0 0 0 5 8 setcachedevice 5 8 true [1 0 0 1 0 0] {{<ffffffffffffffff>}} imagemask}}>> definefont setfont
    72 700 moveto (Abstract) show 4 0 rmoveto (di\\016cult) show 4 0 rmoveto (\\015ock) show showpage"""
    assert read(write("a.ps", program))[0] == ["Abstract difficult flock"]


@pytest.mark.parametrize(
    "text",
    [
        PROSE,
        "Příliš žluťoučký kůň úpěl ďábelské ódy, když všichni spali a nikdo ho neslyšel.",
        "Wszyscy ludzie rodzą się wolni i równi pod względem swej godności i swych praw.",
        "Съешь же ещё этих мягких французских булок, да выпей же чаю с лимоном.",
        "Total 1,204.50 | 2024-01-31 | 17.5% | 4 x 12 | 1,204.50 | 2024-02-29 | 3.25%",
        "Contents . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . 12",
    ],
)
def test_text_in_any_language_makes_sense(text):
    assert not is_nonsense(text)


def test_text_under_a_wrong_map_of_letters_does_not():
    shifted = ["".join(chr(ord(a) + by) if a.isalpha() else a for a in PROSE) for by in (3, -29, 0xF000)]
    mojibake = ("Съешь же ещё этих мягких французских булок " * 2).encode("cp1251").decode("latin-1")
    assert all(map(is_nonsense, [*shifted, mojibake]))


def with_wrong_letters():
    ranges = "1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfrange <61> <7a> <0064> endbfrange"
    return drawn(shown(*LINES), font="/ToUnicode 50 0 R", objects=[stream(f"begincmap {ranges} endcmap")])


@needs_ocr
def test_a_text_layer_that_is_nonsense_is_read_by_ocr(write):
    assert read(write("a.pdf", with_wrong_letters())) == ([PROSE], [])


def test_without_ocr_it_is_reported(write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "its text is nonsense" in read(write("a.pdf", with_wrong_letters()))[1][0]


@needs_ocr
@pytest.mark.parametrize(
    ("name", "angle", "orientation"),
    [("a.jpg", 180, 3), ("a.jpg", 90, 6), ("a.png", 90, 1), ("a.pdf", 180, 1)],
)
def test_scans_are_turned_upright(tmp_path, name, angle, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    picture(*LINES).rotate(angle, expand=True).save(tmp_path / name, exif=exif, resolution=216)
    assert read(tmp_path / name) == ([PROSE], [])


GERMAN = [
    "Die Brücke über den Fluß ist für die großen",
    "Schiffe zu niedrig, und sie müssen auf",
    "die nächste Ebbe warten.",
]


@needs_ocr
def test_a_scan_is_read_in_its_own_language_if_that_is_installed(tmp_path, monkeypatch):
    listed = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=True).stdout
    if "deu" not in listed.split():
        pytest.skip("needs tesseract-ocr-deu")
    picture(*GERMAN).save(tmp_path / "a.png")
    assert read(tmp_path / "a.png") == ([" ".join(GERMAN)], [])
    shutil.copy(Path(listed.split('"')[1], "eng.traineddata"), tmp_path)
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert "apt install tesseract-ocr-deu" in read(tmp_path / "a.png")[1][0]


@needs_ocr
def test_a_language_that_is_not_installed_is_reported(tmp_path, monkeypatch):
    picture(*LINES).save(tmp_path / "a.png")
    for languages, texts in (("xyz", []), ("xyz+eng", [PROSE])):
        monkeypatch.setenv("TEXTLODE_OCR_LANGUAGE", languages)
        found, (reason,) = read(tmp_path / "a.png")
        assert found == texts and "apt install tesseract-ocr-xyz" in reason


@needs_ocr
def test_what_ocr_makes_no_sense_of_is_reported_and_not_indexed(tmp_path):
    picture(*LINES).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "a.png")
    texts, (reason,) = read(tmp_path / "a.png")
    assert "OCR made no sense of it" in reason and len("".join(texts)) < 20


def test_the_words_that_stamps_and_signatures_draw(write):
    form = "/Subtype/Form/BBox[0 0 200 20]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Annot/Subtype/Stamp/Rect[9 99 209 119]/AP<</N 52 0 R>>>>",
        "<</Type/Annot/Subtype/Widget/FT/Sig/T(s)/Rect[9 9 209 29]/AP<</N 53 0 R>>>>",
        *(stream(f"BT /F 9 Tf 2 5 Td ({words}) Tj ET", form) for words in ("Paid", "Signed by Kim")),
    ]
    catalog, notes = "/AcroForm<</Fields[51 0 R]>>", "/Annots[50 0 R 51 0 R]"
    content = drawn(shown("An invoice."), catalog=catalog, first_page=notes, objects=objects)
    assert read(write("a.pdf", content)) == (["An invoice. Paid Signed by Kim"], [])
