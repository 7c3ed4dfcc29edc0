"""An index whose checksums fit but whose parts disagree: ``check`` refuses it, or else it is safe to use."""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pytest
import xxhash
from fixtures.answers import archives, ask_index, recorded, unpack
from sturdy.fuzzing import mutate_place, mutated_array, places, rounds, works_or_refuses

import textlode as tl
from textlode.core.errors import DamagedFileError
from textlode.index.array_file import Contents, FileRef
from textlode.index.directory import MANIFEST, Folder

KNOWN = recorded(archives("index")[-1])


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    return unpack(archives("index")[-1], tmp_path_factory.mktemp("indexes"))


class Forgery:
    """A copy of an index, whose files can be written again with checksums that fit."""

    def __init__(self, original, path):
        shutil.rmtree(path, ignore_errors=True)
        self.path = shutil.copytree(original, path)
        self.header, body = (path / MANIFEST).read_bytes().split(b"\n", 1)
        self.manifest = json.loads(body)
        self.files = [container for container, key in places(self.manifest) if key == "checksum"]

    def rewrite(self, entry, change):
        """``change`` gets a file's arrays and its info."""
        file = Folder(self.path).open(FileRef(**entry))
        arrays, contents = {name: file.array(name).copy() for name in file.sections}, Contents(file.info)
        case = change(arrays, contents.info)
        for name, array in arrays.items():
            contents.put(name, array, compress=file.sections[name][3])
        reference, pieces = contents.serialize("0" * 16 + entry["name"][16:])
        (self.path / reference.name).write_bytes(np.concatenate(pieces))
        entry.update(asdict(reference))
        return reference.name[17:], case

    def mutate(self, rng):
        def change(arrays, info):
            if info and rng.random() < 0.2:
                return mutate_place(rng, *rng.choice(list(places(info))))
            name = "postings" if "postings" in arrays and rng.random() < 0.4 else rng.choice(list(arrays) or [None])
            if name and rng.random() < 0.1:
                del arrays[name]
            elif name and arrays[name].size and rng.random() < (0.9 if name == "postings" else 0.3):
                arrays[name].view(np.uint8)[rng.randrange(arrays[name].nbytes)] ^= 1 << rng.randrange(8)
            elif name:
                arrays[name] = mutated_array(rng, arrays[name])
            return name

        if rng.random() < 0.15:
            return mutate_place(rng, *rng.choice(list(places(self.manifest))))
        return self.rewrite(rng.choice([self.manifest["segments"][0]["file"], rng.choice(self.files)]), change)

    def save(self):
        body = json.dumps(self.manifest).encode()
        (self.path / MANIFEST).write_bytes(self.header[:-16] + xxhash.xxh3_64_hexdigest(body).encode() + b"\n" + body)
        return self.path


def check_and_use(path, name):
    index = tl.Index.open(path)
    index.check()
    for question, _ in KNOWN[name]["answers"]:
        with works_or_refuses(question):
            ask_index(index, question)
    assert all(isinstance(hit.snippet, str) for hit in index.search('"of the" water', 30))
    index.select()
    index.add({"id": "1", "text": "again"})
    index.compact()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", KNOWN)
def test_an_index_that_passes_the_check_is_safe_to_use(name, indexes, tmp_path):
    worked = 0
    for rng in rounds(20, name):
        forgery = Forgery(indexes / name, tmp_path / "forged")
        case = forgery.mutate(rng)
        # The check does not know what attachments mean. Their readers keep kernels safe, but may raise other errors.
        with works_or_refuses(case), suppress(*[LookupError, TypeError, ValueError] * (case[0] == "attachment")):
            check_and_use(forgery.save(), name)
            worked += 1
    assert worked, "Every forgery was refused, so none was put to use."


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize(
    ("section", "change"),
    [
        ("postings", lambda lists: lists | 0x7F),
        ("postings", lambda lists: lists[::-1]),
        ("terms.slots", lambda slots: slots | 1),  # no empty slot ends a search
        ("terms.entries", lambda entries: entries * 1000),
        ("lengths.codes", lambda codes: codes[:1]),
        ("ids.lengths", lambda lengths: lengths.astype("i4") * 1000),
        ("store.counts", lambda counts: counts[::-1] * 2),
    ],
)
def test_the_check_finds_numbers_that_would_lead_a_kernel_astray(name, section, change, indexes, tmp_path):
    forgery = Forgery(indexes / name, tmp_path / "forged")
    entry = forgery.manifest["segments"][0]["file"]
    forgery.rewrite(entry, lambda arrays, _: arrays.update({section: change(arrays[section])}))
    with pytest.raises(DamagedFileError, match=entry["name"]):
        tl.Index.open(forgery.save()).check()


def test_a_manifest_names_no_file_outside_its_folder(indexes, tmp_path):
    forgery = Forgery(indexes / "packed", tmp_path / "forged")
    entry = forgery.files[0]
    (forgery.path / entry["name"]).rename(tmp_path / entry["name"])
    entry["name"] = f"../{entry['name']}"
    with pytest.raises(DamagedFileError, match="manifest is damaged"):
        tl.Index.open(forgery.save())
