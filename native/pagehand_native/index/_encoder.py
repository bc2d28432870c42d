"""The sentence encoder on CPython. web/semantic/encoder.js is its twin in the browser."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

DIMENSIONS = 384
SCALE = 127  # Vectors have length one, and are stored as signed bytes.
_MOST_TOKENS = 256


class Encoder:
    def __init__(self, model: bytes, tokenizer: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Many texts side by side use the cores better.
        self._session = onnxruntime.InferenceSession(model, options)
        self._tokenizer = Tokenizer.from_str(tokenizer.decode()).compile()

    def encode(self, text: str) -> NDArray[np.float32]:
        """One text at a time: in a batch, a quantised model's output depends on the other texts."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
