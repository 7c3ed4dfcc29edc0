"""Single calls from Python against Lucene, on every query set: the top 10, the top 1,000 and the count.

    python benchmarks/against_lucene.py CORPUS CLASSPATH

CORPUS is the folder of the large corpus. CLASSPATH has Lucene's jars, which the java on PATH runs.
"""

import subprocess
import tempfile
from pathlib import Path

from harness import arguments, print_table, read_jsonl
from search import SETS, build_textlode, micros

ALL_SETS = [*SETS, "mixed", "negated", "nested", "near"]


def time_lucene(docs, files, classpath, scratch, k=10):
    """Microseconds a query for each file of queries. With a ``k`` of 0, it counts."""
    texts = scratch / "texts.txt"
    texts.write_text("".join(" ".join(doc["text"].split()) + "\n" for doc in docs), encoding="utf-8")
    java = ["java", "--add-modules", "jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED", "-cp", classpath]
    command = [*java, Path(__file__).with_name("LuceneBench.java"), texts, scratch / "lucene", str(k), *files]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {file.stem: float(time) for file, time in zip(files, output.split(), strict=True)}


def time_textlode(index, file, k=10):
    queries = file.read_text(encoding="utf-8").splitlines()

    def run():
        for query in queries:
            if k:
                index.search(query, k, keep_stop_words=True)
            else:
                index.count(query, keep_stop_words=True)

    return micros(run, queries)


def main():
    given = arguments(__doc__, "corpus", "classpath")
    docs, files = read_jsonl(given.corpus / "corpus.jsonl"), [given.corpus / f"queries/{name}.txt" for name in ALL_SETS]
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        index = build_textlode(docs, Path(scratch, "ours"))
        for name, k in ("top 10", 10), ("top 1,000", 1000), ("count", 0):
            theirs = time_lucene(docs, files, given.classpath, Path(scratch), k)
            times = [(time_textlode(index, file, k), theirs[file.stem]) for file in files]
            columns[name] = [f"{ours:,.1f} / {other:,.1f} = {other / ours:.1f}" for ours, other in times]
    print_table(["µs, textlode / Lucene", *columns], zip(ALL_SETS, *columns.values(), strict=True))


if __name__ == "__main__":
    main()
