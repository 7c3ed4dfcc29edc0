"""An oracle for search: the documented formulas over lists of words, sharing no code with the package."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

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
