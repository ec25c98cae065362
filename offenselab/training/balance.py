"""Balances the classes, by resampling or by weights."""

from collections.abc import Sequence

import numpy as np

# This is Bulukin's value. 0 leaves the classes as they are, and 1 makes them equal.
_STRENGTH = 0.9
_REPEAT_BOUNDS = {"oversample": (1, np.inf), "undersample": (0, 1), "both": (0, np.inf)}


def repeats(counts: Sequence[int], balance: str) -> np.ndarray:
    """Returns how often an epoch holds each row of a class, on average."""
    if balance not in _REPEAT_BOUNDS:
        return np.ones(len(counts))
    even_share = sum(counts) / np.count_nonzero(counts)
    return np.clip((even_share / np.maximum(counts, 1)) ** _STRENGTH, *_REPEAT_BOUNDS[balance])


def loss_weights(counts: Sequence[int], balance: str) -> np.ndarray:
    """Returns Singh's class weights, N_largest / N_class, and 0 for a class without rows."""
    if balance != "weights":
        return np.ones(len(counts))
    return np.where(counts, max(counts) / np.maximum(counts, 1), 0.0)


def quotas(counts: Sequence[int], class_repeats: np.ndarray) -> np.ndarray:
    """Returns how many rows of each class an epoch draws. Every epoch is thus equally long."""
    return np.rint(np.multiply(counts, class_repeats)).astype(int)


def resample(classes: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draws each class's quota of rows, in whole rounds of its rows and then a random rest."""
    rounds = [
        np.resize(random.permutation(np.flatnonzero(classes == label)), quota)
        for label, quota in enumerate(wanted)
    ]
    return np.concatenate(rounds)
