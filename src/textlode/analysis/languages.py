"""The languages, and what people call them."""

import re

# The English name, the ISO 639 codes (shortest first), and other names. New languages go at the end.
_TABLE = """english en eng
afrikaans af afr
albanian sq sqi alb shqip
amharic am amh አማርኛ
arabic ar ara arb العربية عربي
armenian hy hye arm հայերեն
azerbaijani az aze azeri azərbaycanca
basque eu eus baq euskara
belarusian be bel беларуская
bengali bn ben bangla বাংলা
bulgarian bg bul български
burmese my mya bur မြန်မာ
catalan ca cat català valencian
chinese zh zho chi cmn yue mandarin cantonese 中文 汉语 漢語 简体中文 繁體中文
croatian hr hrv hrvatski bs bos bosnian bosanski
czech cs ces cze čeština česky
danish da dan dansk
dutch nl nld dut nederlands flemish
esperanto eo epo
estonian et est eesti
finnish fi fin suomi
french fr fra fre français francais
galician gl glg galego
georgian ka kat geo ქართული
german de deu ger deutsch
greek el ell gre ελληνικά
gujarati gu guj ગુજરાતી
hebrew he heb iw עברית
hindi hi hin हिन्दी हिंदी
hungarian hu hun magyar
icelandic is isl ice íslenska
indonesian id ind indonesia ms msa zsm malay melayu
irish ga gle gaeilge
italian it ita italiano
japanese ja jpn 日本語
kannada kn kan ಕನ್ನಡ
kazakh kk kaz қазақша
khmer km khm ខ្មែរ
korean ko kor 한국어
lao lo ລາວ
latvian lv lav latviešu
lithuanian lt lit lietuvių
macedonian mk mkd mac македонски
malayalam ml mal മലയാളം
marathi mr mar मराठी
mongolian mn mon монгол
nepali ne nep नेपाली
norwegian no nor nb nob nn nno norsk bokmål nynorsk
odia or ori oriya ଓଡ଼ିଆ
persian fa fas per farsi فارسی
polish pl pol polski
portuguese pt por português portugues
punjabi pa pan ਪੰਜਾਬੀ
romanian ro ron rum română
russian ru rus русский
serbian sr srp српски srpski
sesotho st sot sotho
sinhala si sin sinhalese සිංහල
slovak sk slk slo slovenčina
slovenian sl slv slovene slovenščina
spanish es spa español espanol castellano
swahili sw swa swh kiswahili
swedish sv swe svenska
tagalog tl tgl fil filipino
tamil ta tam தமிழ்
telugu te tel తెలుగు
thai th tha ไทย ภาษาไทย
tibetan bo bod tib
turkish tr tur türkçe
ukrainian uk ukr українська
urdu ur urd اردو
vietnamese vi vie việt
welsh cy cym wel cymraeg
yiddish yi yid ייִדיש"""

_ROWS = [line.split() for line in _TABLE.splitlines()]
NAMES = tuple(row[0] for row in _ROWS)
_CODES = {row[0]: row[1] for row in _ROWS}
_NAME_OF = {alias: row[0] for row in _ROWS for alias in row}
# What may follow or precede a name: a script, a region or an encoding (zh-Hant-TW, de_DE.UTF-8), or a remark.
_TRIMMINGS = re.compile(r"^(?:bahasa|tiếng) |(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?(?:[.@][\w-]+| ?\(.*\))?$")


def code_of(name: str) -> str:
    """The ISO 639-1 code of one of the ``NAMES``."""
    return _CODES[name]


def three_letter_code(name: str) -> str:
    """The ISO 639-3 code of one of the ``NAMES``."""
    return _ROWS[NAMES.index(name)][2]


def named(text: str) -> str | None:
    """The language that ``text`` names, as a code, a locale or a word ("de", "de_CH", "Deutsch"), or None."""
    return _NAME_OF.get(_TRIMMINGS.sub("", text.strip().lower())) if len(text) < 60 else None
