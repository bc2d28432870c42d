"""Writes the files that web/semantic/matrices.js describes."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def matrix(values: Floats, coarseness: float = 0) -> bytes:
    """A row's step is `coarseness` times its usual value, or as fine as its largest allows.

    Most values then take few steps, and `packed` gives those short codes: about four bits each at
    a coarseness of 0.25, and one bit less for each doubling.
    """
    values = np.atleast_2d(values)
    usual, largest = np.sqrt((values**2).mean(axis=1)), np.abs(values).max(axis=1)
    steps = np.maximum(coarseness * usual, largest / 127).astype("<f4")
    counts = np.round(values / np.where(steps, steps, 1)[:, None]).astype(np.int8)
    return struct.pack("<II", *values.shape) + bytes(steps.tobytes()) + bytes(counts.tobytes())


def packed(*matrices: bytes) -> bytes:
    """Compressed here, since hosts compress only the types that they know. Nothing repeats."""
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    return packer.compress(b"".join(matrices)) + packer.flush()
