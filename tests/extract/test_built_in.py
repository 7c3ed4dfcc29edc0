"""The built-in rules. ICU and phonenumbers write the values that they must read back."""

import random
import re
import unicodedata
from datetime import datetime, timedelta

import phonenumbers
import pytest
from icu4py.messageformat import MessageFormat

from textlode import Rules
from textlode.extract.built_in.lexicon import lexicon

RULES = Rules()


def found(text):
    spans = RULES.extract(text)
    assert all(text[span.start : span.end] == span.value for span in spans)
    return [(span.field, span.value) for span in spans]


EXAMPLES = {
    "email": "kim@acme.example|o'neil.k+news@mail.acme.co.uk|JOSÉ_1@ACME.EXAMPLE|иван@пример.рф|संपर्क@डाटामेल.भारत",
    "url": "https://acme.example|http://acme.example:80/a/?b=1&c=%20#d|www.acme.example/~kim|ftp://a.example/x_(y)"
    "|https://пример.рф/путь|https://zh.acme.example/wiki/北京|https://例え.jp/パス|http://a.example/?a[]=1",
    "phone": "020 7946 0958|(607) 555-0116|607.555.0116|1-800-555-0199|+1 (202) 555-0143|+14155550132|01 23 45 67 89"
    "|0049 30 1234567"
    "|+44 (0)20 7946 0958|030 / 123 456 78|8 (495) 123-45-67|(11) 91234-5678|07400123456|+٩٦٦ ٥٠ ١٢٣ ٤٥٦٧",
    "date": "2024-01-15|2024-01-15T10:00:00Z|3/4/96|31.12.2023|March 5, 2024|5th of May|Sept. 1997|26-FEB-1987",
    "money": "$5|$1,200.50|€5m|12,50 €|US$ 3 billion|USD 40|40 EUR|3.5 mln dlrs|£0.99|₹1,00,000|20 dollars|-$45.20",
}


@pytest.mark.parametrize("frame", ["{}", "😀 See ({}), then", "请看{}。", "It is {}.\r\nNext", '<"{}">'])
def test_each_spelling_is_found_whole(frame):
    for field, values in EXAMPLES.items():
        for value in values.split("|"):
            assert found(frame.format(value)) == [(field, value)]


LOOK_ALIKES = """v1.2.10|192.168.10.20|you may 5 of us march 3 miles|99/99/2020|1990-1995|a@b|$HOME|3.14159265358
ISBN 0-88986-213-3|4111 1111 1111 1111|www.|6-3/16 pct|31 February 2024|try 5|720p|12 marks
MA 02139-4307|Wal-Mart 1986"""
CUT = """64-7/9 dlrs|1,7754,000 dlrs|£33:50|Z$5|May 1,500|1/2/2024/5|a1b$2c3@acme.example|http://img. acme. example
http://a.example/lo=\\nng|020 7946 0958 1234 5678|5 mln 4 mln dlrs|x2024-01-15|3f$4a9c
max£7. 50|"max £7. 50"\\nBye|US$7. 5 million|£7. 50 per week
www.acme.example1win150|www.acme.example.subs16+1win"""


@pytest.mark.parametrize("text", re.split(r"[|\n]", f"{LOOK_ALIKES}|{CUT}"))
def test_look_alikes_and_values_that_would_be_cut_give_nothing(text):
    assert found(text.replace("\\n", "\n")) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("£1.50pm", ["£1.50"]),
        ("a $5-a-share bid; give us $6", ["$5", "$6"]),
        ("www.4u2.example/v1.2 www.acme.xn--p1ai", ["www.4u2.example/v1.2", "www.acme.xn--p1ai"]),
        ("$10-$15", ["$10", "$15"]),
        ("It cost $5. 20 people paid $1.50. 20", ["$5", "$1.50"]),
        ("11. Tea $5. 12. Cake $6. 555-0116", ["$5", "$6"]),
        ("93 $1,100 $735", ["$1,100", "$735"]),
        ("5 € 10 €", ["5 €", "10 €"]),
        ("2 € 15,00 and 12,50 € 19,00 %", ["€ 15,00", "12,50 €"]),
        ("01.02.2024-05.02.2024", ["01.02.2024", "05.02.2024"]),
        ("fell to 12 March 5, 1987", ["March 5, 1987"]),
        ("April 28, 1200 GMT or April 29 2400", ["April 28", "April 29"]),
        ("issue 2 of March 6, they said", ["March 6"]),
        ("on 5 May 20 people", ["5 May"]),
        ("+44 20 7946 0958 24 hours", ["+44 20 7946 0958"]),
        ("Tel. 612 345 678, not 612 345 679", ["612 345 678"]),
        ("请访问https://a.example/x了解", ["https://a.example/x"]),
        ("2024년 1월 5일에 5000원을", ["2024년 1월 5일", "5000원"]),
    ],
)
def test_a_value_is_told_from_its_neighbours(text, values):
    assert [value for _, value in found(text)] == values


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("35 000 euros", 35000, "EUR"),
        ("€ 1 250 000", 1250000, "EUR"),
        ("64-7/8 dlrs", 64.875, "$"),
        ("-$45.20", -45.2, "$"),
        ("$(45.20)", -45.2, "$"),
        ("28 cts", 0.28, None),
        ("150p", 1.5, "GBP"),
        ("$1.1 million", 1100000, "$"),
        ("$2.5-million", 2500000, "$"),
        ("$5 CAD", 5, "CAD"),
        ("Fr. 12.–", 12, "franc"),
        ("3€50", 3.5, "EUR"),
        ("1,5 Mrd. US-Dollar", 1.5e9, "USD"),
        ("2 millions d'euros", 2e6, "EUR"),
        ("3 mil millones de pesos", 3e9, "peso"),
        ("1 млн 200 тыс. рублей", 1200000, "RUB"),
        ("Rs. 5 lakh", 500000, "Rs"),
        ("3億5000万円", 3.5e8, "JPY"),
        ("2천500만 원", 2.5e7, "KRW"),
        ("１，２００円", 1200, "JPY"),
        ("$1,200", 1200, "$"),
        ("5.000 €", 5000, "EUR"),
        ("1.234 €", None, "EUR"),
        ("$1.234", None, "$"),
        ("$10-15 million", None, "$"),
        ("$5 to $10 million", None, "$"),
        ("$5 mil", None, "$"),
        ("USD 5 bio", None, "USD"),
        ("15 to 20 million euros", None, "EUR"),
        ("5 Euro 50", 5.5, "EUR"),
        ("5 dollars and 20 cents", 5.2, "$"),
        ("45.20 EUR-", -45.2, "EUR"),
    ],
)
def test_amounts(text, amount, currency):
    assert [(span.value, span.amount, span.currency) for span in RULES.extract(text)] == [(text, amount, currency)]


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("03/04/2024", "2024-XX-XX"),
        ("04/04/2024", "2024-04-04"),
        ("03.04.2024", "2024-04-03"),
        ("May 5", "XXXX-05-05"),
        ("Sept. 1997", "1997-09"),
        ("March 5-7, 1987", "1987-03"),
        ("5 to 7 May 2024", "2024-05"),
        ("JAN/NOV 1986", "1986"),
        ("Jan-Nov 1986", "1986"),
        ("Dec/Jan 1987", None),
        ("15 Apr 93", "1993-04-15"),
        ("Aug 22 18:26:25 2002", "2002-08-22"),
        ("5th day of May, 2024", "2024-05-05"),
        ("令和6年1月5日", "2024-01-05"),
        ("6 تشرين الأول/أكتوبر 1973", "1973-10-06"),
        ("1403/9/2", None),
    ],
)
def test_dates(text, iso):
    assert [(span.value, span.iso_date) for span in RULES.extract(text)] == [(text, iso)]


@pytest.mark.parametrize(
    ("text", "options", "normal"),
    [
        ("03/04/2024 or 25/04/2024", {}, "2024-04-03"),
        ("03/04/2024 or 04/25/2024", {"dates": "dmy"}, "2024-03-04"),
        ("03/04/2024 or 04/25/2024 or 25/04/2024", {}, "2024-XX-XX"),
        ("03/04/2024", {"dates": "mdy"}, "2024-03-04"),
        ("Le 03/04/2024 nous avons reçu la facture que vous avez envoyée", {}, "2024-04-03"),
        ("On 03/04/2024 we had the bill that you sent to us", {}, "2024-XX-XX"),
        ("€1.234 or €5,50", {}, 1234),
        ("13.000 dlrs or 2.5 dlrs", {}, 13),
        ("€1.234", {"decimal": "point"}, 1.234),
        ("Die Miete für die Wohnung ist auf 1.234 € im Monat gestiegen", {}, 1234),
        ("Der Kurs lag am Abend bei 1,085 Dollar und ist dann gefallen", {}, None),
        ("It was $1,500 for the two of them, and the tip was $10,00", {}, None),
    ],
)
def test_only_its_own_document_settles_a_value(text, options, normal):
    result = RULES.find([text, "12/31/2024 $1.50"], **options).spans()[0]
    assert (result.iso_date or result.amount) == normal


def test_a_title_is_read_unless_the_text_repeats_it():
    spans = RULES.extract("Due 03/04/2024", title="Bill of 25/03/2024")
    assert [(span.source, span.start, span.iso_date) for span in spans] == [
        ("title", 8, "2024-03-25"),
        ("text", 4, "2024-04-03"),
    ]
    assert spans[1] == ("date", "03/04/2024", 4, 14, 1.0)
    assert [span.source for span in RULES.extract("Pay $5\n\nsoon", title="Pay $5")] == ["text"]


LOCALES = (
    "en_US en_GB en_IN de de_CH fr fr_CA es es_MX it pt_BR nl sv pl cs hu ru uk el tr ar_EG he hi th id vi zh ja ko"
)


@pytest.mark.parametrize("locale", LOCALES.split())
def test_what_icu_writes_is_read_back(locale):
    rng = random.Random(locale)
    days = [datetime(1950, 1, 1, 12) + timedelta(rng.randrange(30_000)) for _ in range(40)]
    texts = [MessageFormat("{0,date,long}", locale).format({"0": day}) for day in days]
    assert [span.iso_date for span in RULES.find(texts).spans()] == [day.date().isoformat() for day in days]
    for width in "short", "iso-code", "full-name":
        amounts = [rng.choice([1, 1, -1]) * rng.randrange(1, 10 ** rng.randrange(2, 12)) / 100 for _ in range(60)]
        message = MessageFormat(f"{{0,number,::currency/EUR unit-width-{width}}}", locale)
        texts = [message.format({"0": amount}) for amount in amounts]
        spans = RULES.find(texts).spans()
        assert [(span.amount, span.currency) for span in spans] == [(amount, "EUR") for amount in amounts], texts


def test_every_country_s_international_numbers_are_found():
    numbers = filter(None, map(phonenumbers.example_number, sorted(phonenumbers.SUPPORTED_REGIONS)))
    forms = phonenumbers.PhoneNumberFormat.INTERNATIONAL, phonenumbers.PhoneNumberFormat.E164
    texts = [phonenumbers.format_number(number, form) for number in numbers for form in forms]
    assert list(Rules("use phone").find([f"Ring {text}." for text in texts]).values) == texts


def test_a_long_row_of_scales_is_no_amount():
    assert found(f"5{'兆' * 40}円") == []


def test_no_amount_or_date_cuts_a_numeral():
    rng = random.Random(1)
    numerals = ["".join(rng.choices(["1", "20", "345", "000", *".,/-'"], k=rng.randrange(1, 7))) for _ in range(3000)]
    numerals = [numeral for numeral in numerals if re.fullmatch(r"\d+(\D\d+)*", numeral)]
    for frame in "${}", "{} euros", "May {}", "{} May":
        result = RULES.find([frame.format(numeral) for numeral in numerals])
        assert len(result.values) > 50
        pairs = zip(result.documents, result.values, strict=True)
        assert [(numerals[at], value) for at, value in pairs if numerals[at] not in value] == []


def test_any_mixture_of_their_words_is_read():
    rng, words = random.Random(2), [word for own in lexicon().lists.values() for word in own]
    pieces = [
        *"0125 .,-/'$€+():年月日万千½元٣p",
        "2024",
        "000",
        " ",
        " ",
        "\n",
        "\u200f",
        "\u200b",
        "\u0301",
        "令和",
        "May",
    ]
    texts = [f"5 {word} 2024 {word}\u200f1,50" for word in words]
    for _ in range(5000):
        text = "".join(rng.choice(words if rng.random() < 0.15 else pieces) for _ in range(rng.randrange(12)))
        texts.append(rng.choice([text, text.upper(), unicodedata.normalize("NFD", text)]))
    result = RULES.find(texts)
    assert len(result.values) > len(words) / 2
    assert all(texts[n][s.start : s.end] == s.value for n, s in zip(result.documents, result.spans(), strict=True))
