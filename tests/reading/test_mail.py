# ruff: noqa: E501
import binascii
import random
from base64 import encodebytes
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parsedate_to_datetime

import pytest
from sample_files import message, pdf

import textlode as tl
from textlode.reading.formats.mail.mime import Part
from textlode.reading.limits import Limits

INVITATION = (
    b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Quarterly budget review for all of the staff\nEND:VEVENT\nEND:VCALENDAR"
)


def part(media_type, body, *headers):
    return "\n".join([f"Content-Type: {media_type}", *headers, "\n"]).encode() + body


def encoded(media_type, body, *headers):
    return part(media_type, encodebytes(body), "Content-Transfer-Encoding: base64", *headers)


def multipart(kind, *parts, closed=True):
    body = b"".join(b"\n--%s\n%s" % (kind.encode(), each) for each in parts)
    return part(f'multipart/{kind};\n\tboundary="{kind}"', body + b"\n--%s--\n" % kind.encode() * closed)


def signed(content):
    """S/MIME's wrapper as it is streamed, in two chunks, with all that is not read left out."""
    oid = bytes.fromhex("06092a864886f70d0107")
    chunks = b"".join(b"\x04\x81" + bytes([len(each)]) + each for each in (content[:30], content[30:]))
    return b"\x30\x80" + oid + b"\2\xa0\x80\x30\x80" + oid + b"\1\xa0\x80\x24\x80" + chunks + bytes(6)


PLAIN = part("text/plain", b"Hello")
SHAPES = [
    (multipart("alternative", PLAIN, encoded("application/pdf; name=a.pdf", pdf(["Cranes"]))), "Hello Cranes"),
    (multipart("alternative", PLAIN, multipart("mixed", part("text/html", b"<p>Hello"), part("text/html", b"<p>end"))), "Hello end"),
    (multipart("alternative", part("text/plain", b"one two three"), part("text/html", b"<p>one two<p>four")), "one two three four"),
    (multipart("mixed", PLAIN, encoded("message/rfc822", b"Subject: Older\n\ngantry")), "Hello Older gantry"),
    (multipart("digest", b"\nSubject: =?utf-8?q?=C3=BC?=\n\none", b"\nSubject: b\n\ntwo"), "ü one b two"),
    (multipart("report", PLAIN, part("message/delivery-status", b"Status: full")), "Hello Status: full"),
    (multipart("signed", PLAIN, part("application/pgp-signature", b"iQEz")), "Hello"),
    (multipart("mixed", PLAIN, part("text/plain", b"cut"), closed=False), "Hello cut"),
    (part("multipart/mixed; boundary=absent", b"only text"), "only text"),
    (encoded("application/pkcs7-mime; name=smime.p7m", signed(PLAIN + b" signed")), "Hello signed"),
    (part("text/plain; format=flowed; DelSp=Yes", b"Donau \ndampf  \nschiff\n> quo \n> ted\n-- \nKim"), "Donaudampf schiff > quoted -- Kim"),
    (part("text/plain; format=flowed", b"one \ntwo"), "one two"),
    (part("text/enriched", b"<color><param>red</param>Hot</color> <<3"), "Hot <3"),
    (part("text/plain", b"See\nbegin 644 a.txt\n" + binascii.b2a_uu(b"winch") + b"`\nend\n"), "See winch"),
    (encoded("text/plain", b"Hello") + b"\n-- \nThe list's footer\n", "Hello -- The list's footer"),
    (part("text/plain", b"soft= \nly", "Content-Transfer-Encoding: Quoted-Printable"), "softly"),
    (b"Subject: =?utf-8?b?ww==?=\n =?utf-8?b?vA==?=\nno blank line", "ü no blank line"),
    ("Subject: Grüße\n".encode() + part("text/plain; charset=koi8-r", "Да".encode("koi8-r")), "Grüße Да"),
    (b"Subject: " + "Да\n".encode("koi8-r") + part("text/plain; charset=koi8-r", b"x"), "Да x"),
    (part("multipart/mixed", b"Say\n--lost\n" + encoded("text/plain", b"Hello") + b"--lost--"), "Say Hello"),
    (b"queued by the gateway\nFrom: a@b.test\n" + encoded("text/plain", b"Hello"), "Hello"),
    (multipart("related", PLAIN, part("text/css", b"p{top:0}"), part("text/watch-html", b"<b>you</b>")), "Hello you"),
]  # fmt: skip


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_every_shape(write, tmp_path, line_end):
    for number, (data, _) in enumerate(SHAPES):
        write(f"{number:02}.eml", data.replace(b"\n", line_end))
    documents = tl.read(tmp_path)
    assert [" ".join(record["text"].split()) for record in documents] == [text for _, text in SHAPES]
    assert not documents.skipped


def test_an_invitation_adds_to_the_body_once(write):
    both = multipart("alternative", PLAIN, part("text/calendar; method=REQUEST", INVITATION))
    (record,) = tl.read(write("a.eml", multipart("mixed", both, encoded("application/ics; name=i.ics", INVITATION))))
    assert record["text"].startswith("Hello") and record["text"].count("budget") == 1 and "VEVENT" not in record["text"]


def test_recipients_and_emlx(write):
    data = b"To: a@x\nCc: b@x\nBCC: =?utf-8?q?J=C3=B6?= <c@x>\nTo: d@x\n\nHello\n"
    (record,) = tl.read(write("1.emlx", b"%-10d\n%s<?xml?><plist><key>flags</key></plist>\n" % (len(data), data)))
    assert [record[name] for name in ("text", "to", "cc", "bcc")] == ["Hello", "a@x, d@x", "b@x", "Jö <c@x>"]


def test_what_cannot_be_read_of_a_message_is_reported(write, tmp_path):
    write("a.eml", message("Hi", "there", {"b.pdf": b"%PDF-1.4", "c.rar": b"Rar!\x1a\7\0", "d.txt": b"fine"}))
    write("e.eml", b"Subject: Secret\n" + multipart("encrypted", part("application/pgp-encrypted", b"Version: 1")))
    write("f.eml", b"Content-Type: message/rfc822\n\n" * 20 + b"deep")
    write("g.eml", b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(2000)))
    documents = tl.read(tmp_path)
    assert [record["text"].split() for record in documents] == [["Hi", "there", "fine"], ["Secret"], [], []]
    for each, word in zip(
        documents.skipped, ["damaged", "not supported: RAR", "encrypted", "nested", "nested"], strict=True
    ):
        assert word in each.reason


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "envelope", ["", "-", "kim", "kim at a.example  Mon Jan 15 10:00:00 2024", "1@xxx Mon Jan 15 10:00:00 +0000 2024"]
)
def test_a_mailbox_is_parted_only_between_messages(write, envelope, line_end):
    bodies = ["From Monday on we open at 09:30\nNote: bring keys", "a\n\nFrom Kim, 2024\nDate: soon", "b\nFrom \nhere"]
    text = "".join(f"From {envelope}\nSubject: s\n\n{body}\n\n" for body in bodies).replace("\n", line_end)
    path = write("a.mbox" if line_end == "\r" else "Inbox", text)
    assert [record["text"] for record in tl.read(path)] == [f"s\n\n{body}" for body in bodies]


def test_a_bad_message_costs_no_other(write):
    bodies = [b"one", bytes(range(256)), b"long " * 999, b"two"]
    path = write("a.mbox", b"".join(b"From kim\nSubject: s\n\n%s\n" % body for body in bodies))
    documents = tl.read(path, limits=Limits(document_bytes=2000))
    assert [record["text"] for record in documents][::2] == ["s\n\none", "s\n\ntwo"]
    assert ["larger" in each.reason for each in documents.skipped] == [True]


def test_the_parts_are_those_that_the_email_package_finds():
    generator = random.Random(0)

    def text(most):
        return "".join(generator.choices("ab \n-=é日;", k=generator.randrange(most)))

    def made(depth):
        mail = EmailMessage()
        if depth and generator.random() < 0.7:
            mail.make_mixed()
            for _ in range(generator.randint(1, 3)):
                mail.attach(made(depth - 1))
        else:
            name = "n" + "".join(generator.choices('a é日;"', k=generator.randrange(60))) + ".txt"
            mail.set_content(text(300), cte=generator.choice(["8bit", "base64", "quoted-printable"]), filename=name)
        return mail

    def leaves(part):
        if inner := part.parts():
            return [leaf for each in inner for leaf in leaves(each)]
        return [(part.file_name()[0].decode(), part.content())]

    for _ in range(60):
        data = made(3).as_bytes(policy=generator.choice([policy.default, policy.SMTP]))
        found = [each for each in message_from_bytes(data).walk() if not each.is_multipart()]
        assert leaves(Part(data)) == [(each.get_filename(), each.get_payload(decode=True)) for each in found]


def test_dates_are_those_that_the_email_package_finds(write):
    dates = [
        f"Mon, {day} 10:50:07 {zone}" for day in ("1 Jan 2024", "31 Dec 99") for zone in ("-0330", "+1200 (NZ)", "EST")
    ]
    path = write("a.mbox", "".join(f"From kim\nDate: {date}\n\nx\n" for date in dates))
    assert [record["date"] for record in tl.read(path)] == [parsedate_to_datetime(date).isoformat() for date in dates]


def test_a_picture_that_comes_again_is_reported_under_each_name(write, tmp_path):
    for name in "ab":
        write(f"{name}.eml", message("Hi", "there", {f"{name}.png": b"no picture"}))
    documents = tl.read(tmp_path)
    assert len(list(documents)) == 2
    assert [each.path for each in documents.skipped] == [f"{tmp_path}/{name}.eml/{name}.png" for name in "ab"]


def test_people_are_counted_by_their_addresses(write):
    to = '"Lee, Ann" <Ann@x.example>, bob@y.example (Bob), kim@bank.example <eve@z.example>; Team: o\'hara@x.example;'
    index = tl.Index.create()
    index.add(tl.read(write("a.eml", f"From: Jo <JO@x.example>\nTo: {to}\nCc: <bob@y.example>\nSubject: Hi\n\nHello")))
    people = ["ann@x.example", "bob@y.example", "eve@z.example", "o'hara@x.example"]
    assert index.search("sender_address:jo@x.example").facets("recipients") == dict.fromkeys(people, 1)
