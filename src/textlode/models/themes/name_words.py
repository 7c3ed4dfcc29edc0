"""What naming needs to know of a language besides its stop words. Other languages go by the collection alone."""

import re
from functools import cache

import numpy as np

from textlode.analysis.folding import normalize
from textlode.core.unicode import FIRST_CJK
from textlode.vectors.text_analysis import TextAnalysis

_UNFIT = re.compile(rf"\d|^[^{FIRST_CJK}-\U0010ffff]$|^\W+$")  # one Chinese character can be a word
# One character, or two of hiragana, is less often a word than what a dictionary left of a name or a verb.
_FRAGMENT = re.compile(f"[{FIRST_CJK}-\U0001efff\U00020000-\U0003ffff]|[ぁ-ゖ]{{2}}|[ก-ฮ][ะ-๎]?")
UNFIT_WEIGHT, _FRAGMENT_WEIGHT = 1e-6, 0.25
_IN_ANY_LANGUAGE = "the of and for de re fwd http https www com url html nbsp"

# Verbs of saying and thinking, light verbs, hedges, words of time and number, and what the stop lists lack.
_VAGUE = {
    "english": """able according actually added almost along already although always among another anybody anyone
        anything around ask asked asks away back came come comes dear done down e.g eg either else enough etc even ever
        every everyone everything few five four get gets getting give given go goes going gone got he's hello hi however
        ie isn just keep knew know least less let like little lot lots made make makes making many may maybe might much
        need needs never nothing now off often ok one ones others out per perhaps please pretty probably put quite
        rather really said say saying says see seem seems seen several she's since someone something still sure take
        taken takes tell thank thanks thing things think though thought three thus told took tried try trying two up us
        use used uses using via vs want wanted wants way we'll we've well went what's will writes wrote yes yet you'll
        you've keeps kept gave gives putting taking seeing looks look looking tells saw comment comments announce
        announces announced stated reported show shows showed showing noted cited
        good great best better bad nice new long big people person time times day days week weeks
        month months year years today yesterday tomorrow ago first last next million billion percent monday tuesday
        wednesday thursday friday saturday sunday january february march april june july august september october
        november december""",
    "german": """ab allerdings bereits bisher bzw dabei dafür daher darauf darum dazu deshalb derzeit drei eher einige
        einmal erklärt erklärte erst etwa fast ganz geben gehen geht gemacht gerade gesagt gewesen heißt hieß immer
        jede jeder jetzt kam kommen kommt könne könnte lassen lässt laut machen macht mal mehr meint meinte müsse rund
        sagen sagt sagte schrieb sehen seien selbst sieht sollten sowie steht teilte vier wegen weiter weitere wenig
        weniger will wohl wollen wollte zudem zufolge zwar zwei gut gute neue neuen gross grosse grossen andere
        anderen erste ersten zweiten menschen zeit tag tage woche wochen monat jahr jahre jahren heute gestern millionen
        milliarden prozent montag dienstag mittwoch donnerstag freitag samstag sonntag januar februar märz april mai
        juni juli august september oktober november dezember natürlich einfach""",
    "french": """ainsi alors après avoir beaucoup bien chose déclaré deux dire dit donc écrit encore être faire fait
        faut indiqué merci peu peut selon toujours tous tout très trois""",
    "spanish": """además afirmó ahora así aunque bien cada cosa decir dice dijo dos escribió gracias hace hacer puede
        según señaló ser siempre sólo tres""",
    "italian": "ancora così cosa detto dice dopo due essere fare fatto già grazie molto può scritto secondo sempre tre",
    "portuguese": "afirmou ainda assim bem coisa disse diz dois duas escreveu fazer obrigado pode segundo sempre três",
    "dutch": "aldus alleen drie echt gaan gaat goed heel komt maken schreef twee volgens zegt zei",
    "russian": """будет говорит года году два других заявил который которая которые которых может можно однако один
        очень сказал сообщил также три это этого является являются""",
    "chinese": "说 說 表示 认为 認為 指出 进行 進行 使用 包括 成为 称为 具有 通常",
}
# Articles, possessives and prepositions: the words that follow one of these usually end in a noun.
_OPENERS = {
    "english": "a an the my your his her its our their this these some any no of for in on with from about by at into",
    "german": """der die das den dem des ein eine einen einem einer eines kein keine mein meine sein seine ihre im am
        zum zur vom beim in an auf aus bei für gegen mit nach von über""",
    "french": "le la les l un une des du de d mon ma mes son sa ses ce cette ces au aux en dans sur avec par",
    "spanish": "el la los las un una del al mi mis su sus este esta de en con por sobre",
    "italian": "il lo la i gli le l un una del della dei delle al alla nel nella di in con su mio mia",
    "portuguese": "o a os as um uma do da dos das no na ao meu minha seu sua de em com por sobre",
    "dutch": "de het een mijn zijn hun deze dit van in op met voor bij uit over",
}
# What may stand inside a name, as in "cost of living", and what may end one, as in "top up".
_LINKS = "of and for not on to und für der de du des del la et y di della e da do van en и"
LINKS = frozenset(_LINKS.split())
PARTICLES = frozenset(["up", "out", "off", "down", "back"])
MODIFIERS = frozenset(["new", "big", "great", "long", "first", "last", "little"])  # vague alone, but not in "New York"


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset(map(normalize, words.split()))


def _of_languages(lists: dict[str, str], analysis: TextAnalysis) -> frozenset[str]:
    """The listed words of each language that a tenth of the documents have."""
    least = sum(analysis.languages.values()) / 10
    names = (
        analysis.analyzer.in_language(name).language for name, count in analysis.languages.items() if count >= least
    )
    same = {"porter": "english", "dutch_porter": "dutch"}
    return frozenset[str]().union(*(_listed(lists.get(same.get(name, name), "")) for name in names))


def openers(analysis: TextAnalysis) -> frozenset[str]:
    return _of_languages(_OPENERS, analysis)


def capitalises_nouns(analysis: TextAnalysis) -> bool:
    return analysis.analyzer.in_language(next(iter(analysis.languages))).language == "german"


def readability(words: np.ndarray, analysis: TextAnalysis, if_vague: float = UNFIT_WEIGHT) -> np.ndarray:
    """How fit each word is for a name, up to 1. Numbers, codes, lone letters and vague words are all but unfit.

    A word that is a stop word in only some of the languages is fit, since its count is from the others.
    """
    stop = frozenset.intersection(*map(analysis.stop_words, analysis.languages))
    if analysis.whole_words:
        stop |= _listed(_IN_ANY_LANGUAGE)
    vague = stop | _of_languages(_VAGUE, analysis)
    fit = np.ones(len(words), np.float32)
    for number, word in enumerate(words.tolist()):
        if word in vague or (word.endswith("'s") and word[:-2] in vague):
            fit[number] = if_vague if word.isalpha() and word not in stop else UNFIT_WEIGHT
        elif len(word) < 3 or not word.isalpha():
            is_fragment = analysis.whole_words and _FRAGMENT.fullmatch(word)
            fit[number] = UNFIT_WEIGHT if _UNFIT.search(word) else _FRAGMENT_WEIGHT if is_fragment else 1
    return fit
