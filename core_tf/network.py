"""What training and scoring need from a neural model."""

import abc
from collections.abc import Mapping
from typing import Any

from core_tf.dropout import Dropout
from core_tf.packing import PackedBatch
from core_tf.runtime import tf

BATCH_SIGNATURE = PackedBatch(*[tf.TensorSpec([None, None], tf.int32)] * len(PackedBatch._fields))


class Network(abc.ABC):
    @property
    @abc.abstractmethod
    def variables(self) -> Mapping[str, Any]:
        """Every variable, under the name that it is saved by."""

    @property
    def description(self) -> dict[str, Any]:
        """The JSON from which its family builds it again. Only a network that is saved needs it."""
        raise NotImplementedError

    @property
    def trainable(self) -> Mapping[str, Any]:
        """The variables that the optimizer moves. Each must reach the logits."""
        return {name: variable for name, variable in self.variables.items() if variable.trainable}

    @property
    @abc.abstractmethod
    def tokens_per_pass(self) -> int:
        """How many tokens a training pass can take in about 2 GB."""

    @abc.abstractmethod
    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        """Float32 `[rows * slots, labels]`, finite on empty slots too.

        A post's logits never depend on what it is packed with. The heavy arithmetic may be done
        in `dtype`.
        """

    def logits_and_exits(
        self, batch: PackedBatch, dropout: Dropout, dtype: Any
    ) -> tuple[Any, list[Any]]:
        """Returns the logits, and those of each exit head if the network has any."""
        return self.logits(batch, dropout, dtype), []

    def constrain(self) -> None:  # noqa: B027
        """Runs after each update, outside any replica, to keep weights within their bounds."""
