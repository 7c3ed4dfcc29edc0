"""Stemmers that only take off inflections, for languages where Snowball has none, or one that searches worse.

They see words whose accents and variant letters are folded.
"""

import re
from collections.abc import Callable
from functools import cache

from textlode.analysis.folding import fold_accents, normalize
from textlode.analysis.snowball import Stem

# The fewest characters that a stem keeps, then the endings. The longest that fits comes off, and one more after "/".
_ENDINGS = {
    "afrikaans": "3 e s 's te ste de ers er",
    "albanian": "3 a e i u t n in un it ut ës ën et at ve eve ave së të ja je jen jes",
    "azerbaijani": """3 a ə i u da də dan dən in un nin nun ya yə ni nda ndə ndan ndən ina inə ini inda ində indan
        indən inin si su sini sinin sinda sində dir / lar lər / a ə i u""",
    "belarusian": """3 а е і о у ы ь ю я й ам ям ах ях амі ямі аў яў оў ай ой ей ом ем ага ога аму ому ая ае ое ую ыя
        ія ых іх ым ім ымі імі ць аць іць ыць юць уць еш ла лі ло / і""",
    "bengali": """2 র ের য়ের ে য়ে তে কে রা েরা দের দেরকে য় / টি টা গুলি গুলো গুলা সমূহ খানা / র / া ি ী ো ে""",
    "bulgarian": """3 ът ят та то те ия ият / а е и о у я й ове еве ища ия ие ии ам ям аш ат ах аха ял ал ала али ил
        ила или им ем еш иш""",
    "hebrew": "3 ים ות יים יות ה ת י ית יה יו ותיו ותיה",
    "icelandic": "3 inn in ið inum inni inu ins innar nir nar na num nna / a i u ar ir ur um s an ra ri",
    "kazakh": """3 ның нің дың дің тың тің ға ге қа ке на не ны ні ды ді ты ті да де та те нда нде дан ден тан тен нан
        нен мен бен пен / ы і сы сі / лар лер дар дер тар тер / а е""",
    "latvian": "3 a e i o u s as es is us am em im um iem ai ei ij os ais aja ajam ajai ajiem ie / i",
    "macedonian": "3 от та то те / а е и о у ови еви ија ии ам аш ат аат ал ала але ил ила иле",
    "marathi": "2 चा ची चे च्या ला ना ने नी त तील मध्ये साठी वर हून कडे स / ां ा ी े ो ि ू ु ्या ्यां",
    "persian": "3 ها های هایی هایش ان انی ات ترین ای یی / ی ه",
    "slovak": """3 a e i o u y ia ie iu ii om ou ov am ach iam iach ami mi och ovi ovia eho emu ych ym ymi ej ieho iemu
        ich im imi ovať uje ujú ujúci ajú oval ovala ovali / i""",
    "slovenian": "3 a e i o u ah ih om em am im ov ev ami imi oma ema ama ega emu ovi ove ati iti ajo ijo ejo",
    "telugu": "2 లో కి కు ని ను తో పై లోని లోకి నుండి గా / లు ల ము ం ు ి ా ాలు ాల ాన్ని ానికి",
    "ukrainian": """3 ся сь / а е є и і о у ю я ь й ам ям ах ях ами ями ів ей ою ею єю ом ем єм ові еві ий ій ого ому им
        ім их іх ими іми ої ього ьому ати ити іти яти увати ють уть ать ять ить ає ають ує ують еш ємо ав ив ув ала ало
        али ила ило или / і""",
    "urdu": "3 وں یں اں یاں یوں ات ے ی ا ہ",
}
# Snowball leaves the suffixes that make a Russian adjective of a noun, or a noun of a verb.
_RUSSIAN = "5 ирова ова ева ыва ива ирован ован ен ан нн енн ическ ческ еск ск н ов ев тельн ельн альн онн / и"
# The article with what may precede it, then the stem, then number, gender and possessor.
_ARABIC = re.compile(
    "(?:[وفبك]?ال|و?لل|وبال|و(?=...))?(.{3,}?|..)(?:ي?(?:ات|ون|ين|ان|ه|ا)|ي|ت)?(?:ها|هم|هما|ه)?"
).fullmatch
# One suffix. Turkish strings them together, so they come off until none is left, whatever they stood for.
_TURKISH = re.compile(
    """(?: (?<=..) (?: l[ae]r | (?<![aeiou]) d[ae]n? )
    | (?<=...) (?: d[ae]n? | d[iu]r | (?<=[cfhkpst]) t(?:[ae]n?|[iu]r) | [iu][mn][iu]z | [iu]n | [aeiu]
        | (?<=[aeiou]) (?: y[aeiu] | yl[ae] | n[iu]n | s[iu]n? | m[iu]z ) | (?<=[dt][ae]) ki | (?<=[^aeiou]) l[ae]
        | m[iu]s | m[ae]kt?[ae]? | [iu]?yor | y?[ae]c[ae][kg] | [dt][iu][kg] | y?[ae]r[ae]k
        | (?<=[lmnrsyz]) d[iu] ) )$""",
    re.VERBOSE,
).search
_VOICELESS = {"b": "p", "d": "t", "g": "k"}  # kitap, kitabı
_MOST_SUFFIXES, _LONGEST_SUFFIX = 8, 6


@cache
def _stripper(rules: str) -> Callable[[str], str]:
    shortest, _, listed = rules.partition(" ")
    rounds = [{fold_accents(normalize(ending)) for ending in own.split()} for own in listed.split("/")]
    steps = [(endings, sorted(set(map(len, endings)), reverse=True)) for endings in rounds]
    least = int(shortest)

    def strip(word: str) -> str:
        for endings, lengths in steps:
            for length in lengths:
                if word[-length:] in endings and len(word) - length >= least:
                    word = word[:-length]
                    break
        return word

    return strip


def _by_endings(rules: str) -> Stem:
    return lambda words: list(map(_stripper(rules), words))


def _arabic(word: str) -> str:
    return found[1] if (found := _ARABIC(word)) else word


def _turkish(word: str) -> str:
    if not word.isalpha():
        return word
    for _ in range(_MOST_SUFFIXES):
        if not (suffix := _TURKISH(word, max(len(word) - _LONGEST_SUFFIX, 0))):
            break
        word = word[: suffix.start()]
    return word[:-1] + _VOICELESS.get(word[-1], word[-1]) if word[3:] else word


LIGHT_STEMMERS: dict[str, Stem] = {language: _by_endings(rules) for language, rules in _ENDINGS.items()}
LIGHT_STEMMERS["arabic"] = lambda words: list(map(_arabic, words))
LIGHT_STEMMERS["turkish"] = lambda words: list(map(_turkish, words))
AFTER_SNOWBALL: dict[str, Stem] = {"russian": _by_endings(_RUSSIAN)}
