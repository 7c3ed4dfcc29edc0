"""A model file that is damaged, or whose parts disagree under a valid checksum, is refused. It never crashes."""

import json
from contextlib import suppress

import numpy as np
import pytest
from fixtures.answers import archives, ask_model, recorded, unpack
from safetensors.numpy import load_file, save_file
from sturdy.fuzzing import mutate_place, mutated_array, mutated_bytes, places, rounds, works_or_refuses

import textlode as tl
from textlode.core.errors import DamagedFileError, StorageError
from textlode.models import model_file

KNOWN = recorded(archives("models")[-1])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return unpack(archives("models")[-1], tmp_path_factory.mktemp("models"))


class Forgery:
    """A model file taken apart. It is saved with a checksum that fits."""

    def __init__(self, path):
        self.arrays = load_file(path)
        self.layout = json.loads(self.arrays["layout"].tobytes())
        nodes = [self.layout, *(container[key] for container, key in places(self.layout))]
        self.objects = [node for node in nodes if isinstance(node, dict) and "model" in node]

    def entry(self, kind, name):
        """The [name, value] of the first object of a class that has the attribute."""
        states = (each["state"]["dict"] for each in self.objects if each["model"] == kind)
        return next(pair for state in states for pair in state if pair[0] == name)

    def mutate(self, rng):
        owner = rng.choice(self.objects)
        state = owner["state"]["dict"]
        if not state:
            return owner["model"]
        number = rng.randrange(len(state))
        name, value = state[number]
        if isinstance(value, dict) and "model" in value:
            state[number][1] = rng.choice(
                [None, *(each for each in self.objects if "'model'" not in str(each["state"]))]
            )
            return owner["model"], name, "swapped"
        inner = [(state[number], 1), *places(value)]
        arrays = [container[key] for container, key in inner if key == "array"]
        if arrays and rng.random() < 0.8:
            key = rng.choice(arrays)
            self.arrays[key] = mutated_array(rng, self.arrays[key])
            return owner["model"], name, self.arrays[key].dtype, self.arrays[key].shape
        return owner["model"], name, mutate_place(rng, *rng.choice([(state, number), inner[0], rng.choice(inner)]))

    def save(self, path):
        self.arrays["layout"] = np.frombuffer(json.dumps(self.layout).encode(), np.uint8)
        save_file(self.arrays, path, {"textlode": "1", "checksum": model_file._checksum(self.arrays)})
        return path


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", KNOWN)
def test_a_model_whose_parts_disagree_is_refused_or_works(name, models, tmp_path):
    worked = 0
    for rng in rounds(20, name):
        forgery = Forgery(models / name)
        with works_or_refuses(forgery.mutate(rng)):
            model = tl.load(forgery.save(tmp_path / "forged"))
            for question, _ in KNOWN[name]["answers"]:
                ask_model(model, question, KNOWN[name]["inputs"])
            worked += 1
    assert worked, "Every forgery was refused, so none was put to use."


def test_a_damaged_model_is_refused_or_unchanged(models, tmp_path):
    content, (question, _) = (models / "vectorizer").read_bytes(), KNOWN["vectorizer"]["answers"][0]
    expected = ask_model(tl.load(models / "vectorizer"), question, KNOWN["vectorizer"]["inputs"])
    for rng in rounds(200):
        (tmp_path / "damaged").write_bytes(mutated_bytes(rng, content))
        with suppress(StorageError):
            assert ask_model(tl.load(tmp_path / "damaged"), question, KNOWN["vectorizer"]["inputs"]) == expected


@pytest.mark.parametrize(
    ("name", "kind", "attribute", "change"),
    [
        ("vectorizer", "core.StringTable", "offsets", lambda offsets: np.r_[0, 10**9, offsets[2:]]),
        ("vectorizer", "vectors.Block", "idf", lambda idf: idf[:1]),
        ("classifier-svm", "classify.LinearSVM", "weights_", lambda weights: weights[:, :5]),
        ("classifier-tree", "classify.DecisionTree", "nodes_", lambda nodes: nodes * 0),  # a loop
        ("classifier-tree", "classify.DecisionTree", "nodes_", lambda nodes: np.add(nodes, [10**9, 0, 0])),
        ("classifier-markov-network", "links.MarkovNetwork", "tables_", lambda tables: tables[:1]),
        ("tagger-crf", "extract.Phrases", "slots", lambda slots: slots | 1),  # no empty slot ends a search
        ("tagger-crf", "extract.CRF", "transitions", lambda _: np.zeros((200, 200))),
        ("tagger-hmm", "extract.HMM", "emissions", lambda emissions: emissions.astype(np.float16)),
        ("tagger-hmm", "extract.Tokenizer", "glue", lambda glue: glue[:0]),
    ],
)
def test_arrays_that_would_lead_a_kernel_astray_are_refused(name, kind, attribute, change, models, tmp_path):
    forgery = Forgery(models / name)
    key = forgery.entry(kind, attribute)[1]["array"]
    forgery.arrays[key] = np.ascontiguousarray(change(forgery.arrays[key]))
    with pytest.raises(DamagedFileError, match="forged is damaged"):
        tl.load(forgery.save(tmp_path / "forged"))


@pytest.mark.parametrize("attribute", ["_inverted", "each_chunk"])
def test_a_file_sets_no_cache_and_replaces_no_method(attribute, models, tmp_path):
    forgery = Forgery(models / "classifier-knn")
    next(each for each in forgery.objects if each["model"] == "classify.Products")["state"]["dict"].append(
        [attribute, 1]
    )
    with pytest.raises(DamagedFileError):
        tl.load(forgery.save(tmp_path / "forged"))


@pytest.mark.parametrize(
    ("kind", "message"), [("models.Oracle", "newer textlode"), ("os.system", "newer textlode"), (7, "damaged")]
)
def test_only_known_models_are_made(kind, message, models, tmp_path):
    forgery = Forgery(models / "vectorizer")
    forgery.layout["model"] = kind
    with pytest.raises(StorageError, match=message):
        tl.load(forgery.save(tmp_path / "forged"))
