"""The pretrained models: span F1 of the entity tagger, and accuracy of the sentiment classifier.

--teach N also tries to teach the CRF from what the tagger finds in wikigold's training text and N Reuters stories.
"""

import time

import numpy as np
from harness import arguments, print_table, read_jsonl

import textlode as tl
from textlode.evaluate.tagging import tagging_scores
from textlode.extract import read_examples
from textlode.extract.tokens import Tokenizer
from textlode.models.entities import renamed
from textlode.models.pretrained import sentences

WNUT = {"corporation": "organization", "group": "organization", "product": "other", "creative-work": "other"}


def labelled(data, name, part):
    examples = read_examples(data / name / f"{part}.conll.gz")
    tags = [[tag[:2] + WNUT.get(tag[2:], tag[2:]) for tag in renamed(own)] for own in examples.answers]
    return examples.inputs, tags


def f1(truth, predicted):
    return f"{100 * tagging_scores(truth, predicted).span_f1:.1f}"


def as_one_document(inputs, tags):
    """The sentences run together as raw text, with their spans."""
    start, spans = 0, []
    for tokens, own in zip(inputs, tags, strict=True):
        for token, tag in zip(tokens, own, strict=True):
            if tag.startswith("I-"):
                spans[-1][1] = start + len(token)
            elif tag != "O":
                spans.append([start, start + len(token), tag[2:]])
            start += len(token) + 1
    return " ".join(token for tokens in inputs for token in tokens), spans


def entities(data, tagger):
    rows = []
    for name, part in ("wikigold", "test"), ("wikigold", "train"), ("wnut17", "test"):
        inputs, tags = labelled(data, name, part)
        start = time.perf_counter()
        predicted = tagger.predict(inputs)
        speed = sum(map(len, inputs)) / (time.perf_counter() - start)
        rows.append([f"{name}, {part}", f1(tags, predicted), f"{speed:,.0f}"])
    text, spans = as_one_document(*labelled(data, "wikigold", "test"))
    rows.append(["wikigold, test, as one raw text", f"{100 * tagger.score([text], [spans]):.1f}", ""])
    print_table(["set", "span F1", "words a second"], rows)


def teaching(data, tagger, stories):
    def split(records):
        parts = [record["text"][start:stop] for record in records for start, stop in sentences(record["text"])]
        return [Tokenizer().split([part]).words() for part in parts]

    def taught(inputs, tags, with_lists=False):
        text, spans = as_one_document(inputs, tags)
        names = sorted({(field, text[start:stop]) for start, stop, field in spans})
        lists = {field: [name for own, name in names if own == field] for field in tagger.field_names()}
        return tl.Tagger(word_lists=lists if with_lists else None).fit(inputs, tags)

    news = read_jsonl(data / "reuters21578" / "train.jsonl.gz")
    np.random.default_rng(0).shuffle(news)
    sample, others = split(news[:stories]), split(news[-150:])
    sample_tags, other_tags = tagger.predict(sample), tagger.predict(others)
    wiki = labelled(data, "wikigold", "train")[0]
    wiki_tags = tagger.predict(wiki)
    test, truth = labelled(data, "wikigold", "test")
    rows = []
    for name, inputs, tags, with_lists in [
        ("wikigold's training text", wiki, wiki_tags, False),
        ("the same, with its names as word lists", wiki, wiki_tags, True),
        ("the same and the stories", wiki + sample, wiki_tags + sample_tags, False),
    ]:
        predicted = taught(inputs, tags, with_lists).predict(test)
        rows.append([name, f"{sum(map(len, inputs)):,}", "wikigold's test labels", f1(truth, predicted)])
    for size in len(sample) // 9, len(sample) // 3, len(sample):
        predicted = taught(sample[:size], sample_tags[:size]).predict(others)
        tokens = f"{sum(map(len, sample[:size])):,}"
        rows.append(["stories", tokens, "the tagger's, on other stories", f1(other_tags, predicted)])
    print_table(["the CRF learns from", "tokens", "judged by", "span F1"], rows)


def sentiment(data, count):
    train, test = (read_jsonl(data / "food-reviews" / f"{part}.jsonl.gz") for part in ("train", "test"))
    texts, great = [row["text"] for row in test[:count]], np.array([row["labels"] == ["great"] for row in test[:count]])
    trained = tl.Classifier().fit([row["text"] for row in train], [row["labels"] == ["great"] for row in train])
    rows = [["always five stars", len(texts), f"{100 * great.mean():.1f}", ""]]
    for name, model in ("pretrained", tl.Classifier.pretrained("sentiment")), ("trained on 4,000", trained):
        chances = model.predict_proba(texts)[:, 1]
        area = (chances[great][:, None] > chances[~great]).mean()
        rows.append([name, len(texts), f"{100 * ((chances > 0.5) == great).mean():.1f}", f"{area:.3f}"])
    print_table(["model", "reviews", "accuracy", "ROC area"], rows)


def main():
    options = arguments(__doc__, "data", parts="entities,sentiment", reviews=1000, teach=0)
    if "entities" in options.parts:
        entities(options.data, tl.Tagger.pretrained())
    if "sentiment" in options.parts:
        sentiment(options.data, options.reviews)
    if options.teach:
        teaching(options.data, tl.Tagger.pretrained(), options.teach)


if __name__ == "__main__":
    main()
