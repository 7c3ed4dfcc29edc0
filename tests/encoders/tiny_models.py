"""Small models of random weights in each family's layout, and what plain float arithmetic makes of them."""

import json
import string

import numpy as np
import onnx
from safetensors.numpy import save_file
from scipy.special import ndtr, softmax

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]
WIDTH, HEADS, INNER, LAYERS, POSITIONS = 39, 3, 50, 2, 72  # none a multiple of a vector's lanes
BERT_PARTS = "attention.self.query attention.self.key attention.self.value attention.output.dense"
BERT_PARTS += " attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
DISTIL_PARTS = "attention.q_lin attention.k_lin attention.v_lin attention.out_lin"
DISTIL_PARTS += " sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
HEAD_LAYERS = {
    "bert": ("bert.pooler.dense", np.tanh, "classifier"),
    "distilbert": ("pre_classifier", lambda x: np.maximum(x, 0), "classifier"),
    "roberta": ("classifier.dense", np.tanh, "classifier.out_proj"),
}


def write_json(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


def ids_of(text):
    return [PIECES.index("##" * bool(at) + letter) for word in text.split() for at, letter in enumerate(word)]


class Tiny:
    def __init__(self, folder, family="bert", head="Model", labels=(), seed=0, **config):
        self.folder, self.head, self.kin = folder, head, family.removeprefix("xlm-")
        self.random, self.weights = np.random.default_rng(seed), {}
        distilled = family == "distilbert"
        for table, rows in ("word", len(PIECES)), ("position", POSITIONS), ("token_type", 2 if family == "bert" else 1):
            if not (distilled and table == "token_type"):
                self.weights[f"{self.kin}.embeddings.{table}_embeddings.weight"] = self.random.normal(
                    size=(rows, WIDTH)
                )
        self.add(f"{self.kin}.embeddings.LayerNorm", WIDTH)
        stack, parts = ("transformer", DISTIL_PARTS) if distilled else ("encoder", BERT_PARTS)
        self.layers = [[f"{self.kin}.{stack}.layer.{n}.{part}" for part in parts.split()] for n in range(LAYERS)]
        shapes = [(WIDTH, WIDTH)] * 4 + [(WIDTH,), (INNER, WIDTH), (WIDTH, INNER), (WIDTH,)]
        for names in self.layers:
            for name, shape in zip(names, shapes, strict=True):
                self.add(name, *shape)
        if head == "ForSequenceClassification":
            self.add(HEAD_LAYERS[self.kin][0], WIDTH, WIDTH)
            self.add(HEAD_LAYERS[self.kin][2], len(labels), WIDTH)
        elif labels:
            self.add("classifier", len(labels), WIDTH)
        sizes = ("n_heads", "n_layers") if distilled else ("num_attention_heads", "num_hidden_layers")
        usual = {"model_type": family, "architectures": [f"Some{head}"], "id2label": dict(enumerate(labels))}
        usual |= {sizes[0]: HEADS, sizes[1]: LAYERS, "max_position_embeddings": POSITIONS, "pad_token_id": 1}
        write_json(folder / "config.json", usual | config)
        (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
        self.save()

    def add(self, name, *shape):
        weight = self.random.normal(size=shape)
        self.weights[f"{name}.weight"] = weight / shape[1] ** 0.5 if shape[1:] else 1 + weight / 5
        self.weights[f"{name}.bias"] = self.random.normal(size=shape[0]) / 5

    def save(self, dtype=np.float32, rename=str):
        stored = {rename(name): values.astype(dtype) for name, values in self.weights.items()}
        save_file(stored, self.folder / "model.safetensors")

    def apply(self, name, rows):
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if weight.ndim == 2:
            return rows @ weight.T + bias
        return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True) * weight + bias

    def states(self, text, second=None):
        first = [2, *ids_of(text), 3]
        ids = first + ([] if second is None else [*ids_of(second), 3])
        table = f"{self.kin}.embeddings.{{}}_embeddings.weight".format
        rows = self.weights[table("word")][ids]
        rows = rows + self.weights[table("position")][np.arange(len(ids)) + 2 * (self.kin == "roberta")]
        if self.kin != "distilbert":
            rows += self.weights[table("token_type")][(np.arange(len(ids)) >= len(first)) * int(self.kin == "bert")]
        rows = self.apply(f"{self.kin}.embeddings.LayerNorm", rows)
        for *projections, merge, norm, expand, contract, last in self.layers:
            q, k, v = (self.apply(name, rows).reshape(len(ids), HEADS, -1).swapaxes(0, 1) for name in projections)
            mixed = softmax(q @ k.swapaxes(1, 2) / q.shape[2] ** 0.5, axis=2) @ v
            rows = self.apply(norm, rows + self.apply(merge, mixed.swapaxes(0, 1).reshape(rows.shape)))
            inner = self.apply(expand, rows)
            rows = self.apply(last, rows + self.apply(contract, inner * ndtr(inner)))
        return rows

    def logits(self, *texts):
        if self.head == "ForTokenClassification":
            return self.apply("classifier", self.states(*texts))
        hidden, activation, last = HEAD_LAYERS[self.kin]
        return self.apply(last, activation(self.apply(hidden, self.states(*texts)[0])))


def export_lookup(folder, table, output, file="model.onnx", **config):
    """An ONNX model whose output for each token is its row of a table."""
    make, kinds = onnx.helper, onnx.TensorProto
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], [output])],
        "lookup",
        [make.make_tensor_value_info("input_ids", kinds.INT64, ["texts", "tokens"])],
        [make.make_tensor_value_info(output, kinds.FLOAT, ["texts", "tokens", table.shape[1]])],
        [onnx.numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    (folder / file).parent.mkdir(exist_ok=True)
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)]), folder / file)
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    if config:
        write_json(folder / "config.json", config)
