"""Training batches, read from the records through tf.data.

Their order depends on the seed and the epoch alone, so a step's number is all that a checkpoint
has to remember. Memory is flat: each epoch deals the shards into pools at random, and reads and
shuffles one pool at a time.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core_tf.runtime import tf
from offenselab.training import balance
from offenselab.training.shards import ROWS_PER_SHARD, WHOLE_SHARE, Encoding, Shard
from offenselab_lite.errors import UserError

SHARDS_PER_POOL = 64

EncodedPost = tuple[np.ndarray, np.ndarray]  # It holds the unpadded token ids and the target.


class Batch(NamedTuple):
    sequences: Sequence[np.ndarray]
    targets: np.ndarray  # The shape is [examples, labels], and an unknown label is negative.
    weights: np.ndarray  # Each example has one weight.


class Batches:
    def __init__(
        self,
        folder: Path,
        shards: Sequence[Shard],
        encoding: Encoding,
        *,
        batch_size: int,
        balancing: str,
        seed: int,
    ) -> None:
        self._folder = folder
        self._shards = [shard for shard in shards if shard.rows]
        self._encoding = encoding
        self.batch_size = batch_size
        self._seed = seed
        counts = np.sum([shard.label_counts for shard in shards], axis=0).tolist()
        self._repeats = balance.repeats(counts, balancing)
        self._class_weights = balance.loss_weights(counts, balancing)
        self.rows_per_epoch = sum(map(self._rows_drawn, self._shards))
        self.steps_per_epoch = math.ceil(self.rows_per_epoch / batch_size)

    def starting_at(self, step: int) -> Iterator[Batch]:
        """Yields batches from `step` on, without end. An epoch's last batch may be short."""
        first_epoch, skipped_steps = divmod(step, self.steps_per_epoch)
        for epoch in itertools.count(first_epoch):
            skip = skipped_steps * self.batch_size if epoch == first_epoch else 0
            rows = self._rows(epoch, skip)
            while drawn := list(itertools.islice(rows, self.batch_size)):
                yield self._batch(drawn)

    def token_ids(self) -> np.ndarray:
        """Returns the distinct token ids in the records."""
        return functools.reduce(
            np.union1d, (self._read([s])[0] for s in self._shards), np.zeros(0, np.int32)
        )

    def _batch(self, rows: list[EncodedPost]) -> Batch:
        targets = np.stack([target for _, target in rows])
        multi_label = self._encoding.labels.multi_label
        weights = np.ones(len(rows)) if multi_label else targets @ self._class_weights
        return Batch([ids for ids, _ in rows], targets, weights)

    def _rows(self, epoch: int, skip: int) -> Iterator[EncodedPost]:
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._shards))
        pools = np.array_split(order, math.ceil(len(order) / SHARDS_PER_POOL))
        for number, members in enumerate(pools, start=1):
            pool = [self._shards[index] for index in members]
            size = sum(map(self._rows_drawn, pool))
            if skip < size:
                random = np.random.default_rng([self._seed, epoch, number])
                yield from self._shuffled(pool, random, skip)
            skip = max(0, skip - size)

    def _shuffled(
        self, pool: list[Shard], random: np.random.Generator, skip: int
    ) -> Iterator[EncodedPost]:
        ids, lengths, targets = self._only_shard if len(self._shards) == 1 else self._read(pool)
        drawn, first = [], 0
        for shard in pool:
            drawn.append(first + self._draw(shard, targets[first : first + shard.rows], random))
            first += shard.rows
        ends = np.cumsum(lengths)
        for row in random.permutation(np.concatenate(drawn))[skip:]:
            # Rows are copied, so that a batch which straddles two pools does not keep both in
            # memory.
            yield ids[ends[row] - lengths[row] : ends[row]].copy(), targets[row].copy()

    def _draw(self, shard: Shard, targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if self._encoding.labels.multi_label:
            return np.arange(shard.rows)
        wanted = balance.quotas(shard.label_counts, self._repeats)
        return balance.resample(targets.argmax(axis=1), wanted, random)

    def _rows_drawn(self, shard: Shard) -> int:
        if self._encoding.labels.multi_label:
            return shard.rows
        return int(balance.quotas(shard.label_counts, self._repeats).sum())

    @functools.cached_property
    def _only_shard(self) -> tuple[np.ndarray, ...]:
        """Keeps a single shard in memory, since opening it again would cost more than an epoch."""
        return self._read(self._shards)

    def _read(self, pool: list[Shard]) -> tuple[np.ndarray, ...]:
        """Returns all the pool's ids end to end, each row's length, and the targets."""
        labels = self._encoding.labels
        sequence = tf.io.FixedLenFeature([self._encoding.max_seq_length], tf.int64)
        label = tf.io.FixedLenFeature([len(labels.names)] if labels.multi_label else [], tf.int64)
        features = {"input_ids": sequence, "input_mask": sequence, "label_ids": label}
        if self._encoding.soft_labels:
            features["label_shares"] = tf.io.FixedLenFeature([len(labels.names)], tf.int64)

        def unpad(serialized: tf.Tensor) -> tuple[tf.Tensor, ...]:
            rows = tf.io.parse_example(serialized, features)
            ids = tf.cast(tf.boolean_mask(rows["input_ids"], rows["input_mask"] > 0), tf.int32)
            targets = rows["label_ids"]
            if "label_shares" in rows:
                targets = rows["label_shares"] / WHOLE_SHARE
            elif not labels.multi_label:
                targets = tf.one_hot(targets, len(labels.names))
            return ids, tf.reduce_sum(rows["input_mask"], axis=1), tf.cast(targets, tf.float32)

        records = tf.data.TFRecordDataset([str(self._folder / shard.name) for shard in pool])
        try:
            parsed = map(unpad, records.batch(ROWS_PER_SHARD))
            return tuple(map(np.concatenate, zip(*parsed, strict=True)))
        except (tf.errors.NotFoundError, tf.errors.DataLossError) as error:
            raise UserError(
                f"The records in {self._folder} were changed during training. "
                "Run the same command again: it rebuilds them and goes on."
            ) from error
