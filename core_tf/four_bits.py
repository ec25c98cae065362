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
    levels = np.divide(blocks, scales, out=np.zeros_like(blocks), where=scales != 0)
    codes = (np.rint(levels).clip(-8, 7) + 8).astype(np.uint8).reshape(len(table), -1)
    return codes[:, ::2] * 16 + codes[:, 1::2], scales


def decode(codes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return (PAIRS[codes].reshape(len(codes), -1, BLOCK) * scales).reshape(len(codes), -1)
