"""Accuracy and speed of the taggers, from lists of tokens to lists of tags, and the accuracy of python-crfsuite.

--peer standard gives python-crfsuite the features of its tutorial, and --peer same gives it textlode's, written in
Python. --peer none leaves it out. --seeds N also gives the CRF's mean accuracy over N seeds. summary.py times the peer.
"""

import gzip
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from harness import arguments, best_time, print_table

import textlode as tl
from textlode.evaluate.tagging import tagging_scores
from textlode.extract import read_examples

LISTS = Path(tl.__file__).with_name("extract").joinpath("word_lists.txt").read_text("utf-8").lower().split("\n\n")[1:]


def standard_features(_):
    def features(tokens):
        rows = []
        for t, token in enumerate(tokens):
            row = ["bias", f"s3={token[-3:]}", f"s2={token[-2:]}", f"digit={token.isdigit()}"]
            for offset in (-1, 0, 1):
                if 0 <= t + offset < len(tokens):
                    word = tokens[t + offset]
                    row += [f"{offset}w={word.lower()}", f"{offset}t={word.istitle()}", f"{offset}u={word.isupper()}"]
                else:
                    row.append(f"{offset}edge")
            rows.append(row)
        return rows

    return features


def same_features(training):
    """The templates of textlode.extract.features. As there, each distinct word is described once."""
    lists, uses = [set(entries.split()[1:]) for entries in LISTS], Counter(word for row in training for word in row)
    described = {}

    def describe(word):
        core = re.sub(r"^\W+|\W+$", "", word) or word
        bare, capital = re.sub(r"\d", "0", core.lower()), core[:1].isupper()
        look = "".join("X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word)
        seen = [min((uses[form] // 2).bit_length(), 4) for form in (core.lower(), core.title())]
        traits = {
            "bare": bare,
            "shape": re.sub(r"(.)\1+", r"\1", look),
            "class": f"{[n for n, entries in enumerate(lists) if bare in entries]}{capital}",
            "ending": bare[-3:],
            "last": word[-1:] if not word.endswith(core) else "",
            "seen": f"{seen}{capital}",
            "capital": capital,
            "exact": word,
            "long": re.sub(r"(.)\1{4,}", r"\1\1\1\1", look),
            "first": word[:1] if not word.startswith(core) else "",
            "signs": sorted(set(look)),
            "length": min(len(core), 12),
        }
        shown = [f"{name}={value}" for name, value in traits.items()]
        parts = [part for n in range(1, 5) for part in (f"p={bare[:n]}", f"s={bare[-n:]}")]
        parts += [f"g={bare[at : at + 3]}" for at in range(1, min(len(bare), 25) - 3)]
        views = {0: shown + parts, "<": shown[0:3:2], ">": shown[0:3:2], -2: shown[:3], 2: shown[:3]}
        views |= {-1: shown[:6], 1: shown[:6]}
        described[word] = traits | {view: [f"{view}{name}" for name in names] for view, names in views.items()}
        return described[word]

    def features(tokens):
        words = [described.get(word) or describe(word) for word in [*[""] * 7, *tokens, *[""] * 7]]
        share, rows = 5 * sum(word["capital"] for word in words) // (len(tokens) + 1), []
        for t in range(7, len(words) - 7):
            before, word, after = words[t - 1 : t + 2]
            row = dict.fromkeys((name for offset in range(-2, 3) for name in words[t + offset][offset]), 1.0)
            for offset in range(1, 8):
                for name in words[t - offset]["<"] + words[t + offset][">"]:
                    row[name] = row.get(name, 0) + 0.4
            joint = [(left[k], right[k]) for left, right in [(before, word), (word, after)] for k in ("shape", "class")]
            joint += [(before["shape"], word["shape"], after["shape"]), (share, word["capital"])]
            joint += [(before["capital"], word["seen"], after["capital"]), (min(t - 7, 1024) ** 2 >> 8).bit_length()]
            rows.append(row | {f"j{n}={key}": 1.0 for n, key in enumerate(joint)})
        return rows

    return features


class Crfsuite:
    """python-crfsuite in two steps, so that its training can be timed without the making of features."""

    def __init__(self, templates):
        self.templates, self.folder = templates, tempfile.TemporaryDirectory()

    def load(self, token_lists, tag_lists):
        import pycrfsuite

        self.features = self.templates(token_lists)
        self.trainer, self.tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
        for tokens, tags in zip(token_lists, tag_lists, strict=True):
            self.trainer.append(self.features(tokens), tags)
        return self

    def train(self, algorithm="lbfgs", passes=100):
        penalties = {"lbfgs": {"c1": 0.1, "c2": 0.1}, "l2sgd": {"c2": 0.1}}.get(algorithm, {})
        self.trainer.select(algorithm)
        self.trainer.set_params(penalties | {"max_iterations": passes, "feature.possible_transitions": True})
        self.trainer.train(f"{self.folder.name}/model")
        self.tagger.open(f"{self.folder.name}/model")
        return self

    def predict(self, token_lists):
        return [self.tagger.tag(self.features(tokens)) for tokens in token_lists]


def percentages(scores):
    return [f"{100 * fmean(getattr(s, name) for s in scores):.2f}" for name in ("accuracy", "field_f1", "span_f1")]


def measure(model, train, test, repeats):
    training, _ = best_time(lambda: model.fit(train.inputs, train.answers), repeats)
    tagging, tags = best_time(lambda: model.predict(test.inputs), 2 * repeats - 1)
    return [*percentages([tagging_scores(test.answers, tags)]), training, sum(map(len, tags)) / tagging]


def with_layout(data):
    """The headers as raw text with their line breaks, scored on the same white-space tokens as the other rows."""
    with gzip.open(data / "cora-headers/tagged_headers.txt.gz", "rt", encoding="utf-8") as file:
        headers = [re.sub(r"</?(page|sep)>|\+PAGE\+", "", line).replace("+L+", "\n") for line in file]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.txt").write_text("\n\n".join(re.sub(r"\n\s*", "\n", text.strip()) for text in headers), "utf-8")
        examples = read_examples(folder)
    model, truth, found = tl.Tagger().fit(examples.inputs[:500], examples.answers[:500]), [], []
    for text, true in zip(examples.inputs[500:], examples.answers[500:], strict=True):
        starts = [word.start() for word in re.finditer(r"\S+", text)]
        for tags, spans in (truth, true), (found, [(s.start, s.end, s.field) for s in model.extract(text)]):
            tags.append([next((name for a, b, name in spans if a <= at < b), "O") for at in starts])
    return percentages([tagging_scores(truth, found)])


def main():
    options = arguments(
        __doc__, "data", sets="cora-headers,wikigold,wnut17", peer="standard", methods="crf,hmm,window", seeds=0
    )
    rows = []
    for name in options.sets.split(","):
        train, test = (read_examples(options.data / name / f"{part}.conll.gz") for part in ("train", "test"))
        for method in options.methods.split(",") if options.methods else ():
            rows.append([name, method, *measure(tl.Tagger(method), train, test, 2)])
        if options.peer != "none":
            peer = Crfsuite({"standard": standard_features, "same": same_features}[options.peer])
            scores = tagging_scores(test.answers, peer.load(train.inputs, train.answers).train().predict(test.inputs))
            rows.append([name, f"python-crfsuite, {options.peer} features", *percentages([scores]), "", ""])
        if options.seeds:
            models = (tl.Tagger(seed=seed).fit(train.inputs, train.answers) for seed in range(options.seeds))
            scores = [model.evaluate(test.inputs, test.answers) for model in models]
            rows.append([name, f"crf, mean of {options.seeds} seeds", *percentages(scores), "", ""])
            if name == "cora-headers":
                rows.append([name, "crf, with line layout", *with_layout(options.data), "", ""])
    print_table(["set", "tagger", "token accuracy", "mean field F1", "span F1", "training, s", "tokens a second"], rows)


if __name__ == "__main__":
    main()
