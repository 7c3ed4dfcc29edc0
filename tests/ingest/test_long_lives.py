"""Random changes to files and rows, with syncs and updates between them, against a model of each text's origin."""

import os
import random
import shutil
from itertools import count

import pytest
from labelling import csv

import textlode as tl

LIVES = int(os.environ.get("TEXTLODE_FUZZ", "1")) * 12
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


class World:
    """Files in two folders. A text file holds one text; a table holds rows of an id and a text."""

    def __init__(self, root, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.words = ["".join(self.random.choices(SYLLABLES, k=3)) for _ in range(2000)]
        self.folders = [root / "one", root / "two"]
        self.origins = {}  # for each text that there ever was, the number of the document that it is a version of
        self.tables = {}  # for each table's path, its kind of ids and its rows
        self.edited = set()  # since the last sync
        for folder in self.folders:
            folder.mkdir()
            (folder / "keep.txt").write_text(self.text())
        for _ in range(6):
            self.add_file()
        for kind in "own", "none", "numbered":
            self.save(self.new_path(".csv"), kind, [self.row() for _ in range(6)])

    def text(self):
        weights = [1 / rank for rank in range(1, len(self.words) + 1)]
        text = " ".join(self.random.choices(self.words, weights, k=self.random.randint(12, 40)))
        self.origins[text] = next(self.numbers)
        return text

    def version(self, text):
        """A word is changed, added or removed, once between syncs."""
        if text in self.edited:
            return text
        words, place = text.split(), self.random.randrange(10)
        words[place : place + self.random.randint(0, 1)] = self.random.choices(self.words, k=self.random.randint(0, 1))
        self.origins[edited := " ".join(words)] = self.origins[text]
        self.edited.add(edited)
        return edited

    def row(self):
        return f"r{next(self.numbers)}", self.text()

    def new_path(self, suffix):
        return self.random.choice(self.folders) / f"f{next(self.numbers)}{suffix}"

    def files(self):
        return sorted(path for folder in self.folders for path in folder.glob("f*.txt"))

    def texts(self):
        rows = [text for _, rows in self.tables.values() for _, text in rows]
        return rows + [path.read_text() for folder in self.folders for path in folder.glob("*.txt")]

    def save(self, path, kind, rows):
        self.tables[path] = kind, rows
        numbered = [(number, text) for number, (_, text) in enumerate(rows)]
        header, cells = ("text", [row[1:] for row in rows]) if kind == "none" else ("id,text", rows)
        path.write_text(csv(header, numbered if kind == "numbered" else cells))

    def add_file(self):
        self.new_path(".txt").write_text(self.text())

    def change_file(self):
        if len(files := self.files()) < 2:
            return self.add_file()
        path, other = self.random.sample(files, 2)
        match self.random.choice(["edit", "rename", "swap", "shift", "copy", "delete", "add"]):
            case "edit":
                path.write_text(self.version(path.read_text()))
            case "rename":
                path.rename(self.new_path(".txt"))
            case "swap":
                spare = path.rename(self.new_path(".spare"))
                other.rename(path)
                spare.rename(other)
            case "shift":
                path.rename(self.new_path(".txt"))
                other.rename(path)
            case "copy":
                shutil.copyfile(path, self.new_path(".txt"))
            case "delete":
                path.unlink()
            case "add":
                self.add_file()

    def change_table(self):
        path = self.random.choice(sorted(self.tables))
        kind, rows = self.tables.pop(path)
        place = self.random.randrange(len(rows))
        action = self.random.choice(["edit", "sort", "insert", "delete", "rename"])
        # A new row under the number of one that has just gone cannot be told from that row written anew.
        if kind == "numbered" and action in ("insert", "delete"):
            action = "edit" if kind in self.edited else action
            self.edited.add(kind)
        match action:
            case "edit":
                rows[place] = rows[place][0], self.version(rows[place][1])
            case "sort":
                self.random.shuffle(rows)
            case "insert":
                rows.insert(place, self.row())
            case "delete" if len(rows) > 4:
                del rows[place]
            case "rename":
                path = path.rename(self.new_path(".csv"))
        self.save(path, kind, rows)

    def rename_folder(self):
        number = self.random.randrange(2)
        old = self.folders[number]
        new = self.folders[number] = old.rename(old.with_name(f"folder{next(self.numbers)}"))
        self.tables = {new / path.name if path.parent == old else path: own for path, own in self.tables.items()}


@pytest.mark.parametrize("seed", range(LIVES))
def test_no_label_is_misplaced_or_lost(seed, tmp_path):
    world, index = World(tmp_path, seed), tl.Index.create(tmp_path / "i.lode")
    labelled = {}
    for _ in range(10):
        in_turn = world.random.sample(world.folders, 2)
        for sources in world.random.choice([[world.folders], [[folder] for folder in in_turn]]):
            index.sync(tl.read(*sources))
            rows = index.select().to_pylist()
            assert all(row.get("label") in (None, f"d{world.origins[row['text']]}") for row in rows)
        assert sorted(row["text"] for row in rows) == sorted(world.texts())
        kept = {row.get("label") for row in rows}
        assert all(label in kept for text, label in labelled.items() if text in world.texts())
        assert set(labelled.values()) <= kept | {row["label"] for row in index.orphans().to_pylist()}

        chosen = world.random.sample(rows, 8)
        index.update([row["id"] for row in chosen], label=[f"d{world.origins[row['text']]}" for row in chosen])
        labelled = {row["text"]: row["label"] for row in index.select().to_pylist() if row["label"]}
        world.edited.clear()
        for _ in range(world.random.randint(1, 5)):
            world.random.choices([world.change_file, world.change_table, world.rename_folder], [8, 6, 1])[0]()
