"""Takes one training step: it adds up the gradients of a batch's passes, and updates once.

Gradients are made dense, summed over passes and replicas, and only then clipped, so that the
update is the same however the batch was divided.
"""

import abc
import dataclasses
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from core_tf.network import Dropout, Network, Trainable
from core_tf.packing import EMPTY, PackedBatch, divide, pack, stack
from core_tf.runtime import tf, traced
from offenselab.training.batches import Batch
from offenselab.training.cluster import Cluster
from offenselab.training.consolidation import Consolidation

# The exit heads' loss reaches the encoder, and must not outweigh that of the labels.
_EXIT_WEIGHT = 0.3
_PASS_SIGNATURE = [
    PackedBatch(*[tf.TensorSpec([None, None, None], tf.int32)] * len(PackedBatch._fields)),
    tf.TensorSpec([None, None], tf.float32),  # Targets.
    tf.TensorSpec([None], tf.float32),  # Weights.
    tf.TensorSpec([None, 2], tf.int64),  # A dropout seed for each replica.
    tf.TensorSpec([], tf.float32),  # The loss scale.
]

AnyModel = TypeVar("AnyModel", bound=Trainable)


@dataclasses.dataclass
class LossScale:
    """Lifts float16 gradients clear of underflow, and backs off when they overflow."""

    factor: float = 2.0**15
    steps_since_change: int = 0

    def update(self, overflowed: bool) -> None:
        self.steps_since_change += 1
        if overflowed or self.steps_since_change == 2000:
            self.factor = max(1.0, self.factor / 2) if overflowed else self.factor * 2
            self.steps_since_change = 0


class StepResult(NamedTuple):
    loss: float
    skipped: bool  # A gradient was not finite, so the weights were left as they were.
    broken: bool  # A gradient was not finite even without loss scaling.
    stop: bool  # Some worker asked to stop.


class BaseStepper(abc.ABC, Generic[AnyModel]):
    def __init__(
        self,
        network: AnyModel,
        optimizer: Any,
        cluster: Cluster,
        *,
        seed: int,
        mixed_precision: bool = False,
        bfloat16: bool = False,
        tokens_per_pass: int | None = None,
        trainable: Mapping[str, Any] | None = None,
        consolidation: Consolidation | None = None,
    ) -> None:
        """Prepares to train `trainable`, which by default is every trainable variable."""
        self.network = network
        self.optimizer = optimizer
        self.cluster = cluster
        self.loss_scale = LossScale()
        self._seed = seed
        self._mixed_precision = mixed_precision
        self._dtype = tf.float16 if mixed_precision else tf.bfloat16 if bfloat16 else tf.float32
        self.tokens_per_pass = tokens_per_pass or network.tokens_per_pass
        self._trainable = dict(trainable or network.named_trainable)
        self._consolidation = consolidation
        with cluster.strategy.scope():
            self._loss = _local_sum(())
            self._gradients = {name: _local_sum(v.shape) for name, v in self._trainable.items()}

        self._add_pass = self._on_replicas(self._add_local_pass, _PASS_SIGNATURE)
        self._review = self._on_replicas(self._review_locally, summed=True)
        self._update = self._on_replicas(self._update_weights)
        self._clear = self._on_replicas(self._clear_sums)

    def step(self, batch: Batch, number: int, *, wants_to_stop: bool = False) -> StepResult:
        """Trains on one batch. Every worker passes the same one, and its replicas take shares."""
        replicas = self.cluster.replicas
        scale = tf.constant(self.loss_scale.factor if self._mixed_precision else 1.0)
        weights = (batch.weights / len(batch.weights)).astype(np.float32)
        shares = divide([len(ids) for ids in batch.sequences], self.tokens_per_pass, replicas)
        seeds = np.random.default_rng([self._seed, 0, 0, number]).integers(
            2**62, size=(len(shares), 2)
        )
        for first in range(0, len(shares), replicas):
            chosen = slice(first, first + replicas)
            packed = stack([pack(batch.sequences, share) for share in shares[chosen]])
            self._add_pass(packed, batch.targets, weights, seeds[chosen], scale)

        loss, overflows, stops = self._review(tf.constant(float(wants_to_stop))).numpy()
        if overflows:
            self.optimizer.iterations.assign_add(1)  # The schedule keeps in step.
        else:
            self._update(scale)
            self.network.constrain()
        self._clear()
        self.loss_scale.update(bool(overflows))
        broken = bool(overflows) and float(scale) == 1
        return StepResult(float(loss), bool(overflows), broken, bool(stops))

    def _on_replicas(self, function: Any, signature: Any = None, *, summed: bool = False) -> Any:
        strategy = self.cluster.strategy

        def run(*arguments: Any) -> Any:
            results = strategy.run(function, arguments)
            return strategy.reduce("SUM", results, axis=None) if summed else None

        return traced(run, signature)

    def _add_local_pass(
        self, packed: PackedBatch, targets: Any, weights: Any, seeds: Any, scale: Any
    ) -> None:
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        batch = PackedBatch(*(part[replica] for part in packed))
        with tf.GradientTape() as tape:
            loss, exit_loss = self._pass_losses(batch, targets, weights, Dropout(seeds[replica]))
            scaled_loss = (loss + _EXIT_WEIGHT * exit_loss) * scale
        gradients = tape.gradient(scaled_loss, self._trainable)
        self._loss.assign_add(loss)
        for name, total in self._gradients.items():
            total.assign_add(tf.convert_to_tensor(gradients[name]))

    @abc.abstractmethod
    def _pass_losses(
        self, batch: PackedBatch, targets: Any, weights: Any, dropout: Dropout
    ) -> tuple[Any, Any]:
        """Returns the weighted loss of the posts in one pass, and that of any exit heads."""

    def _review_locally(self, wants_to_stop: Any) -> Any:
        everything = tf.add_n([tf.reduce_sum(total) for total in self._gradients.values()])
        overflowed = tf.cast(~tf.math.is_finite(everything), tf.float32)
        return tf.stack([self._loss, overflowed, wants_to_stop])

    def _update_weights(self, scale: Any) -> None:
        pairs = []
        for name, variable in self._trainable.items():
            gradient = self._gradients[name] / scale
            if self._consolidation:  # The optimizer sums the replicas, so each adds its share.
                gradient += self._consolidation.gradient(name, variable) / self.cluster.replicas
            pairs.append((gradient, variable))
        self.optimizer.apply_gradients(pairs)

    def _clear_sums(self) -> None:
        for total in (self._loss, *self._gradients.values()):
            total.assign(tf.zeros(total.shape))


class Stepper(BaseStepper[Network]):
    """Trains a classifier."""

    def __init__(self, *parts: Any, multi_label: bool, **options: Any) -> None:
        super().__init__(*parts, **options)
        self._multi_label = multi_label

    def _pass_losses(
        self, batch: PackedBatch, targets: Any, weights: Any, dropout: Dropout
    ) -> tuple[Any, Any]:
        examples = tf.reshape(batch.examples, [-1])
        rows = tf.maximum(examples, 0)
        slot_weights = tf.where(examples == EMPTY, 0.0, tf.gather(weights, rows))
        logits, exits = self.network.logits_and_exits(batch, dropout, self._dtype)
        loss = tf.reduce_sum(slot_weights * self._losses(tf.gather(targets, rows), logits))
        return loss, tf.reduce_sum(slot_weights * self._exit_losses(logits, exits))

    def _losses(self, targets: Any, logits: Any) -> Any:
        if self._multi_label:
            losses = tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)
            return tf.reduce_mean(tf.where(targets < 0, 0.0, losses), axis=1)
        return tf.nn.softmax_cross_entropy_with_logits(targets, logits)

    def _exit_losses(self, logits: Any, exits: list[Any]) -> Any:
        """Returns the exit heads' loss against the last layer's scores, which cover all labels."""
        taught = (tf.sigmoid if self._multi_label else tf.nn.softmax)(tf.stop_gradient(logits))
        return sum(self._losses(taught, early) / len(exits) for early in exits)


def _local_sum(shape: Any) -> Any:
    """Returns a variable of which each replica has its own copy."""
    return tf.Variable(
        tf.zeros(shape),
        trainable=False,
        synchronization=tf.VariableSynchronization.ON_READ,
        aggregation=tf.VariableAggregation.SUM,
    )
