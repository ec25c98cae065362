"""Our networks as contenders, and the Model Garden's own forward pass beside them."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import numpy as np

import albert_tf
import offenselab
from benchmarks.turns import Work, matrix_rate, serve
from core_tf import weights
from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.network import Dropout
from core_tf.packing import PackedBatch
from core_tf.runtime import tf
from offenselab.training.batches import Batch
from offenselab.training.checkpoints import Checkpoints, Progress
from offenselab.training.cluster import connect
from offenselab.training.optimizers import build_optimizer
from offenselab.training.step import Stepper

_XLARGE = {"hidden_size": 2048, "num_layers": 24, "num_heads": 32, "intermediate_size": 8192}


class _GardenBlocks(EncoderClassifier):
    """Packed rows through the Model Garden's own block, which ours must beat to earn its place."""

    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        layer, tables = self.encoder.get_layer, self.encoder_variables
        tokens = (
            layer("word_embeddings")(batch.token_ids)
            + tf.gather(tables["position_embedding/embeddings"], batch.positions)
            + tables["type_embeddings/embeddings"][0]
        )
        tokens = layer("embedding_projection")(layer("embeddings/layer_norm")(tokens))
        same_post = batch.slots[:, :, None] == batch.slots[:, None, :]
        for _ in range(self.config.num_layers - 1):
            tokens = layer("transformer")([tokens, same_post])
        firsts, mask = (tf.gather(each, batch.starts, batch_dims=1) for each in (tokens, same_post))
        last = tf.reshape(
            layer("transformer")([firsts, tokens, mask]), [-1, self.config.hidden_size]
        )
        return self._dense(layer("pooler_transform")(last), "output")


def _albert(kind: type[EncoderClassifier] = EncoderClassifier) -> EncoderClassifier:
    pretrained = albert_tf.load_pretrained("albert_base")
    network = kind(pretrained.config, HeadConfig(3))
    weights.assign(network.encoder_variables, pretrained.weights, "the hub")
    return network


def _batch(posts: list[dict]) -> Batch:
    targets = np.eye(3, dtype="float32")[[post["label"] for post in posts]]
    return Batch([np.array(post["ids"]) for post in posts], targets, np.ones(len(posts)))


def trainer(variant: str = "base") -> Work:
    """The step that run_classifier.py takes, packing and optimizer included."""
    cluster, numbers = connect(), itertools.count()
    with cluster.strategy.scope():
        if variant == "xlarge":
            config = dataclasses.replace(albert_tf.load_pretrained("albert_base").config, **_XLARGE)  # type: ignore[arg-type]
            network = EncoderClassifier(config, HeadConfig(3))
        else:
            network = _albert(_GardenBlocks if variant == "garden" else EncoderClassifier)
        optimizer = build_optimizer("adamw", 2e-5, list(network.named_trainable.values()))
    stepper = Stepper(
        network, optimizer, cluster, multi_label=False, seed=0, bfloat16=variant == "bfloat16"
    )

    def train(task: dict) -> None:
        for posts in task["shuffled"]:
            stepper.step(_batch(posts), next(numbers))
        if "checkpoint" in task:
            checkpoints = Checkpoints(Path(task["checkpoint"]), stepper, 1, 0)
            checkpoints.save(Progress(best_weights=weights.snapshot(network.named_variables)))

    return train


def padded_trainer() -> Work:
    """The Model Garden's encoder as it comes, on batches padded to their longest post."""
    network = _albert()
    variables = list(network.named_variables.values())
    optimizer = build_optimizer("adamw", 2e-5, variables)

    @tf.function(input_signature=[tf.TensorSpec([None, None], t) for t in (tf.int32, tf.float32)])
    def step(ids: Any, targets: Any) -> None:
        with tf.GradientTape() as tape:
            outputs = network.encoder([ids, tf.sign(ids), tf.zeros_like(ids)], training=True)
            logits = outputs["pooled_output"] @ network.head_variables["head/output/kernel"]
            logits += network.head_variables["head/output/bias"]
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))

    def train(task: dict) -> None:
        for posts in task["shuffled"]:
            ids = tf.ragged.constant([post["ids"] for post in posts]).to_tensor()
            step(ids, _batch(posts).targets)

    return train


def scorer(folder: str) -> Work:
    """From raw text, as users call it."""
    model = offenselab.load(folder)
    return lambda task: len(
        model.predict([post["text"] for each in task["shuffled"] for post in each])
    )


def multiplier() -> Work:
    left, right = tf.random.normal([1024, 768]), tf.random.normal([768, 3072])
    return lambda _: matrix_rate(lambda: left @ right, 2 * 1024 * 768 * 3072)


if __name__ == "__main__":
    serve({work.__name__: work for work in (trainer, padded_trainer, scorer, multiplier)})
