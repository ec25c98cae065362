"""Seeds, folds and trials share a process, so each network must give its memory back."""

import dataclasses
import gc
import weakref

import numpy as np
import pytest

from core_tf import network
from core_tf.network import Scorer
from core_tf.runtime import tf
from core_tf.weights import WORD_TABLE
from offenselab.training.batches import Batch
from offenselab.training.cluster import Cluster
from offenselab.training.optimizers import build_optimizer
from offenselab.training.step import Stepper
from tests.networks import ALBERT, classifier, sequences

pytestmark = pytest.mark.trains

TWO_LAYERS = dataclasses.replace(ALBERT, num_layers=2)  # The second has custom gradients.


def table_of_a_used_network():
    """Returns a weak reference to the handle that owns the memory of its word table."""
    used, posts = classifier(TWO_LAYERS), sequences(3)
    optimizer = build_optimizer("adamw", 0.1, list(used.named_trainable.values()))
    cluster = Cluster(tf.distribute.get_strategy())
    stepper = Stepper(used, optimizer, cluster, multi_label=False, seed=0)
    stepper.step(Batch(posts, np.eye(3, dtype="f"), np.ones(3)), 0)
    with tf.GradientTape():  # A caller may score posts under a tape of its own.
        assert Scorer(used)(posts).shape == (3, 3)
    return weakref.ref(used.named_variables[WORD_TABLE].handle)


def test_a_used_network_is_freed_before_the_next_is_built(monkeypatch):
    gc.disable()
    try:
        table = table_of_a_used_network()
        assert table() is not None
        monkeypatch.setattr(network, "_WEIGHTS_WORTH_FREEING", 1)
        classifier(TWO_LAYERS)
        assert table() is None
    finally:
        gc.enable()
