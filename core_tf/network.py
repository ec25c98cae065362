"""What training and scoring need from a neural model, and the loop that scores with one."""

import abc
import gc
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core_tf.packing import EMPTY, Ids, PackedBatch, divide, pack
from core_tf.runtime import tf, traced

BATCH_SIGNATURE = PackedBatch(*[tf.TensorSpec([None, None], tf.int32)] * len(PackedBatch._fields))
_TOKENS_SCORED_AT_ONCE = 1024
_WEIGHTS_WORTH_FREEING = 5_000_000  # For fewer, a collection is not worth its half second.
_uncollected_weights = 0


def make_room(weights: int) -> None:
    """Frees the networks that are no longer used, before one with so many weights is built.

    Cycles of references hold a network and its optimizer, and Python does not know how large they
    are. Left to itself, it would keep those of every earlier seed, fold, trial and stage.
    """
    global _uncollected_weights
    if _uncollected_weights >= _WEIGHTS_WORTH_FREEING:
        gc.collect()
        _uncollected_weights = 0
    _uncollected_weights += weights


class Dropout:
    """Serves one forward pass, and derives a mask for each call site from one seed.

    Keras's dropout keeps hidden state, so a resumed run would replay the masks of step 0.
    """

    def __init__(self, seed: Any = None) -> None:
        """`seed` is a pair of int64; without one, nothing is dropped."""
        self._seed = seed
        self._site = 0

    def __call__(self, inputs: Any, rate: float) -> Any:
        if self._seed is None or not rate:
            return inputs
        self._site += 1
        seed = self._seed + tf.constant([0, self._site], tf.int64)
        return tf.nn.experimental.stateless_dropout(inputs, rate, seed, rng_alg="philox")


class Trainable(abc.ABC):
    """The training loop needs this much of a model."""

    @property
    @abc.abstractmethod
    def named_variables(self) -> Mapping[str, Any]:
        """Returns every variable, under the name that it is saved by."""

    @property
    def named_trainable(self) -> Mapping[str, Any]:
        """Returns the variables that the optimizer moves. Each must reach the logits."""
        return {name: each for name, each in self.named_variables.items() if each.trainable}

    @property
    @abc.abstractmethod
    def tokens_per_pass(self) -> int:
        """Returns how many tokens a training pass can take in about 2 GB."""

    def constrain(self) -> None:  # noqa: B027
        """Runs after each update, outside any replica, to keep weights within their bounds."""


class Network(Trainable):
    """A trainable model that classifies posts."""

    @property
    def description(self) -> dict[str, Any]:
        """Returns the JSON that `from_description` takes. Only a saved network needs the two."""
        raise NotImplementedError

    @classmethod
    def from_description(cls, saved: Mapping[str, Any]) -> "Network":
        """Builds the network again, ready for its saved weights to be assigned."""
        raise NotImplementedError

    @abc.abstractmethod
    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        """Returns float32 logits, `[rows * slots, labels]`, which are finite on empty slots too.

        A post's logits never depend on what it is packed with. The heavy arithmetic may be done
        in `dtype`.
        """

    def logits_and_exits(
        self, batch: PackedBatch, dropout: Dropout, dtype: Any
    ) -> tuple[Any, list[Any]]:
        """Returns the logits, and those of each exit head if the network has any."""
        return self.logits(batch, dropout, dtype), []


class Scorer:
    """Computes a network's logits. It traces once, and may be called from several threads."""

    def __init__(self, network: Network) -> None:
        self._logits = traced(
            lambda batch: tf.stop_gradient(network.logits(batch, Dropout())), [BATCH_SIGNATURE]
        )

    def __call__(self, sequences: Sequence[Ids]) -> np.ndarray:
        """Returns the logits as `[sequences, labels]`, in the order given."""
        shares = divide([len(ids) for ids in sequences], _TOKENS_SCORED_AT_ONCE)
        batches = [pack(sequences, share) for share in shares]
        logits = np.concatenate([self._logits(batch).numpy() for batch in batches])
        examples = np.concatenate([batch.examples.ravel() for batch in batches])
        filled = examples != EMPTY
        return logits[filled][np.argsort(examples[filled])]
