"""Trains an encoder to fill in masked words, as BERT was (Devlin et al. 2019)."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core_tf import weights, word_head
from core_tf.masked_words import MaskedWordModel
from core_tf.network import BATCH_SIGNATURE, Dropout
from core_tf.packing import PackedBatch, divide, pack
from core_tf.runtime import tf, traced
from core_tf.weights import Pretrained
from offenselab.console import duration, log, progress
from offenselab.settings.recipe import TransformerRecipe
from offenselab.settings.request import Resources
from offenselab.training.batches import Batch, Batches
from offenselab.training.cluster import connect
from offenselab.training.loop import Loop
from offenselab.training.neural import schedule
from offenselab.training.optimizers import build_optimizer
from offenselab.training.records import Records
from offenselab.training.shards import Encoding
from offenselab.training.step import BaseStepper
from offenselab_lite.tokenizers import Tokenizer

_MASKED_SHARE = 0.15
_TO_MASK, _TO_OTHER_WORD = 0.8, 0.1  # The rest of the chosen words stay as they are.
_BATCHES_TO_COUNT_WORDS_IN = 200


def masked(posts: Sequence[np.ndarray], tokenizer: Tokenizer, random: np.random.Generator) -> Batch:
    """Hides some words of each post. The weights give every hidden word the same say."""
    sequences = [ids.copy() for ids in posts]
    targets = np.full((len(posts), max(map(len, posts))), -1, np.float32)
    for ids, target in zip(sequences, targets, strict=True):
        words = np.arange(1, len(ids) - 1)  # The tokens that open and close the post stay.
        places = random.permutation(words)[: max(1, round(_MASKED_SHARE * len(words)))]
        target[places] = ids[places]
        fates = random.random(len(places))
        others = random.integers(len(tokenizer), size=len(places))
        ids[places] = np.select(
            [fates < _TO_MASK, fates < _TO_MASK + _TO_OTHER_WORD],
            [tokenizer.mask_id, others],
            ids[places],
        )
    return Batch(sequences, targets, np.full(len(posts), len(posts) / max(1, (targets >= 0).sum())))


class MaskedBatches(Batches):
    def starting_at(self, step: int) -> Iterator[Batch]:
        """Each step has its own masks, which depend on the seed and its number alone."""
        for number, batch in enumerate(super().starting_at(step), step):
            random = np.random.default_rng([self._seed, 0, 0, number, 1])
            yield masked(batch.sequences, self._encoding.tokenizer, random)


class MaskedWordStepper(BaseStepper[MaskedWordModel]):
    def _pass_losses(
        self, batch: PackedBatch, targets: Any, weights: Any, dropout: Dropout
    ) -> tuple[Any, Any]:
        return self.network.loss(batch, targets, weights, dropout, self._dtype), 0.0


class HeldOutLoss:
    """Measures a network's mean loss for each hidden word of one batch, without dropout."""

    def __init__(self, network: MaskedWordModel, batch: Batch, tokens_per_pass: int) -> None:
        self._batch = batch
        self._shares = divide(list(map(len, batch.sequences)), tokens_per_pass)
        targets = tf.constant(batch.targets)
        shares = tf.constant(batch.weights / len(batch.weights), tf.float32)
        self._loss = traced(
            lambda packed: network.loss(packed, targets, shares, Dropout(), tf.float32),
            [BATCH_SIGNATURE],
        )

    def __call__(self) -> float:
        total = 0.0
        with progress("Scoring held-out posts", len(self._batch.sequences), " posts") as bar:
            for share in self._shares:
                total += float(self._loss(pack(self._batch.sequences, share)))
                bar.update(len(share))
        return total


def train(
    start: Pretrained,
    recipe: TransformerRecipe,
    encoding: Encoding,
    records: Records,
    folder: Path,
    seed: int,
    resources: Resources,
) -> tuple[Pretrained, float, float]:
    """Returns the trained encoder, and its held-out loss before and after."""
    cluster = connect()
    log.info(f"Device: {cluster.description}")
    rows = {split: sum(shard.rows for shard in shards) for split, shards in records.items()}

    def read(kind: type[Batches], split: str, size: int, seed: int) -> Batches:
        shards = records[split]
        return kind(
            folder / "records", shards, encoding, batch_size=size, balancing="none", seed=seed
        )

    batches = read(MaskedBatches, "train", recipe.batch_size(rows["train"]), seed)
    if not start.word_head:
        plain = read(Batches, "train", batches.batch_size, seed).starting_at(0)
        sample = itertools.islice(plain, min(_BATCHES_TO_COUNT_WORDS_IN, batches.steps_per_epoch))
        ids = np.concatenate([post[1:-1] for batch in sample for post in batch.sequences])
        start = dataclasses.replace(start, word_head=word_head.new(start.config, ids, seed))
    total_steps = recipe.total_steps(batches.steps_per_epoch)
    rate = schedule(recipe, batches, total_steps, recipe.warmup_steps(total_steps))
    with cluster.strategy.scope():
        network = MaskedWordModel(start)
        variables = list(network.named_trainable.values())
        optimizer = build_optimizer(
            recipe.optimizer, rate, variables, bias_correction=recipe.bias_correction
        )
    stepper = MaskedWordStepper(
        network,
        optimizer,
        cluster,
        seed=seed,
        mixed_precision=recipe.mixed_precision,
        bfloat16=recipe.bfloat16,
        tokens_per_pass=resources.tokens_per_pass,
    )
    # Whatever the seed, the same words are hidden, so that runs can be compared.
    held_out = next(read(MaskedBatches, "dev", rows["dev"], 0).starting_at(0))
    measure = HeldOutLoss(network, held_out, stepper.tokens_per_pass)
    before = measure()
    log.info(f"Held-out loss before training: {before:.3f}.")

    def on_pace(seconds_per_step: float, steps_left: int) -> None:
        log.info(f"Training will take about {duration(seconds_per_step * steps_left)} more.")

    Loop(stepper, batches, total_steps, folder, resources, on_pace=on_pace).run()
    arrays = weights.snapshot(network.named_variables)
    head = {name: arrays.pop(name) for name in start.word_head}
    return dataclasses.replace(start, weights=arrays, word_head=head), before, measure()
