"""XML, wrapped JSON, subtitles, notebooks, calendars and contacts."""

import base64
import json
import random
import zipfile
from xml.etree import ElementTree

import pytest

import textlode as tl
from textlode.core.errors import InputError
from textlode.reading.formats.xml_tree import Tree
from textlode.reading.limits import Limits

BLOB = base64.b64encode(bytes(range(256))).decode()


def indexed(*paths):
    index = tl.Index.create()
    index.sync(tl.read(*paths))
    return index


def counts(index, *queries):
    return [index.count(query) for query in queries]


def test_a_feed_gives_its_items(write):
    path = write(
        "news.rss",
        """<?xml version="1.0"?><rss xmlns:dc="urn:dc">
        <channel><title>Harbour News</title><description>Tides and ferries
        </description><item><title>Storm</title><guid>n1</guid><dc:creator>Ada</dc:creator>
        <pubDate>Sat, 20 Jul 2024 10:50:00 +1200</pubDate><category>wind</category><category>sea</category>
        <description><![CDATA[<p class="lead">The pier is <b>closed</b> today.</p>]]></description></item>
        <item><title>Calm</title><guid>n2</guid>
        <description>&lt;p&gt;Boats are out&amp;nbsp;again&lt;/p&gt;</description>
        </item><copyright>Quayside Press</copyright></channel></rss>""",
    )
    first, second = tl.read(path)
    assert (first["id"], first["title"], first["text"]) == ("n1", "Storm", "The pier is closed today.")
    assert (first["creator"], first["category"], first["date"]) == ("Ada", "wind; sea", "2024-07-20T10:50:00+12:00")
    assert second["text"].split() == ["Boats", "are", "out", "again"]
    found = counts(indexed(path), "harbour", "ferries", "quayside", "creator:ada", "lead", "channel", "nbsp")
    assert found == [2, 1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            '<feed><entry><id>tag:1</id><author><name>Ada</name></author><link href="http://a.test/1"/>'
            '<content type="xhtml"><div><p>One</p><p>Two</p></div></content></entry></feed>',
            [{"id": "tag:1", "author": "Ada", "link": "http://a.test/1", "text": "One\n\nTwo"}],
        ),
        (
            "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article><Journal><Title>Gut</Title>"
            "</Journal><ArticleTitle>On <i>E. coli</i></ArticleTitle><Abstract><AbstractText>It grows in warm broth."
            "</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>",
            [{"id": "7", "title": "On E. coli", "journal_title": "Gut", "text": "It grows in warm broth."}],
        ),
        (
            "<mediawiki><siteinfo><sitename>Wiki</sitename></siteinfo><page><title>Bee</title><id>3</id><revision>"
            '<id>99</id><text xml:space="preserve">Bees dance.</text></revision></page></mediawiki>',
            [{"id": "3", "revision_id": "99", "title": "Bee", "text": "Bees dance.", "group_name": "Wiki"}],
        ),
        (
            '<posts><row Id="1" Score="5" Body="&lt;p&gt;Why?&lt;/p&gt;&#xA;" /><row Id="2" Body="So." /></posts>',
            [{"id": "1", "score": "5", "text": "Why?"}, {"id": "2", "text": "So."}],
        ),
        (
            f'<smses><sms date="1700000000000" subject="null" body="Hi &#55357;&#56832; & bye" data="{BLOB}"/></smses>',
            [{"text": "Hi 😀 & bye", "date": "2023-11-14T22:13:20+00:00", "subject": None, "data": None}],
        ),
        (
            "<DOC>\n<DOCNO> A1 </DOCNO><TEXT>AT&T rose&#3;</TEXT></DOC>\n<DOC><DOCNO>A2</DOCNO><TEXT>1<2</TEXT></DOC>",
            [{"id": "A1", "text": "AT&T rose"}, {"id": "A2", "text": "1<2"}],
        ),
        (
            '<!DOCTYPE lewis SYSTEM "lewis.dtd"><REUTERS NEWID="1"><DATE>26-FEB-1987 15:01:01.79</DATE><PLACES><D>uk'
            "</D></PLACES><TEXT>&#2;<TITLE>TEA</TITLE><BODY>It rose.</BODY></TEXT></REUTERS>"
            '<REUTERS NEWID="2"><TEXT>Brief <TITLE>OIL</TITLE></TEXT></REUTERS>',
            [{"title": "TEA", "text": "It rose.", "places": "uk", "date": "1987-02-26T15:01:01"}, {"id": "2"}],
        ),
        ("<notes><note>Buy milk</note><note>Call Bo</note></notes>", [{"text": "Buy milk"}, {"text": "Call Bo"}]),
    ],
)
def test_xml_lists(write, content, wanted):
    documents = tl.read(write("list.xml", content))
    assert [{name: row.get(name) for name in own} for row, own in zip(documents, wanted, strict=True)] == wanted
    assert not documents.skipped


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        (
            "a.xml",
            "<TEI><teiHeader><title>Tale</title></teiHeader><text><div n='1'><p>A <hi>l</hi>ong<note>sic</note> "
            'win<lb break="no"/>ter<lb/>came.</p></div><div n="2"><p>It went.</p></div></text></TEI>',
            "Tale\n\nA long winter came.\n\nsic\n\nIt went.",
        ),
        (
            "a.nxml",
            "<article><article-title>Tale</article-title><p>Ibuprofen<sup><xref>12</xref></sup> works.</p></article>",
            "Tale\n\nIbuprofen 12 works.",
        ),
        (
            "a.svg",
            '<svg><title>Tale</title><style>a{fill:red}</style><path d="M0 0"/><path d="M1 1"/>'
            '<text><tspan x="0">Net</tspan><tspan x="0">sales</tspan></text></svg>',
            "Tale\n\nNet sales",
        ),
    ],
)
def test_prose_is_one_document(write, name, content, text):
    (document,) = tl.read(write(name, content))
    assert (" ".join(document["text"].split(" ")).replace("  ", " "), document["title"]) == (text, "Tale")


def test_one_record_has_its_elements_as_fields(write):
    path = write("i.xml", '<invoice no="A7"><customer>Brandt</customer><text>Pay soon</text><id>9</id></invoice>')
    index = indexed(path)
    assert counts(index, "customer:brandt", "brandt", "a7", "soon", "invoice", "customer") == [1, 1, 1, 1, 0, 0]
    assert next(iter(tl.read(path)))["id"] == str(path)
    plain = write("i.txt", "A7 Brandt Pay soon 9")
    first, second = indexed(path, plain).search("brandt")
    assert first.score == pytest.approx(second.score)  # A word counts once.


def test_entities_come_from_nowhere_else_and_cannot_explode(write):
    secret = write("secret.txt", "swordfish")
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    head = f'<!DOCTYPE a [<!ENTITY co "Acme"><!ENTITY s SYSTEM "{secret.as_uri()}"><!ENTITY e0 "ha ">{bomb}]>'
    (document,) = tl.read(write("a.xml", f"{head}<a>&co; caf&eacute; &s; {'&e12;' * 10_000}</a>"))
    assert document["text"].split()[:3] == ["Acme", "café", "ha"]
    assert len(document["text"]) < 2 << 20


@pytest.mark.parametrize("damage", ["<r><t>lost end", "<r><t>a</b></r>", "<r><t><![CDATA[open</t></r>", "<!-- <r>"])
def test_damage_in_xml_costs_no_other_record(write, damage):
    records = [f"<r><id>{n}</id><t>sound record {n}</t></r>" for n in range(6)]
    documents = tl.read(write("a.xml", f"<all>{''.join(records[:3])}\n{damage}{''.join(records[3:])}<r><t>cut"))
    assert {row["id"] for row in documents if row["text"].startswith("sound")} == set("012345")
    assert [each.is_partial and "line 2" in each.reason for each in documents.skipped] == [True]


def test_a_large_list_is_streamed_and_large_prose_is_refused(write):
    rows = "".join(f'<row id="{n}"><text>Grüße {n} {"x " * 200}</text></row>' for n in range(6000))
    limits = Limits(text_bytes=100_000)
    found = tl.read(write("a.xml", f"<rows>{rows}</rows>".encode("utf-16")), limits=limits).to_arrow()
    assert [text.split()[:2] for text in found["text"].to_pylist()] == [["Grüße", str(n)] for n in range(6000)]
    with pytest.raises(InputError, match="larger than the limit"):
        list(tl.read(write("b.xml", f"<book>{rows}</book>"), limits=limits))


def test_the_tree_is_that_of_a_conforming_parser_wherever_blocks_end():
    draw = random.Random(0)

    def made(depth):
        pieces = ["a &amp; b", "<![CDATA[<x>&]]>", "<!-- <y> -->", "&#233;", "<?pi a?>", " > "]
        parts = (made(depth - 1) if depth and draw.random() < 0.5 else draw.choice(pieces) for _ in range(4))
        return f"""<e{depth} k="1 &lt; '2' >" m='"'>{"".join(parts)}<z/></e{depth} >"""

    def ours(element):
        own = "".join(part for part in element.content if isinstance(part, str))
        return element.name, element.attributes, own, list(map(ours, element.children))

    def theirs(element):
        own = (element.text or "") + "".join(child.tail or "" for child in element)
        return element.tag, element.attrib, own, list(map(theirs, element))

    for _ in range(50):
        text, tree, size = made(3), Tree(), draw.randrange(1, 60)
        for start in range(0, len(text), size):
            tree.feed(text[start : start + size], start + size >= len(text))
        assert (ours(tree.top.children[0]), tree.faults) == (theirs(ElementTree.fromstring(text)), 0)


def chat(name, count):
    messages = [{"id": n, "type": "message", "from": "Ada", "text": f"note {n} of the day"} for n in range(count)]
    messages[0]["text"] = ["See the ", {"type": "bold", "text": "red"}, " door"]
    messages[1]["poll"] = {"question": "Lunch?"}
    return {"name": name, "type": "private_group", "id": 42, "messages": messages}


@pytest.mark.parametrize("count", [3, 900])
def test_a_chat_gives_its_messages(write, count):
    index = indexed(write("result.json", json.dumps(chat("Allotment", count))))
    assert len(index) == count
    assert counts(index, "allotment", '"the red door"', "bold", "lunch", "private_group") == [count, 1, 0, 1, 1]


def test_files_that_number_their_records_do_not_clash_in_a_folder(write, tmp_path):
    write("in/a.json", json.dumps(chat("A", 3)))
    write("in/b.json", json.dumps({"about": "All chats", "chats": {"list": [chat("B", 2), chat("C", 2)]}}))
    with zipfile.ZipFile(tmp_path / "in" / "dump.zip", "w") as archive:
        for name in ("Posts.xml", "Users.xml"):
            archive.writestr(name, '<all><row Id="1" Body="one"/><row Id="2" Body="two"/></all>')
    index = indexed(tmp_path / "in")
    assert (len(index), index.count("group_name:C"), index.count("chats")) == (11, 2, 1)


def test_tickets_and_replies_give_their_records(write):
    rich = {"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": "The pump leaks"}]}]}
    fields = {"summary": "Pump", "description": rich, "comment": {"comments": [{"body": "Gasket replaced"}]}}
    tickets = [{"id": n, "description": "The pump leaks", "via": {"note": "Gasket"}} for n in (1, 2)]
    for wrapper in (
        {"total": 2, "issues": [{"id": str(n), "key": f"P-{n}", "fields": fields} for n in (1, 2)]},
        {"tickets": tickets, "users": [{"id": 1, "name": "Bo"}], "next_page": None},
        {"title": "Ada", "participants": [{"name": "Ada L"}], "messages": tickets},
        {"status": "ok", "response": {"page": {"docs": tickets}}},
        {"hits": {"hits": [{"_index": "i", "_id": own["id"], "_source": own} for own in tickets]}},
    ):
        path = write("t.json", json.dumps(wrapper))
        assert [(row["id"], "The pump leaks" in row["text"]) for row in tl.read(path)] == [("1", True), ("2", True)]
        assert counts(indexed(path), "gasket", "paragraph") == [2, 0]


def test_nested_prose_is_found_in_any_record(write, tmp_path):
    message = {"text": "See this", "attachments": [{"color": "good", "text": "The gasket has failed"}]}
    issue = {"key": "P-1", "fields": {"summary": "Pump", "comment": {"comments": [{"body": "The gasket is due"}]}}}
    for name, value in {
        "list.json": [message],
        "lines.jsonl": message,
        "one.json": message,
        "jira.json": issue,
    }.items():
        write(f"in/{name}", json.dumps(value))
    assert counts(indexed(tmp_path / "in"), "gasket", "pump", "good") == [4, 1, 0]


def test_a_document_with_lists_stays_one(write):
    ticket = {"id": 5, "description": "It leaks", "comments": [{"id": n, "body": "A gasket is due"} for n in (1, 2)]}
    (document,) = tl.read(write("t.json", json.dumps(ticket)))
    assert (document["id"], "gasket" in document["text"]) == ("5", True)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_damage_in_json_costs_no_other_record(write, indent, is_wrapped):
    value = chat("A", 9)
    text = json.dumps(value if is_wrapped else value["messages"], indent=indent)
    documents = tl.read(write("t.json", text.replace("note 4", 'no"te')[: text.index("note 8")]))
    assert [row["id"] for row in documents] == list("0123567")
    assert [each.is_partial for each in documents.skipped] == [True]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>It was</i>\r\n\r\n2\r\n0:0:3,0 --> 0:0:4,0\r\n1984"),
        (
            "a.vtt",
            "WEBVTT\nKind: captions\n\nSTYLE\n::cue {color: red}\n\nNOTE by me\n\nintro\n00:01.000 --> 00:02.000 "
            "align:start\n<v Ada>It<00:00:01.500><c.big> was</c>\n\n00:02.000 --> 00:03.000\nIt was\n1984",
        ),
        (
            "a.ass",
            "[Events]\nFormat: Layer, Start, End, Style, Text\nDialogue: 0,0:00:01.00,0:00:02.00,Main,{\\b1}It\\Nwas\n"
            "Dialogue: 0,0:00:02.00,0:00:03.00,Main,{\\p1}m 0 0 l 9 9{\\p0}1984",
        ),
    ],
)
def test_subtitles(write, name, content):
    assert [row["text"] for row in tl.read(write(name, content))] == ["It was\n1984"]


def test_notebooks(write):
    outputs = [
        {"text": ["\x1b[31mwarm\x1b[0m\n"]},
        {"data": {"image/png": BLOB, "text/plain": ["<Figure size 640x480 with 1 Axes>"]}},
        {"data": {"text/html": ["<style>td {color: red}</style><td>Oslo</td>"], "text/plain": ["Os..."]}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", f"![map](data:image/png;base64,{BLOB})"]},
        {"cell_type": "code", "source": "plot(rain)", "outputs": outputs},
    ]
    (document,) = tl.read(write("a.ipynb", json.dumps({"cells": cells, "metadata": {"kernel": "python"}})))
    assert document["title"] == "Rain"
    assert document["text"].split() == ["#", "Rain", "![map](", ")", "plot(rain)", "warm", "Oslo"]


def test_calendars_and_contacts(write):
    calendar = (
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:u1\r\nDTSTART;TZID=Europe/Berlin:20240720T105000\r\nSUMMARY:Grüße\r\n"
        'DESCRIPTION:Bring tea\\, cups\\nand ca\r\n ke\r\nATTENDEE;CN="Bo: B":mailto:bo@a.test\r\n'
        f"ATTACH;ENCODING=BASE64:{BLOB}\r\nBEGIN:VALARM\r\nDESCRIPTION:Reminder\r\nEND:VALARM\r\nEND:VEVENT\r\n"
        "BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20240721\r\nSUMMARY:Cut"
    )
    documents = tl.read(path := write("a.ics", calendar.encode().replace(b"\xc3\xbc", b"\xc3\r\n \xbc")))
    first, second = documents
    assert (first["id"], first["date"], second["date"]) == (f"{path}#u1", "2024-07-20T10:50:00+02:00", "2024-07-21")
    assert first["text"] == "Grüße\n\nBring tea, cups\nand cake\n\nBo: B bo@a.test"
    assert [each.is_partial for each in documents.skipped] == [True]
    card = f"BEGIN:VCARD\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BC=\nller;Jo\nPHOTO:{BLOB}\nTEL:123\nEND:VCARD"
    assert [(row["title"], row["text"]) for row in tl.read(write("a.vcf", card))] == [
        ("Müller, Jo", "Müller, Jo\n\n123")
    ]


def test_no_change_of_a_few_bytes_makes_a_reader_fail(write, tmp_path):
    """Such a failure would be reported as "damaged", and would cost the whole file."""
    samples = {
        "xml": '<!DOCTYPE a [<!ENTITY e "x">]><a><r k="&#55357;"><t>&e; &#x41;</t></r><r><t><![CDATA[y]]></t></r></a>',
        "svg": '<svg><title>T</title><text>a<tspan x="1">b</tspan><note>n</note></text></svg>',
        "srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>One</i>\n\n2\n00:00:03,000 --> 00:00:04,000\nTwo",
        "ics": "BEGIN:VEVENT\nDTSTART;TZID=Europe/Oslo:20240720T105000\nSUMMARY;QUOTED-PRINTABLE:a=41\nEND:VEVENT",
        "ipynb": json.dumps({"cells": [{"source": ["a"], "outputs": [{"data": {"text/plain": "b"}}]}] * 2}),
        "json": json.dumps(chat("A", 3)),
    }
    draw = random.Random(0)
    for suffix, sample in samples.items():
        for number in range(40):
            start, other = draw.randrange(len(sample)), draw.randrange(len(sample))
            changed = sample[:start] + sample[other : other + draw.randrange(4)] + sample[start + draw.randrange(6) :]
            write(f"in/{number}.{suffix}", changed)
    documents = tl.read(tmp_path / "in")
    assert len({row.get("path") for row in documents}) > 180
    assert [each for each in documents.skipped if each.reason.startswith("damaged")] == []


def test_xml_keeps_captions_and_values_that_are_named_like_code(write):
    data = write("a.xml", "<church><style>Baroque</style><script>Latin</script></church>")
    prose = write(
        "b.xml", '<rfc><script>go(1)</script><section title="Scope"><p>All <img alt="nets"/></p></section></rfc>'
    )
    assert [own["text"].split() for own in tl.read(data, prose)] == [["Baroque", "Latin"], ["Scope", "All", "nets"]]
