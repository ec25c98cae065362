"""Computes a network's logits for any number of sequences."""

from collections.abc import Sequence

import numpy as np

from core_tf.network import BATCH_SIGNATURE, Dropout, Network
from core_tf.packing import EMPTY, Ids, divide, pack
from core_tf.runtime import tf

_TOKENS_PER_PASS = 1024


class Scorer:
    """Traces the network once, for every shape. It may be called from several threads."""

    def __init__(self, network: Network) -> None:
        self._logits = tf.function(
            lambda batch: network.logits(batch, Dropout()),
            input_signature=[BATCH_SIGNATURE],
            autograph=False,
        )

    def __call__(self, sequences: Sequence[Ids]) -> np.ndarray:
        """Returns the logits as `[sequences, labels]`, in the order given."""
        shares = divide([len(ids) for ids in sequences], _TOKENS_PER_PASS)
        batches = [pack(sequences, share) for share in shares]
        logits = np.concatenate([self._logits(batch).numpy() for batch in batches])
        examples = np.concatenate([batch.examples.ravel() for batch in batches])
        filled = examples != EMPTY
        return logits[filled][np.argsort(examples[filled])]
