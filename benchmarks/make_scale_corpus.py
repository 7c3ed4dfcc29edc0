"""Build a large corpus of real English text from Debian's dictionaries and manuals.

    python benchmarks/make_scale_corpus.py DATA FOLDER [--times N] [--seed S]

Writes FOLDER/corpus.jsonl, one {"id", "text", "source"} a line, in a fixed shuffled order, and
eleven query sets in FOLDER/queries: web-or, web-and and web-phrase (from DATA/web-queries), and or, and,
phrase, long, mixed, negated, nested and near (runs of words from the corpus, stop words and all;
--seed draws fresh ones).
--times N writes FOLDER/corpus-xN.jsonl instead: N copies, each with its own spelling of the
rarest words, so that the vocabulary keeps growing as it does in a real collection.
The packages stay unpacked in FOLDER/debian, whose HTML manuals are a real linked web site. FOLDER/chinese has
three manuals in Chinese.
Needs `apt-get update` to have run once; uses the standard library only.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

PACKAGES = ["dict-gcide", "dict-wn", "dict-foldoc", "linux-doc-6.1", "python3.11-doc", "postgresql-doc-15"]
CHINESE_PACKAGES = ["debian-reference-zh-cn", "debian-faq-zh-cn", "maint-guide-zh-cn"]
DICTD_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
PASSAGE_CHARS = 400
WORD = re.compile(r"[A-Za-z]{4,}")
WORD_RUN = re.compile(r"(?<= )(?:[a-z]+ ){12}")
QUERIES_PER_SET = 300


def unpack(root: Path, packages: list[str]) -> None:
    if (root / "usr").exists():
        return
    root.mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "download", "-q", *packages], cwd=root, check=True)
    for package in root.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, root], check=True)
        package.unlink()


def dictd_number(digits: str) -> int:
    return sum(DICTD_DIGITS.index(d) * 64**i for i, d in enumerate(reversed(digits)))


def dictionary_entries(root: Path, name: str) -> Iterator[str]:
    folder = root / "usr/share/dictd"
    body = gzip.decompress((folder / f"{name}.dict.dz").read_bytes())
    lines = (folder / f"{name}.index").read_text(errors="replace").splitlines()
    spans = {tuple(map(dictd_number, line.split("\t")[1:3])) for line in lines}
    for start, length in sorted(spans):
        yield body[start : start + length].decode(errors="replace")


def manual_passages(root: Path, package: str) -> Iterator[str]:
    for path in sorted((root / "usr/share/doc" / package / "html/_sources").rglob("*.txt")):
        passage = ""
        for paragraph in path.read_text(errors="replace").split("\n\n"):
            passage += paragraph + "\n"
            if len(passage) >= PASSAGE_CHARS:
                yield passage
                passage = ""


def documents(root: Path) -> list[tuple[str, str]]:
    sources = {name: dictionary_entries(root, name) for name in ("gcide", "wn", "foldoc")}
    sources |= {name: manual_passages(root, name) for name in ("linux-doc-6.1", "python3.11")}
    docs = [(name, " ".join(text.split())) for name, texts in sources.items() for text in texts]
    random.Random(0).shuffle(docs)
    return docs


def query_sets(texts: list[str], web_queries: Path, seed: int) -> dict[str, list[str]]:
    web = [json.loads(line) for line in gzip.decompress(web_queries.read_bytes()).splitlines()]
    tags = {"web-or": "union", "web-and": "intersection", "web-phrase": "phrase"}
    sets = {name: [q["query"] for q in web if q["tags"][0] == tag] for name, tag in tags.items()}
    rng = random.Random(seed)
    found = (WORD_RUN.search(text) for text in rng.sample(texts, 20 * QUERIES_PER_SET))
    runs = [match[0].split() for match in found if match][:QUERIES_PER_SET]
    short = [run[3 : 3 + rng.randint(2, 4)] for run in runs]
    sets["or"] = [" ".join(words) for words in short]
    sets["and"] = [" ".join(f"+{word}" for word in words) for words in short]
    sets["phrase"] = [f'"{" ".join(words)}"' for words in short]
    sets["long"] = [" ".join(run) for run in runs]
    shapes = {
        "mixed": '"{3} {4}" {6} {7}',
        "negated": "+{3} +{4} -{9}",
        "nested": "({2} OR {3}) AND ({6} OR {7})",
        "near": '"{3} {5}"~2',
    }
    sets |= {name: [shape.format(*run) for run in runs] for name, shape in shapes.items()}
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=1, choices=range(1, 27), metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    unpack(args.folder / "debian", PACKAGES)
    unpack(args.folder / "chinese", CHINESE_PACKAGES)
    docs = documents(args.folder / "debian")
    (args.folder / "queries").mkdir(exist_ok=True)
    web_queries = args.data / "web-queries/queries.jsonl.gz"
    for name, queries in query_sets([text for _, text in docs], web_queries, args.seed).items():
        (args.folder / "queries" / f"{name}.txt").write_text("\n".join(queries) + "\n")
    counts = Counter(word for _, text in docs for word in WORD.findall(text)) if args.times > 1 else Counter()
    target = args.folder / ("corpus.jsonl" if args.times == 1 else f"corpus-x{args.times}.jsonl")
    with target.open("w", encoding="utf-8") as out:
        for copy in range(args.times):
            mark = chr(ord("a") + copy)
            for number, (source, text) in enumerate(docs):
                if copy:
                    text = WORD.sub(lambda m, mark=mark: m[0] + mark if counts[m[0]] == 1 else m[0], text)
                record = {"id": f"{copy}-{number}", "text": text, "source": source}
                out.write(json.dumps(record, ensure_ascii=False) + "\n")
    print(f"{target}: {len(docs) * args.times:,} documents, {target.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
