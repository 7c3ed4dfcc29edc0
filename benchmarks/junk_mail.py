"""Junk-mail precision and recall with the three feature sets of Sahami et al. (1998), on the SpamAssassin corpus.

A model sees the subject and body, and in the last set the sender's top-level domain, the hour and whether there
is an attachment. It sees no other header, since those name the mailbox that a message was collected in.
"""

import logging
import re
import tempfile
from pathlib import Path

import numpy as np
from harness import arguments, print_table, read_jsonl

import textlode as tl
from textlode.classify import FeatureSelection, NaiveBayes
from textlode.kernels.sparse import SparseRows

PHRASES = [
    *("click here", "click below", "act now", "order now", "call now", "limited time", "special offer", "risk free"),
    *("money back", "make money", "extra income", "work from home", "credit card", "no obligation", "free trial"),
    *("to be removed", "opt out", "dear friend", "strictly confidential", "million dollars", "lowest price"),
    *("lose weight", "this is not spam", "business opportunity", "satisfaction guaranteed", "toll free"),
]
PATTERNS = {
    "shouting": r"!{2,}",
    "dollars": r"\$\s?\d",
    "many dollars": r"\${2,}",
    "percent": r"\d%",
    "capitals": r"\b[A-Z]{4,} [A-Z]{4,}\b",
    "reply": r"^Re:",
    "quotation": r"(?m)^> ",
    "numeric link": r"https?://\d+\.\d+",
}
OWN = {
    "words": {},
    "words and phrases": {"phrases": PHRASES},
    "words, phrases and features": {"phrases": PHRASES, "patterns": PATTERNS, "metadata": ["tld", "night", "attached"]},
}
BAYES = {
    "Naive Bayes, 500 features": FeatureSelection(NaiveBayes("bernoulli"), n_features=500),
    "Naive Bayes, multinomial": NaiveBayes(alpha=0.1),
}


def load(path):
    messages = read_jsonl(path)
    with tempfile.TemporaryDirectory() as folder:
        for number, message in enumerate(messages):
            Path(folder, f"{number}.eml").write_text(re.sub(r"\AFrom .*\n", "", message["text"]), "utf-8")
        read = {int(Path(doc["path"]).stem): doc for doc in tl.read(folder)}
    docs = []
    for number, message in enumerate(messages):
        doc, hour = read.get(number, {}), re.search(r"(?m)^Date:.* (\d\d?):\d\d", message["text"])
        docs.append(
            {
                "text": doc.get("text", ""),
                "tld": doc.get("sender_domain", "").rpartition(".")[2],
                "night": bool(hour) and int(hour[1]) < 6,
                "attached": bool(doc.get("attachments")),
            }
        )
    return docs, np.array([message["labels"] == ["spam"] for message in messages])


def rates(flagged, junk):
    pairs = (flagged, junk), (~flagged, ~junk)
    return [f"{100 * (given & true).sum() / whole.sum():.1f}" for given, true in pairs for whole in (given, true)]


def rows(folder):
    (train, labels), (test, junk) = (load(folder / f"{part}.jsonl.gz") for part in ("train", "test"))
    for name, own in OWN.items():
        vectorizer = tl.Vectorizer("boolean", min_df=3, **own)
        X, X_test = vectorizer.fit_transform(train), vectorizer.transform(test)
        for model, bayes in BAYES.items():
            yield model, name, *rates(bayes.fit(X, labels).scores(SparseRows.of(X_test))[:, 0] > np.log(999), junk)
    for name, own in OWN.items():
        yield "default", name, *rates(tl.Classifier(vectors=own).fit(train, labels).predict(test), junk)
    yield (
        "default, precision=0.995",
        name,
        *rates(tl.Classifier(vectors=own, precision=0.995).fit(train, labels).predict(test), junk),
    )


if __name__ == "__main__":
    logging.disable()
    header = ["model", "features", "junk precision", "junk recall", "other precision", "other recall"]
    print_table(header, list(rows(arguments(__doc__, "data").data / "spamassassin")))
