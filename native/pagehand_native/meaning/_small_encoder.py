"""The encoder that a visitor downloads: the same weights, in a quarter of the bytes."""

import json
import zlib

import numpy as np
import onnx

from pagehand.indexing import PIECES_A_FILE

from ._matrices import Floats, matrix, packed
from ._model import NETWORK, TOKENIZER, model_file

_LONGEST_QUESTION = 48  # word pieces
_COARSENESS = 0.3
_LAYER_COUNT = 6
_PARTS = """attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"""


def small_encoder() -> dict[str, bytes]:
    """Its files, by name."""
    weights = _weights()

    def pair(part: str) -> bytes:
        coarseness = 0 if part.endswith("Norm") else _COARSENESS
        return matrix(weights[f"{part}.weight"], coarseness) + matrix(weights[f"{part}.bias"])

    tokenizer = json.loads(model_file(TOKENIZER)) | {"padding": None, "truncation": None}
    positions = weights["embeddings.position_embeddings.weight"][:_LONGEST_QUESTION]
    positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
    files = {
        "tokenizer.bin": zlib.compress(json.dumps(tokenizer, separators=(",", ":")).encode(), 9),
        "start.bin": packed(matrix(positions), pair("embeddings.LayerNorm")),
    }
    for layer in range(_LAYER_COUNT):
        parts = (pair(f"encoder.layer.{layer}.{part}") for part in _PARTS.split())
        files[f"layer-{layer}.bin"] = packed(*parts)
    table = weights["embeddings.word_embeddings.weight"]
    for number, start in enumerate(range(0, len(table), PIECES_A_FILE)):
        rows = table[start : start + PIECES_A_FILE]
        files[f"pieces-{number}.bin"] = packed(matrix(rows, _COARSENESS))
    return files


def _weights() -> dict[str, Floats]:
    """Under BERT's own names, with a row for each output."""
    graph = onnx.load_from_string(model_file(NETWORK)).graph
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    weights = dict(stored)
    for name in (name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")):
        counts = stored[f"{name}_quantized"].astype(np.float32) - stored[f"{name}_zero_point"]
        weights[name] = counts * stored[f"{name}_scale"]
    for node in graph.node:
        if node.op_type == "MatMulInteger":  # Only the node's name says whose weights these are.
            part = ".".join(node.name.split("/")[1:-1])
            weights[f"{part}.weight"] = weights[node.input[1].removesuffix("_quantized")].T
    return weights
