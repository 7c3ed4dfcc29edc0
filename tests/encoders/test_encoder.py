import pickle
import random
import string
from pathlib import Path

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from encoders.tiny_models import PIECES, WIDTH, Tiny, export_lookup, ids_of, write_json
from safetensors.numpy import save_file
from scipy.special import expit, softmax

import textlode as tl
from textlode.core.errors import InputError
from textlode.encoders import DEFAULT_MODEL, linear, load_encoder, recorded_encoder

each_family = pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta"])
_random = random.Random(0)
TEXTS = ["".join(_random.choices(string.ascii_lowercase + "    ", k=length)) for length in range(0, 68, 3)]
TEXT = "the quick brown fox"


def close(vector, expected):
    return vector @ expected / np.linalg.norm(expected) > 0.9995


def modules(folder, *kinds):
    listed = [
        {"path": f"{n}_{kind}", "type": f"sentence_transformers.models.{kind}"} for n, kind in enumerate(kinds, 1)
    ]
    write_json(folder / "modules.json", listed)


@each_family
def test_vectors_are_those_of_float_arithmetic(tmp_path, family):
    model = Tiny(tmp_path, family)
    vectors = tl.Encoder(tmp_path)(TEXTS)
    assert vectors.dtype == np.float32 and np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert all(close(vector, model.states(text).mean(axis=0)) for vector, text in zip(vectors, TEXTS, strict=True))


@each_family
def test_heads_for_texts_and_pairs(tmp_path, family):
    model = Tiny(tmp_path, family, "ForSequenceClassification", ["no", "yes"])
    encoder, pairs = tl.Encoder(tmp_path), list(zip(TEXTS[:10], TEXTS[9::-1], strict=True))
    assert encoder.labels == ["no", "yes"]
    assert encoder.classify(TEXTS) == pytest.approx(softmax([model.logits(text) for text in TEXTS], 1), abs=0.02)
    assert encoder.score_pairs(pairs) == pytest.approx([np.diff(model.logits(*pair))[0] for pair in pairs], abs=0.08)
    assert encoder.score_pairs([("a " * 5000, "b"), ("b", "a " * 5000)]).shape == (2,)
    assert encoder.classify([]).shape == (0, 2) and encoder.score_pairs([]).shape == (0,)


def test_labels_that_are_not_exclusive_keep_their_order(tmp_path):
    labels = list("abcdefghijkl")
    model = Tiny(tmp_path, "bert", "ForSequenceClassification", labels, problem_type="multi_label_classification")
    encoder = tl.Encoder(tmp_path)
    assert encoder.labels == labels
    assert encoder.classify([TEXT])[0] == pytest.approx(expit(model.logits(TEXT)), abs=0.02)


@each_family
def test_a_word_has_the_tag_of_its_first_piece(tmp_path, family):
    model = Tiny(tmp_path, family, "ForTokenClassification", ["S-x", "S-y"])
    probabilities = softmax(model.logits(TEXT), 1)[[1, 4, 9, 14]]
    spans = tl.Encoder(tmp_path).tag([TEXT])[0]
    assert [TEXT[span.start : span.stop] for span in spans] == TEXT.split()
    found = [span.score if span.label == "x" else 1 - span.score for span in spans]
    assert found == pytest.approx(probabilities[:, 0], abs=0.02)


@pytest.mark.parametrize("length", [5, 20, 512])
def test_a_long_text_is_tagged_whole(tmp_path, length):
    tags = ["O", "B-x", "I-x", "E-x", "I-y"]
    table = np.zeros((len(PIECES), 5))
    table[:, 0] = 1
    table[ids_of("b i e y"), [1, 2, 3, 4]] = 9
    config = {"architectures": ["BertForTokenClassification"], "id2label": dict(enumerate(tags))}
    export_lookup(tmp_path, table, "logits", **config, max_position_embeddings=length)
    text = "😀 Bob is in. Be\u0301a bob end it yes  you \ud800 other\n" * 300
    long, blank = tl.Encoder(tmp_path).tag([text, " "])
    expected = [("Bob is in", "x"), ("Be\u0301a", "x"), ("bob end", "x"), ("it", "x"), ("yes  you", "y")]
    assert [(text[start:stop], label) for start, stop, label, _ in long] == expected * 300
    assert blank == []


def test_a_result_depends_on_its_text_alone(tmp_path):
    Tiny(tmp_path, "bert", "ForSequenceClassification", ["no", "yes"])
    write_json(tmp_path / "1_Pooling/config.json", {"pooling_mode": "mean"})
    encoder, texts = tl.Encoder(tmp_path), _random.choices([*TEXTS, "\ud800", "long " * 999], k=200)
    for job in encoder, encoder.classify:
        alone = np.concatenate([job([text]) for text in texts])
        assert np.array_equal(job(texts, threads=1), alone)
        assert np.array_equal(job(texts[::-1], threads=3)[::-1], alone)


def test_processors_that_overflow_get_the_same_vectors(tmp_path, monkeypatch):
    Tiny(tmp_path)
    expected = tl.Encoder(tmp_path)(TEXTS)
    monkeypatch.setattr(linear, "_signed_products_overflow", lambda: True)
    assert np.array_equal(tl.Encoder(tmp_path)(TEXTS), expected)


def test_one_outlying_input_leaves_the_rest_their_precision(tmp_path):
    model = Tiny(tmp_path)
    model.weights["bert.embeddings.LayerNorm.bias"][0] = 300
    for name in model.layers[0][:3]:
        model.weights[f"{name}.weight"][:, 0] = 0
    model.weights[f"{model.layers[0][3]}.bias"][0] = -300
    model.save()
    assert close(tl.Encoder(tmp_path)([TEXT])[0], model.states(TEXT).mean(axis=0))


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda rows: rows[0]),
        ({"pooling_mode": "cls"}, lambda rows: rows[0]),
        ({"pooling_mode_lasttoken": True}, lambda rows: rows[-1]),
        ({"pooling_mode": "weightedmean"}, lambda rows: np.arange(1, len(rows) + 1) @ rows),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda rows: np.r_[rows.max(axis=0), rows.mean(axis=0)],
        ),
    ],
)
def test_a_model_is_pooled_as_it_asks(tmp_path, config, pool):
    model = Tiny(tmp_path)
    write_json(tmp_path / "1_Pooling/config.json", config)
    assert close(tl.Encoder(tmp_path)(["other", TEXT])[1], pool(model.states(TEXT)))


def test_a_dense_module_follows_pooling(tmp_path):
    model = Tiny(tmp_path)
    model.add("linear", 7, WIDTH)
    modules(tmp_path, "Pooling", "Dense", "Normalize")
    write_json(tmp_path / "2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh"})
    save_file({k: model.weights[k] for k in ("linear.weight", "linear.bias")}, tmp_path / "2_Dense/model.safetensors")
    assert close(tl.Encoder(tmp_path)([TEXT])[0], np.tanh(model.apply("linear", model.states(TEXT).mean(axis=0))))


@pytest.mark.parametrize("included", [True, False])
def test_prompts_and_length(tmp_path, included):
    model = Tiny(tmp_path)
    write_json(tmp_path / "config_sentence_transformers.json", {"prompts": {"query": "ask ", "passage": "doc "}})
    write_json(tmp_path / "sentence_bert_config.json", {"max_seq_length": 13})
    write_json(tmp_path / "1_Pooling/config.json", {"pooling_mode": "mean", "include_prompt": included})
    encoder, first = tl.Encoder(tmp_path), 0 if included else 4
    assert close(encoder([" " * 9000 + TEXT])[0], model.states("doc the quick")[first:].mean(axis=0))
    assert close(encoder.queries([TEXT])[0], model.states("ask the quick")[first:].mean(axis=0))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_short_floats_and_old_names(tmp_path, dtype):
    model = Tiny(tmp_path)
    model.save(dtype, lambda name: name[5:].replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"))
    assert close(tl.Encoder(tmp_path)([TEXT])[0], model.states(TEXT).mean(axis=0))


@pytest.mark.parametrize("config", [None, {"model_type": "mpnet"}, {"position_embedding_type": "alibi"}])
def test_an_export_runs_where_the_weights_cannot(tmp_path, config):
    if config:
        Tiny(tmp_path, **config)
    table = np.random.default_rng(0).normal(size=(len(PIECES), 5))
    export_lookup(tmp_path, table, "last_hidden_state", "onnx/model.onnx")
    assert close(tl.Encoder(tmp_path)([TEXT])[0], table[[2, *ids_of(TEXT), 3]].mean(axis=0))


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"model_type": "mpnet"}, "type 'mpnet'"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"hidden_act": "silu"}, "silu"),
        ({"num_hidden_layers": 3}, "lack encoder.layer.2"),
        ({"num_attention_heads": 5}, "heads"),
        ({"num_attention_heads": -3}, "heads"),
    ],
)
def test_an_unsupported_model_is_refused_by_name(tmp_path, config, named):
    Tiny(tmp_path, **config)
    with pytest.raises(InputError, match=named) as raised:
        tl.Encoder(tmp_path)
    assert str(tmp_path) in str(raised.value)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-9], "cut short"),
        ("model.safetensors", lambda data: b"version https://git-lfs", "Git LFS"),
        ("config.json", lambda data: data[:-1], "Cannot read"),
        ("vocab.txt", lambda data: b"word", r"lacks '\[CLS\]'"),
        ("modules.json", lambda data: b'[{"type": "sentence_transformers.models.LSTM"}]', "module 'LSTM'"),
    ],
)
def test_damaged_files_are_explained(tmp_path, file, damage, message):
    Tiny(tmp_path)
    modules(tmp_path)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        tl.Encoder(tmp_path)


def test_no_weight_of_the_wrong_shape_reaches_a_kernel(tmp_path):
    model = Tiny(tmp_path)
    for name in [name for name in model.weights if "layer.1" not in name and "_embeddings" not in name]:
        whole = model.weights[name]
        model.weights[name] = whole[:-1]
        model.save()
        with pytest.raises(InputError, match="Cannot run"):
            tl.Encoder(tmp_path)
        model.weights[name] = whole


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda encoder: encoder("a text"), "in brackets"),
        (lambda encoder: encoder(["a", None]), "item 1 is NoneType"),
        (lambda encoder: encoder.score_pairs([("a", "b", "c")]), "two texts"),
        (lambda encoder: encoder.score_pairs(["ab", "cd"]), "A pair must be a list"),
        (lambda encoder: encoder.tag(["a"]), "cannot tag"),
        (lambda encoder: tl.Encoder("./absent"), "no folder"),
        (lambda encoder: tl.Encoder(7), "not int"),
    ],
)
def test_bad_input(tmp_path, call, message):
    Tiny(tmp_path, "bert", "ForSequenceClassification", ["score"])
    with pytest.raises(InputError, match=message):
        call(tl.Encoder(tmp_path))


@pytest.mark.parametrize(
    "change",
    [lambda folder: Tiny(folder, seed=1), lambda folder: write_json(folder / "1_Pooling/config.json", {"a": 1})],
)
def test_a_changed_model_is_noticed(tmp_path, change):
    Tiny(tmp_path)
    encoder = load_encoder(str(tmp_path))
    vectors, pickled = encoder(TEXTS), pickle.dumps(encoder)
    assert pickle.loads(pickled) is encoder
    change(tmp_path)
    assert np.array_equal(encoder(TEXTS), vectors)
    with pytest.raises(InputError, match="has changed"):
        recorded_encoder(encoder.identity)


@pytest.mark.parametrize("head", ["ForSequenceClassification", "ForTokenClassification"])
def test_a_model_for_another_job_replaces_no_vectors(tmp_path, head):
    Tiny(tmp_path, "bert", head, ["score"])
    index = tl.Index.create(tmp_path / "index")
    index.add(["one", "two"])
    index.embed(vectors=np.eye(2))
    with pytest.raises(InputError, match="cannot embed"):
        index.embed(tmp_path, replace=True)
    assert tl.Index.open(index.path).search("", ranking="embedding", vector=[0, 1])[0]["text"] == "two"


def test_an_index_refuses_its_model_once_that_has_changed(tmp_path):
    model = Tiny(tmp_path)
    index = tl.Index.create(tmp_path / "index")
    index.add(TEXTS)
    index.embed(tmp_path)
    model.weights["bert.embeddings.LayerNorm.bias"] += 0.01
    model.save()
    with pytest.raises(InputError, match="has changed"):
        tl.Index.open(index.path).search(TEXT, ranking="embedding")
    assert index.embed(replace=True)
    assert tl.Index.open(index.path).search(TEXTS[9], ranking="embedding")[0]["text"] == TEXTS[9]


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_vectors_of_the_first_release_are_kept_or_made_again(tmp_path, monkeypatch, caplog, pooling):
    Tiny(tmp_path)
    index = tl.Index.create(tmp_path / "index")
    index.add(TEXTS[9:])
    with monkeypatch.context() as patch:
        header = {"model": str(tmp_path), "fingerprint": "0", "dimensions": WIDTH}
        patch.setattr("textlode.search.rankings.meaning.embeddings.describe", lambda function: header)
        index.embed(tmp_path)
    write_json(tmp_path / "1_Pooling/config.json", {"pooling_mode": pooling})
    for _ in range(2):
        assert tl.Index.open(index.path).search(TEXTS[9], ranking="embedding")[0].score == pytest.approx(1, abs=0.01)
    assert caplog.text.count("being made again") == (pooling == "cls")


def test_a_half_cached_model_is_completed_and_then_needs_no_network(tmp_path, monkeypatch):
    (tmp_path / "hub").mkdir()
    model, commit = Tiny(tmp_path / "hub"), "c" * 40
    modules(model.folder, "Pooling")
    write_json(model.folder / "1_Pooling/config.json", {"pooling_mode": "cls"})
    files = [path.relative_to(model.folder).as_posix() for path in model.folder.rglob("*.*")]

    def download(name, file, revision):
        target = tmp_path / commit / file
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            target.write_bytes((model.folder / file).read_bytes())
        return str(target)

    def cached(name, file, revision):
        return str(tmp_path / commit / file) if (tmp_path / commit / file).exists() else None

    for file in "config.json", "model.safetensors", "vocab.txt":
        download("", file, None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name, revision: files)
    encoder = tl.Encoder("some/model")
    assert encoder.identity[:2] == ("some/model", commit) and close(encoder([TEXT])[0], model.states(TEXT)[0])
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name, revision: pytest.fail("used the network"))
    assert tl.Encoder("some/model").identity == encoder.identity


def fetched(name):
    try:
        return load_encoder(name)
    except InputError as error:
        pytest.skip(f"needs a model: {error}")


def test_the_examples_of_the_manual():
    fetched("cross-encoder/ms-marco-MiniLM-L6-v2")
    page, names = (Path(__file__).parents[2] / "docs/encoders.md").read_text("utf-8"), {}
    exec(page.partition("```python")[2].partition("```")[0], names)
    assert names["cosines"][0] > 0.5 > names["cosines"][1]
    assert names["scores"][0] > 0 > names["scores"][1]


def test_the_default_model_gives_the_cosines_that_its_makers_publish():
    encoder = fetched(DEFAULT_MODEL)
    vectors = encoder(["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."])
    assert (vectors @ vectors.T)[[0, 0, 1], [1, 2, 2]] == pytest.approx([0.6660, 0.1046, 0.1411], abs=0.015)
    assert (encoder.dimensions, encoder.max_tokens, len(encoder.identity.revision)) == (384, 256, 40)
