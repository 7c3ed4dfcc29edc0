"""Awkward sources, changed again and again, give the same index on a cluster as on one machine."""

import json
import random
import zipfile

import numpy as np
import pytest
from both_ways import sync, write_csv, write_lines
from random_articles import articles

pytestmark = pytest.mark.usefixtures("small_shares")

TEXTS = list(dict.fromkeys(own["text"] for own in articles(1500) if own["text"] and len(own["text"]) > 40))
NS = 1_700_000_000_000_000_000


def write_archive(path, texts, damaged=False):
    with zipfile.ZipFile(path, "w") as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"{number}.txt", text)
    if damaged:
        path.write_bytes(path.read_bytes().replace(texts[1].encode(), texts[1].swapcase().encode()))


def swap(one, other):
    one.rename(aside := one.with_name("aside"))
    other.rename(one)
    aside.rename(other)


def labels(index):
    return {(row["text"], row["mark"]) for row in index.select("mark:*", ["text", "mark"]).to_pylist()}


def nearest(index, vector):
    return index.search("", 1, ranking="hybrid", vector=vector)[0].fields["text"]


@pytest.mark.parametrize("seed", [0])
def test_labels_and_vectors_follow_their_documents(both, tmp_path, seed):
    rng = random.Random(seed)
    texts = iter(rng.sample(TEXTS, len(TEXTS)))
    for name in ("notes", "records", "tables"):
        (tmp_path / name).mkdir()
    notes, records, tables = (tmp_path / name for name in ("notes", "records", "tables"))
    for n in range(8):
        (notes / f"{n}.txt").write_text(next(texts))
    write_archive(notes / "all.zip", members := [next(texts) for _ in range(3)])
    for n in range(14):
        sent = "25/03/2021" if n == 12 else f"0{n % 9 + 1}/11/2021"
        (records / f"{n:02}.json").write_text(json.dumps({"story": next(texts), "sent": sent, "tone": "calm"}))
    orders = [
        [f"o{rng.randrange(150)}", next(texts), f"0{n % 9 + 1}/02/2022", NS + n, n if n < 150 else f"${n}"]
        for n in range(200)
    ]
    orders[190][2] = "02/27/2022"
    header = ["id", "text", "due", "ns", "price"]
    write_csv(tables / "orders.csv", [header, *orders])
    rows = [{"subject": f"part {n}", "body": next(texts), f"rare{rng.randrange(90)}": n} for n in range(200)]
    write_lines(tables / "sparse.jsonl", rows)
    keyed = [[f"k{n}", next(texts)] for n in range(120)]
    write_csv(tmp_path / "keyed.csv", [["key", "text"], *keyed])

    sync(both, notes, records, tables)
    sync(both, tmp_path / "keyed.csv", id="key")
    assert both[1].count("sent:2021-11") == 13 and both[1].count("due:2022-02") > 20
    assert both[1].count(f"ns:<={NS + 9}") == 10 and both[1].count("price:145..154") == 10
    assert [hit.fields["ns"] for hit in both[1].search("ns:*", 3, sort="-ns")] == [NS + 199, NS + 198, NS + 197]
    assert both[1].count("subject:part") == 200 and both[1].count("rare7:*") == both[0].count("rare7:*")

    ids = both[0].select(fields=["id"])["id"].to_pylist()
    vectors = np.random.default_rng(seed).normal(size=(len(ids), 16))
    for index in both:
        index.update(ids, mark=[f"m{n}" for n in range(len(ids))])
        index.embed(vectors=vectors, ids=ids)
    marked, before = labels(both[0]), [nearest(both[0], vector) for vector in vectors[::9]]

    swap(notes / "1.txt", notes / "2.txt")
    swap(records / "03.json", records / "04.json")
    (notes / "3.txt").rename(notes / "moved.txt")
    write_archive(notes / "all.zip", members, damaged=True)
    write_csv(tables / "orders.csv", [header, *rng.sample(orders, len(orders))])
    write_lines(tables / "sparse.jsonl", rng.sample(rows, len(rows)))
    write_csv(tmp_path / "keyed.csv", [["key", "text"], *keyed[::-1]])
    assert [each.path for each in sync(both).skipped] == [str(notes / "all.zip" / "1.txt")]

    (tmp_path / "keyed.csv").unlink()
    write_csv(tmp_path / "renamed.csv", [["key", "text"], *keyed, ["new", next(texts)]])
    sync(both, tmp_path / "renamed.csv", id="key")
    swap(tables / "orders.csv", write_csv(tables / "more.csv", [["id", "text"], ["m", next(texts)]]))
    sync(both)
    assert len(both[1]) == len(ids) + 2 and labels(both[1]) == marked
    assert [nearest(both[1], vector) for vector in vectors[::9]] == before


@pytest.mark.parametrize("seed", range(3))
def test_tables_contend_for_ids(both, tmp_path, seed):
    rng = random.Random(seed)
    folders = [tmp_path / "one", tmp_path / "other"]
    for folder, options in zip(folders, [{}, {"dates": "dmy"}], strict=True):
        folder.mkdir()
        (folder / "note.txt").write_text("a note")
        sync(both, folder, **options)
    paths = [folder / f"{name}.jsonl" for folder in folders for name in "abc"]
    for _ in range(6):
        for path in rng.sample(paths, 4):
            first, count = rng.randrange(1500), rng.choice([30, 150, 300])
            ids = [*range(first, first + count), *[str(rng.choice(folders) / "note.txt")] * (rng.random() < 0.1)]
            write_lines(path, [{"id": id, "text": rng.choice(TEXTS)[:60]} for id in ids])
            if rng.random() < 0.15:
                path.write_text("{\n broken")
        (rng.choice(folders) / "note.txt").write_text(rng.choice(TEXTS))
        sync(both, replace=rng.random() < 0.3)
