"""Stores a frozen word table in 4 bits a number. Nothing here starts TensorFlow.

Training starts from the rounded table, and rounding it again changes nothing. So an export loses
nothing by it, and every model that descends from one encoder has the same table.
"""

import numpy as np

BLOCK = 32  # So many neighbours in a row share a scale.
# Each byte stands for these two numbers, before they are scaled.
PAIRS = np.stack(np.divmod(np.arange(256), 16), axis=1).astype(np.float32) - 8


def encode(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the bytes, `[rows, width / 2]`, and the scales, `[rows, blocks, 1]`."""
    blocks = table.reshape(len(table), -1, BLOCK)
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2, keepdims=True), axis=2)
    scales = (peaks / -8).astype(np.float16)  # The peak gets the one level that has no opposite.
    # A block whose scale is 0 gets the level 0. The steps after that work in place, to save time.
    levels = blocks / np.where(scales, scales, np.inf).astype(np.float32)
    np.rint(levels, out=levels).clip(-8, 7, out=levels)
    codes = (levels.astype(np.int8) + 8).view(np.uint8).reshape(len(table), -1)
    return codes[:, ::2] * 16 + codes[:, 1::2], scales


def decode(codes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    levels = np.stack([codes >> 4, codes & 15], axis=2).view(np.int8) - 8
    return (levels.reshape(len(codes), -1, BLOCK) * scales.astype("f")).reshape(len(codes), -1)
