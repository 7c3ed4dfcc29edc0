"""What is read otherwise than it looks: a minus that excludes nothing, and the operators of other search engines."""

import re
from collections.abc import Collection, Iterator, Sequence

_NUMBER = re.compile(r"[$€£¥₹.,]?\d")
_FLAG = re.compile(r"([A-Za-z][A-Za-z0-9-]*+)(=|[.,;:!?]*$)")
_COMMANDS = {
    *("ls", "rm", "cp", "mv", "ln", "ps", "du", "df", "dd", "ss", "wc", "tr", "nc", "sh", "bash", "zsh", "ssh", "scp"),
    *("grep", "egrep", "sed", "awk", "xargs", "uniq", "rsync", "chmod", "chown", "mkdir", "uname", "sudo", "pkill"),
    *("git", "svn", "gcc", "g++", "javac", "pip", "npm", "apt", "apt-get", "dpkg", "rpm", "yum", "pacman", "docker"),
    *("kubectl", "curl", "wget", "netstat", "lsof", "nmap", "tcpdump", "iptables", "openssl", "ffmpeg", "unzip"),
    *("gzip", "perl", "pytest", "psql", "journalctl", "ssh-keygen", "ipconfig", "crontab", "useradd", "usermod"),
}
_ALSO_WORDS = {"find", "tar", "java", "python", "sort", "cut", "head", "tail", "kill", "zip", "ping", "make", "mount"}
_LONG_FLAGS = {
    *("name", "iname", "type", "exec", "mtime", "size", "perm", "print", "delete", "maxdepth", "jar", "classpath"),
    *("version", "help", "force", "recurse", "verbose", "Wall", "Werror", "Wextra", "aux"),
}
_VOWELS = frozenset("aeiouy")
_PIECES_BACK = 4
_CMDLET = re.compile(r"(?:Get|Set|New|Remove|Add|Copy|Move|Start|Stop|Invoke|Select|Import|Export|Test)-[A-Z]\w+")


def is_number(word: str) -> bool:
    return bool(_NUMBER.match(word))


def is_flag_or_number(text: str, minus: int, word: str) -> bool:
    """Whether the minus at some place in a query belongs to the word after it."""
    before = text[max(minus - 100, 0) : minus]
    return is_number(word) or _is_flag(word, before.split(), text[-20:].rstrip().endswith("?"))


def _is_flag(word: str, before: Sequence[str], in_question: bool) -> bool:
    """Whether the word after a minus is a command's option, given what stands ``before`` it between spaces."""
    if not (flag := _FLAG.match(word)):
        return False
    letters = flag[1]
    is_cluster = _VOWELS.isdisjoint(letters.lower())
    if len(letters) == 1 or flag[2] == "=" or (in_question and len(before) > 1):
        return True
    recent = before[-_PIECES_BACK:]
    if any(map(_CMDLET.fullmatch, recent)) or (recent and recent[-1].startswith("--")):
        return letters[0].isupper() or is_cluster
    if not _COMMANDS.isdisjoint(map(str.lower, recent)):
        return is_cluster or len(letters) <= 3 or letters in _LONG_FLAGS or _is_jumble(letters)
    if not _ALSO_WORDS.isdisjoint(map(str.lower, recent)):
        return is_cluster or letters in _LONG_FLAGS or _is_jumble(letters)
    return bool(before) and is_cluster and len(letters) == 2 and letters.islower() and letters.isalpha()


def _is_jumble(letters: str) -> bool:
    """Whether no word is spelled so: tulpn, avzh, xvaf, Xmx2g."""
    is_mixed = not (letters.islower() or letters.isupper() or letters.istitle())
    return is_mixed or bool(
        re.search(r"^[xX][^aeiouy]|[^aeiouy][qxzv][^aeiouy]|[qvz][^aeiouylrvz]|pn$|lp[nt]", letters)
    )


# Each has a pattern, the advice, and whether running text may mean it as it stands.
_SLIPS = [
    (r"(?<!\S)[‐‑‒–—―−－][^\W\d_]\S*+", "starts with a dash. To exclude a word, write a minus (-) before it.", False),
    (r"(?<!\S)![\w(]\S*+", "excludes nothing. To exclude a word, write a minus (-) before it.", False),
    (r"(?<!\S)[-–−] +[^\W\d_]\S*+", "excludes nothing. To exclude a word, leave no space after the minus.", True),
    (r"(?<!\S)\+ +[^\W\d_]\S*+", "requires nothing. To require a word, leave no space after the plus.", True),
    (r"&&|(?<!\S)UND(?!\S)", "is no operator. Write AND.", False),
    (r"\|\||(?<!\S)ODER(?!\S)", "is no operator. Write OR.", False),
    (r"(?<!\S)(?:NICHT|ANDNOT|AND_NOT)(?!\S)", "is no operator. Write NOT.", False),
    (r"(?<=\s)&(?=\s)", "is no operator. For documents with both sides, write AND.", True),
    (r"(?<![|])\|(?![|])", "is no operator. Write OR.", True),
    (r"(?<=\s)XOR(?=\s)", "is no operator. Write (a OR b) NOT (a AND b).", False),
    (
        r"(?<=\s)(?:(?:NEAR|ADJ|AROUND|ONEAR)(?:/?\d+|\(\d+\))?|(?i:near|pre|[wn])/\d+|/[sp\d]+)(?=\s)|\bNEAR\(",
        'is no operator. For words near each other, write "oil price"~5.',
        False,
    ),
    (r"[\[{][^\[\]{}]{1,80}? (?:TO|to) [^\[\]{}]{1,80}[\]}]", "is no range. Write one as year:2001..2005.", False),
    (r"(?<=[\w)\"*])\^\d[\d.]*+", "gives no weight. To make a word count more, repeat it.", False),
    (
        r"(?<![^\s(:+-])['‘‚`][^\W\d](?>[^'‘’`]|(?<=\w)['’](?=\w)){0,200}+(?<!\s)['’‘`](?![^\s).,?])",
        'is in single quotation marks. For a phrase or an exact form, use double ones (").',
        False,
    ),
    (r"(?<![^\s(:])/[^\s/]*[*+?|\[\\][^\s/]*+/(?!\S)", "is no regular expression. Wildcards are * and ?.", False),
    (r"(?<![^\s(:%])[^\W\d_]{2,}+[%$](?![^\s)])", "is no wildcard. Write * for any letters.", False),
    (r"(?<=[^\W\d_])~(?:[3-9]|\d[\d.])[\d.]*+", "is no number of edits. Write ~, ~1 or ~2.", False),
    (r"(?<=\")(?:~(?!\d)|\*)", 'means nothing after a phrase. Write "oil price"~5, or "oil pri*".', False),
    (r"(?<!\S)~[^\W\d_]\S*+", "finds no like words. For misspellings, write ~ after the word.", False),
]
_COMPILED = [(re.compile(pattern), advice, in_prose) for pattern, advice, in_prose in _SLIPS]
_SUSPECT = re.compile(r"[^\w\s\"()*?:.,+-]|[-+] |\"\*|\b(?!AND\b|NOT\b)[A-Z]{3}").search
_QUOTED = re.compile(r'"[^"]*"')
_OPERATOR_WORD = re.compile(r"(?<![^\s()])(?:and|or|not|And|Or|Not)(?![^\s(\"])")


def slips(text: str, stop_words: Collection[str], strict: bool) -> Iterator[str]:
    """A sentence on each kind of thing outside quotation marks that looks like an operator and is none.

    Running text has "and", "not" and dashes of its own. A ``strict`` query is never taken for that.
    """
    text = _QUOTED.sub('""', text) if '"' in text else text
    operator, is_suspect = _OPERATOR_WORD.search(text), _SUSPECT(text)
    if not (operator or is_suspect):
        return
    words = [word for word in text.lower().split() if len(word) > 1 and word not in ("and", "or", "not")]
    is_prose = not strict and (text.rstrip().endswith("?") or any(word in stop_words for word in words))
    if operator and not is_prose and (words or strict):
        word = operator[0]
        yield f'{word!r} is no operator. Write {word.upper()} in capitals for that, or "{word}" in quotes for the word.'
    for pattern, advice, in_prose in _COMPILED if is_suspect else ():
        if not (in_prose and is_prose) and (found := pattern.search(text)):
            yield f"{found[0][:40]!r} {advice}"
