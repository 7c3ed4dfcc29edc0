"""Encoder beside sentence-transformers, transformers and fastembed: its speed, and how well its results agree.

RoBERTa and XLM-R are given heads of random weights. --cache names a folder that keeps those and the oracles' results.
"""

import tempfile
from pathlib import Path

import numpy as np
from harness import arguments, best_time, print_table, read_jsonl
from joblib import Memory

import textlode as tl
from textlode.core.threads import thread_count
from textlode.encoders import DEFAULT_MODEL

EXPORT = "Xenova/all-MiniLM-L6-v2"  # the default model in ONNX form
EMBEDDERS = [
    ("BERT", DEFAULT_MODEL),
    ("BERT, 12 layers", "intfloat/e5-small-v2"),
    ("BERT, multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    ("DistilBERT", "distilbert/distilbert-base-uncased"),
    ("RoBERTa", "FacebookAI/roberta-base"),
    ("XLM-R", "FacebookAI/xlm-roberta-base"),
]
HEADS = [
    ("BERT", "score_pairs", "cross-encoder/ms-marco-MiniLM-L6-v2"),
    ("DistilBERT", "classify", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
    ("BERT", "tag", "dslim/bert-base-NER"),
    ("RoBERTa", "score_pairs", "FacebookAI/roberta-base"),
    ("XLM-R", "score_pairs", "FacebookAI/xlm-roberta-base"),
]


def sample(path, count):
    records = read_jsonl(path)
    return [record["text"] for record in records[:: len(records) // count][:count]]


def contestants(threads):
    """Each as its own manual calls it. fastembed reads the float32 export, to the model's 256 tokens."""
    import torch
    from fastembed import TextEmbedding
    from huggingface_hub import snapshot_download
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    ours, theirs = tl.Encoder(), SentenceTransformer(DEFAULT_MODEL, device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        export = Path(snapshot_download(EXPORT, ignore_patterns="*_*.onnx"))
        for file in *export.glob("*.json"), export / "onnx/model.onnx":
            Path(folder, file.name).write_bytes(file.read_bytes())
        fast = TextEmbedding(DEFAULT_MODEL, threads=threads, specific_model_path=folder)
        fast.model.tokenizer.enable_truncation(ours.max_tokens)

    def by_length(texts):
        return list(fast.embed(sorted(texts, key=len), batch_size=8))

    return {
        "textlode": ours,
        "sentence-transformers": theirs.encode,
        "fastembed": lambda texts: list(fast.embed(texts)),
        "fastembed, sorted, in eights": by_length,
    }


def speed(data, repeats):
    encoders, rows = contestants(thread_count()), []
    for name, texts in [
        ("short", sample(data / "banking77/test.jsonl.gz", 1000)),
        ("long", sample(data / "scifact/corpus.jsonl.gz", 64)),
    ]:
        rates = []
        for encode in encoders.values():
            encode(texts[:8])
            rates.append(len(texts) / best_time(lambda: encode(texts), repeats)[0])  # noqa: B023
        rows.append([name, rates[0], *(f"{rate:,.0f} ({rates[0] / rate:.1f}x)" for rate in rates[1:])])
    print_table(["texts a second", *encoders], rows)


def oracle_vectors(model, texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(model, device="cpu").encode(texts, batch_size=1, normalize_embeddings=True)


def with_head(model, folder):
    """A model that was not trained for any job, with a head for pairs."""
    if not model.startswith("FacebookAI/"):
        return model
    if not (target := folder / model).exists():
        import transformers

        transformers.set_seed(0)
        transformers.AutoModelForSequenceClassification.from_pretrained(model, num_labels=1).save_pretrained(target)
        transformers.AutoTokenizer.from_pretrained(model).save_pretrained(target)
    return str(target)


def oracle_head(model, job, inputs):
    import transformers

    if job == "tag":
        found = transformers.pipeline("ner", model, aggregation_strategy="first")(inputs)
        return [[(span["start"], span["end"], span["entity_group"]) for span in spans] for spans in found]
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model).requires_grad_(False)
    logits = [network(**tokenizer([own], truncation=True, return_tensors="pt")).logits[0] for own in inputs]
    return np.array([row.softmax(0).numpy() if job == "classify" else row[0].item() for row in logits])


def likeness(job, ours, theirs):
    if job == "tag":
        found, wanted = ({(n, *span[:3]) for n, spans in enumerate(side) for span in spans} for side in (ours, theirs))
        return f"span F1 {2 * len(found & wanted) / (len(found) + len(wanted)):.3f}"
    if job == "classify":
        same = np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1))
        return f"same label {same:.3f}, probabilities {np.abs(ours - theirs).mean():.4f} apart"
    return f"correlation {np.corrcoef(ours, theirs)[0, 1]:.4f}, {np.abs(ours - theirs).mean():.4f} apart"


def agreement(data, folder):
    cached = Memory(folder, verbose=0).cache
    texts = sample(data / "banking77/test.jsonl.gz", 30) + sample(data / "food-reviews/test.jsonl.gz", 10)
    texts += sample(data / "scifact/corpus.jsonl.gz", 4)
    foreign = [text for code in ("de", "ru", "zh") for text in sample(data / f"xquad/{code}/queries.jsonl.gz", 5)]
    rows = []
    for family, model in EMBEDDERS:
        own = texts + foreign if "multilingual" in model or "xlm" in model else texts
        cosines = np.sum(tl.Encoder(model)(own) * cached(oracle_vectors)(model, own), axis=1)
        rows.append([family, model, f"mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}"])
    passages = [text[:400] for text in sample(data / "xquad/en/corpus.jsonl.gz", 40)]
    pairs = list(zip(sample(data / "xquad/en/queries.jsonl.gz", 40), passages, strict=True))
    inputs = {"score_pairs": pairs, "tag": passages, "classify": sample(data / "food-reviews/test.jsonl.gz", 60)}
    for family, job, name in HEADS:
        model = with_head(name, folder)
        ours = getattr(tl.Encoder(model), job)(inputs[job])
        rows.append([f"{family}, `{job}`", name, likeness(job, ours, cached(oracle_head)(model, job, inputs[job]))])
    print_table(["family", "model", "agreement"], rows)


if __name__ == "__main__":
    given = arguments(__doc__, "data", only="", cache="", repeats=3)
    if given.only != "agreement":
        speed(given.data, given.repeats)
    if given.only != "speed":
        with tempfile.TemporaryDirectory() as passing:
            agreement(given.data, Path(given.cache or passing))
