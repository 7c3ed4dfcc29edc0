"""An oracle for search: the documented formulas over lists of words, sharing no code with the package."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import Stemmer

stem = Stemmer.Stemmer("english").stemWord
WEIGHTS = {"title": 2, "text": 1}
STOP_WORDS = ["the", "of", "and"]
CONTENT = "run running runs runner oil oils price prices priced rise rice risen gas gases cat cats cart card care"
WORDS = STOP_WORDS + CONTENT.split() + [f"w{a}{b}x" for a in "abcdefghijkl" for b in "mnopqrstuv"]
FREQUENCIES = [1 / (rank + 1) ** 1.2 for rank in range(len(WORDS))]


def random_words(rng, count):
    return rng.choices(WORDS, FREQUENCIES, k=count)


def random_document(rng, id):
    length = rng.choice([0, 1, 2, 3, 5, 5, 8, 8, 13, 21]) if rng.random() < 0.995 else 400
    doc = {"id": id, "text": " ".join(random_words(rng, length)), "labels": rng.sample("abcd", rng.randint(0, 2))}
    if rng.random() < 0.5:
        doc["title"] = " ".join(random_words(rng, rng.randint(1, 3)))
    if rng.random() < 0.9:
        doc["year"] = rng.randint(2000, 2009)
    return doc


def edit_distance(a, b):
    table = {(i, j): i + j for i in range(len(a) + 1) for j in range(len(b) + 1)}
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            options = [table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + (a[i - 1] != b[j - 1])]
            if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
                options.append(table[i - 2, j - 2] + 1)
            table[i, j] = min(options)
    return table[len(a), len(b)]


@dataclass
class Leaf:
    key: tuple
    tf: dict  # id to frequency, for the documents that have it
    field: str | None = None
    phrase: tuple = ()

    @property
    def typed_terms(self):
        return set(self.phrase or (self.key[1] if self.key[0] == "word" else ()))


@dataclass
class Clause:
    text: str
    ids: set
    leaves: list = field(default_factory=list)


class Collection:
    """``docs`` maps ids to documents, in the order in which they were added."""

    def __init__(self, docs):
        self.docs = docs
        self.terms = {id: {f: [stem(w) for w in doc.get(f, "").split()] for f in WEIGHTS} for id, doc in docs.items()}
        self.words = {word for doc in docs.values() for name in WEIGHTS for word in doc.get(name, "").split()}
        self.tf = {id: Counter(own["title"] * 2 + own["text"]) for id, own in self.terms.items()}
        self.df = Counter(term for counts in self.tf.values() for term in counts)
        self.lengths = {name: {id: len(own[name]) for id, own in self.terms.items()} for name in WEIGHTS}
        self.lengths[None] = {id: counts.total() for id, counts in self.tf.items()}
        self.norms = {
            id: math.hypot(*(tf * math.log(1 + len(docs) / self.df[term]) for term, tf in counts.items()))
            for id, counts in self.tf.items()
        }

    def _leaf(self, key, terms, count, name, phrase=()):
        weights = {name: 1} if name else WEIGHTS
        holders = (id for id, counts in self.tf.items() if not counts.keys().isdisjoint(terms))
        tf = {id: sum(weight * count(self.terms[id][f]) for f, weight in weights.items()) for id in holders}
        return Leaf((*key, name), {id: n for id, n in tf.items() if n}, name, phrase)

    def any_of(self, kind, words, name):
        terms = frozenset(map(stem, words))
        return self._leaf((kind, terms), terms, lambda tokens: sum(token in terms for token in tokens), name)

    def phrase(self, words, slop, name):
        terms = [stem(word) for word in words]

        def count(tokens):
            if not slop:
                return sum(tokens[at : at + len(terms)] == terms for at in range(len(tokens)))
            windows = (tokens[at : at + len(terms) + slop] for at, token in enumerate(tokens) if token in terms)
            return sum(Counter(terms) <= Counter(window) for window in windows)

        return self._leaf(("phrase", *terms, slop), terms[-1:], count, name, tuple(terms))

    def distance(self, id, query):
        """How many of the query's terms a document has only in forms that were not typed."""
        typed, words = set(re.findall(r"\w+", query.text)), " ".join(self.docs[id].get(f, "") for f in WEIGHTS).split()
        held = {term for leaf in query.leaves for term in leaf.typed_terms} & set(map(stem, words))
        return len(held - {stem(word) for word in words if word in typed})

    def scores(self, leaves, ranking, relevant=(), k1=1.2, b=0.75):
        n, total = len(self.docs), Counter()
        leaves = [leaf for leaf in leaves if leaf.tf]
        distinct = list({leaf.key: leaf for leaf in leaves}.values())
        if ranking == "bm25":
            for leaf in leaves:
                dfs = [self.df[term] for term in leaf.phrase] or [len(leaf.tf)]
                idf = sum(math.log(1 + (n - df + 0.5) / (df + 0.5)) for df in dfs)
                lengths = self.lengths[leaf.field]
                mean = sum(lengths.values()) / n
                for id, tf in leaf.tf.items():
                    total[id] += idf * (k1 + 1) * tf / (tf + k1 * (1 - b + b * lengths[id] / mean))
        elif ranking == "tfidf":
            idf = {leaf.key: math.log(1 + n / len(leaf.tf)) for leaf in distinct}
            query = {key: count * idf[key] for key, count in Counter(leaf.key for leaf in leaves).items()}
            for leaf in distinct:
                for id, tf in leaf.tf.items():
                    total[id] += query[leaf.key] * tf * idf[leaf.key] / math.hypot(*query.values()) / self.norms[id]
        else:
            for leaf in distinct:
                r, df = sum(id in leaf.tf for id in relevant), len(leaf.tf)
                odds = (r + 0.5) * (n - df - len(relevant) + r + 0.5) / ((len(relevant) - r + 0.5) * (df - r + 0.5))
                total.update(dict.fromkeys(leaf.tf, math.log(1 + odds)))
        return total

    def random_words_clause(self, rng, kinds):
        kind, word = rng.choice(kinds), rng.choice([rng.choice(WORDS), *random_words(rng, 1)])
        name = rng.choice([None, None, "title", "text"]) if len(kinds) > 1 else None
        if kind == "word":
            text, leaves = word, [self.any_of("word", [word], name)]
        elif kind == "prefix":
            text = word[:3] + "*"
            leaves = [self.any_of("any", [other for other in self.words if other.startswith(word[:3])], name)]
        elif kind == "fuzzy":
            near = [other for other in self.words if edit_distance(word, other) <= 1]
            text, leaves = word + "~1", [self.any_of("any", near, name), self.any_of("word", [word], name)]
        else:
            words, slop = random_words(rng, rng.randint(2, 3)), rng.randint(1, 4) if kind == "near" else 0
            text, leaves = f'"{" ".join(words)}"' + (f"~{slop}" if slop else ""), [self.phrase(words, slop, name)]
        return Clause(f"{name}:{text}" if name else text, {id for leaf in leaves for id in leaf.tf}, leaves)

    def random_restriction(self, rng):
        label, year = rng.choice("abcd"), rng.randint(2000, 2009)
        title = rng.choice(list(self.docs.values())).get("title", "cat")
        text, test = rng.choice(
            [
                (f"labels:{label}", lambda doc: label in doc["labels"]),
                (f"year:{year}..{year + 3}", lambda doc: year <= doc.get("year", 0) <= year + 3),
                (f"year:>{year}", lambda doc: doc.get("year", 0) > year),
                (f"year:{year}", lambda doc: doc.get("year") == year),
                (f'title:="{title}"', lambda doc: doc.get("title") == title),
            ]
        )
        return Clause(text, {id for id, doc in self.docs.items() if test(doc)})

    def random_clause(self, rng, depth):
        roll = rng.random()
        if roll < 0.2:
            return self.random_restriction(rng)
        if roll < 0.7 or not depth:
            return self.random_words_clause(rng, ["word", "word", "word", "phrase", "near", "prefix", "fuzzy"])
        left, right = self.random_clause(rng, depth - 1), self.random_clause(rng, depth - 1)
        return rng.choice(
            [
                Clause(f"({left.text} AND {right.text})", left.ids & right.ids, left.leaves + right.leaves),
                Clause(f"({left.text} OR {right.text})", left.ids | right.ids, left.leaves + right.leaves),
                Clause(f"({left.text} AND NOT {right.text})", left.ids - right.ids, left.leaves),
            ]
        )

    def random_query(self, rng):
        """Half are flat, which the pruning kernel takes: words with or without signs, or one phrase."""
        shape = rng.choice(["or", "and", "signs", "phrase", "tree", "tree", "tree"])
        signs = {"or": [""], "and": ["+"]}.get(shape, ["", "", "", "+", "-"])
        if shape == "tree":
            clauses = [self.random_clause(rng, 2) for _ in range(rng.randint(1, 3))]
        elif shape == "phrase":
            clauses = [self.random_words_clause(rng, ["phrase"])]
        else:
            clauses = [
                self.random_words_clause(rng, ["word"]) for _ in range(rng.randint(1, 3 if shape == "and" else 9))
            ]
        signed = [(rng.choice(signs), clause) for clause in clauses]
        ids, optional = set(self.docs), [clause for sign, clause in signed if not sign and clause.leaves]
        for sign, clause in signed:
            if sign == "-":
                ids -= clause.ids
            elif sign == "+" or not clause.leaves:
                ids &= clause.ids
        if optional and not any(sign == "+" and clause.leaves for sign, clause in signed):
            ids &= set().union(*(clause.ids for clause in optional))
        leaves = [leaf for sign, clause in signed if sign != "-" for leaf in clause.leaves]
        return Clause(" ".join(sign + clause.text for sign, clause in signed), ids, leaves)


# Spellings, wildcards and languages. A query is evaluated once for each language, over just that one's documents.

LANGUAGES = ["english", "spanish", "italian"]
PLAIN = "run running Runs price prices Priced casa casas case gato gatos gatti tax taxes syntax taxi woman women"
PUNCTUATED = "wi fi wifi WiFi Wi-Fi wi-fi node js nodejs Node.js 2,750 2750 750 1,200 INV-20417 INV-20533 inv-31 20417"
SPELLINGS = PLAIN.split() + PUNCTUATED.split()


def random_spelled_document(rng, id):
    def words(most):
        return "  ".join(rng.choices(SPELLINGS, k=rng.randint(0, most)))  # One space would make 750 750 a number.

    text = f"{words(12)} "  # so that it is no copy of another field, which would count once
    doc = {"id": id, "text": text, "title": words(2), "language": rng.choices(LANGUAGES, [5, 2, 1])[0]}
    return doc | {"tags": [words(2) or "tax" for _ in range(rng.randint(1, 2))], "amount": rng.choice([750, 2750, 9])}


def parts_of(spelling):
    return re.split(r"[-.]", spelling)


def bare(spelling):
    return re.sub(r"[-.,]", "", spelling.lower())


def occurrences(text):
    """Each token's position, the position after it, and its spelling. A word with punctuation is one more token."""
    found, at = [], 0
    for spelling in text.split():
        parts = parts_of(spelling)
        found += [(at + place, at + place + 1, part) for place, part in enumerate(parts)]
        found += [(at, at + len(parts), spelling)] if parts[1:] else []
        at += len(parts)
    return found


class OneLanguage:
    """A *slot* is a test of a spelling. A leaf is each document's frequency, and the idf."""

    def __init__(self, docs, language, largest):
        self.population = max(len(docs), min(largest, 10))
        self.docs, self.stem = docs, Stemmer.Stemmer(language).stemWord
        self.cells = {
            id: [(name, occurrences(text)) for name, text in [(f, doc[f]) for f in WEIGHTS] + self._visible(doc)]
            for id, doc in docs.items()
        }
        self.spellings = {own for cells in self.cells.values() for _, found in cells for _, _, own in found}

    @staticmethod
    def _visible(doc):
        return [("tags", tag) for tag in doc["tags"]] + [("amount", str(doc["amount"]))]

    def term(self, spelling):
        return self.stem(bare(spelling))

    def slot(self, word, exact, in_phrase):
        if not re.search(r"[*?]", word):
            return (lambda own: own.lower() == word.lower()) if exact else lambda own: self.term(own) == self.term(word)
        word = word.lower()
        fitting = {own for own in self.spellings if fnmatchcase(bare(own), word)}
        if not in_phrase:  # a word that is found by a part counts once
            fitting -= {own for own in fitting for p in parts_of(own) if p != own and fnmatchcase(bare(p), word)}
        if exact or not re.fullmatch(r"\w+\*", word):
            return fitting.__contains__
        terms = set(map(self.term, fitting))
        return lambda own: self.term(own) in terms

    def frequencies(self, slots, name, by_term=False):
        """Matches that start at one place count once, unless the leaf is a sum ``by_term``."""
        slots, tf = [set(filter(slot, self.spellings)) for slot in slots], Counter()
        for id, cells in self.cells.items():
            for field_name, found in cells:
                spans = {(start, stop) for start, stop, own in found if own in slots[0]}
                for slot in slots[1:]:
                    spans = {
                        (start, end) for start, stop in spans for at, end, own in found if at == stop and own in slot
                    }
                tf[id] += len(spans if by_term else {start for start, _ in spans}) * (
                    field_name == name if name else WEIGHTS.get(field_name, 1)
                )
        return +tf

    def idf(self, df):
        return math.log(1 + (self.population - df + 0.5) / (df + 0.5))

    def leaf_scores(self, words, name, exact):
        slots = [self.slot(word, exact, len(words) > 1) for word in words]
        tf = self.frequencies(slots, name, not exact and bool(re.fullmatch(r"\w+\*", " ".join(words))))
        is_phrase = words[1:] and not exact and not re.search(r"[*?]", "".join(words))
        idf = sum(self.idf(len(self.frequencies([slot], None))) for slot in slots) if is_phrase else self.idf(len(tf))
        weights = {name: 1} if name else WEIGHTS
        lengths = {
            id: sum(weight * len(re.findall(r"[\w,]+", doc[f])) for f, weight in weights.items())
            for id, doc in self.docs.items()
        }
        mean = sum(lengths.values()) / len(lengths) or 1
        return Counter({id: idf * 2.2 * n / (n + 1.2 * (0.25 + 0.75 * lengths[id] / mean)) for id, n in tf.items()})

    def scores(self, typed, name, exact):
        """For what was typed as one clause. Each word with punctuation is also looked for without it."""
        readings = [[]]
        for word in typed:
            is_literal = exact or re.search(r"[*?]", "".join(typed)) or not parts_of(word)[1:]
            choices = [parts_of(word)] if is_literal else [parts_of(word), [bare(word)]]
            readings = [reading + choice for reading in readings for choice in choices]
        return sum((self.leaf_scores(reading, name, exact) for reading in readings), Counter())


def random_wildcard(rng, word):
    *before, last = parts_of(word.replace(",", ""))
    at = rng.randrange(len(last))
    shapes = [f"{last[: at + 1]}*", f"*{last[at:]}", f"*{last[at : at + 2]}*", f"{last[0]}*{last[-1]}"]
    return "-".join([*before, rng.choice([*shapes, f"{last[:at]}?{last[at + 1 :] or '*'}"])])


def random_spelled_query(rng, languages, exact):
    """A query's text, and the score of each document that it finds. ``languages`` are ``OneLanguage``."""
    clauses = []
    for _ in range(rng.randint(1, 3)):
        words = rng.choices(SPELLINGS, k=rng.choice([1, 1, 2]))
        words = [random_wildcard(rng, word) if rng.random() < 0.3 else word for word in words]
        name, quoted = rng.choice([None, None, "title", "text"]), words[1:] or rng.random() < 0.3
        text = (f"{name}:" if name else "") + (f'"{"  ".join(words)}"' if quoted else words[0])
        is_exact = exact or (quoted and not words[1:])
        scores = sum((own.scores(words, name, is_exact) for own in languages), Counter())
        sign = rng.choice(["", "", "+", "NOT "]) if clauses else rng.choice(["", "+"])
        clauses.append((sign or "+" * (text.lower() == "wi-fi"), text, scores))  # With no sign, it is two words.
    total = sum((scores for sign, _, scores in clauses if sign != "NOT "), Counter())
    for sign, _, scores in clauses:
        total = {id: score for id, score in total.items() if not sign or (id in scores) == (sign == "+")}
    return " ".join(sign + text for sign, text, _ in clauses), total
