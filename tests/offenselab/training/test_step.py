import dataclasses

import numpy as np
import pytest

import albert_tf
from core_tf.runtime import tf
from core_tf.weights import snapshot
from offenselab.training.batches import Batch
from offenselab.training.cluster import Cluster
from offenselab.training.optimizers import build_optimizer
from offenselab.training.step import LossScale, Stepper
from offenselab_lite.errors import UserError
from tests.networks import ALBERT, classifier, padded, sequences

pytestmark = pytest.mark.trains

# At collection, since devices are fixed once TensorFlow has run anything.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
HAS_ADDONS = tf.__version__.startswith("2.15.")
NEEDS_ADDONS = pytest.mark.skipif(not HAS_ADDONS, reason="Addons ended with TensorFlow 2.15")
ONE_LAYER = dataclasses.replace(ALBERT, num_layers=1)  # Each takes time to trace.


def batch(size, seed):
    random = np.random.default_rng(seed)
    targets = np.eye(3, dtype="f")[random.integers(3, size=size)]
    return Batch(sequences(size, seed), targets, targets @ [1.0, 4.0, 2.0])


# The last two are uneven, and smaller than the number of replicas.
BATCHES = [batch(size, seed) for seed, size in enumerate([8, 8, 5, 1])]


def make_stepper(optimizer="lamb", devices=1, config=ALBERT, **options):
    mirrored = tf.distribute.MirroredStrategy([f"/cpu:{n}" for n in range(devices)])
    cluster = Cluster(mirrored if devices > 1 else tf.distribute.get_strategy())  # As `connect`.
    with cluster.strategy.scope():
        network = classifier(config)
        rate = albert_tf.WarmupLinearDecay(0.003, total_steps=10, warmup_steps=0)
        built = build_optimizer(optimizer, rate, list(network.named_trainable.values()))
    return Stepper(network, built, cluster, **{"multi_label": False, "seed": 0} | options)


def trained(stepper):
    losses = [stepper.step(each, number).loss for number, each in enumerate(BATCHES)]
    return losses, snapshot(stepper.network.named_variables)


def assert_same_training(ours, theirs):
    assert ours[0] == pytest.approx(theirs[0], abs=1e-4)
    for name, expected in theirs[1].items():
        if not name.endswith("key/bias"):  # Its true gradient is 0, and Adam magnifies rounding.
            np.testing.assert_allclose(ours[1][name], expected, atol=1e-5, err_msg=name)


@pytest.fixture(scope="module")
def plain_training():
    """Padded batches through the Model Garden's forward pass, with no strategy or accumulation."""
    network, losses = classifier(ALBERT), []
    variables, head = list(network.named_variables.values()), network.head_variables
    optimizer = albert_tf.LAMB(albert_tf.WarmupLinearDecay(0.003, 10, 0), global_clipnorm=1.0)
    for posts, targets, weights in BATCHES:
        with tf.GradientTape() as tape:
            pooled = network.encoder(padded(posts))["pooled_output"]
            logits = pooled @ head["head/output/kernel"] + head["head/output/bias"]
            each = tf.nn.softmax_cross_entropy_with_logits(targets, logits)
            loss = tf.reduce_mean(each * weights.astype("f"))
        gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, variables)]
        assert tf.linalg.global_norm(gradients) > 1, "clipping must be active"
        optimizer.apply_gradients(zip(gradients, variables, strict=True))
        losses.append(float(loss))
    return losses, snapshot(network.named_variables)


@pytest.mark.parametrize(
    "options",
    [
        {},
        pytest.param({"tokens_per_pass": 40}, marks=pytest.mark.slow),
        pytest.param({"devices": 2}, marks=pytest.mark.slow),
        {"devices": 2, "tokens_per_pass": 30},
    ],
    ids=str,
)
def test_replicas_and_passes_do_not_change_the_update(plain_training, options):
    assert_same_training(trained(make_stepper(**options)), plain_training)


@pytest.mark.parametrize("optimizer", ["adam", pytest.param("tfa_lamb", marks=NEEDS_ADDONS)])
def test_other_optimizers_are_the_same_on_two_replicas(optimizer):
    assert_same_training(*(trained(make_stepper(optimizer, n, ONE_LAYER)) for n in (2, 1)))


@pytest.mark.skipif(HAS_ADDONS, reason="TensorFlow Addons can be imported here")
def test_addons_lamb_is_refused_with_the_reason():
    with pytest.raises(UserError, match=r"ended with TensorFlow 2\.15.*--optimizer=lamb"):
        make_stepper("tfa_lamb")


def test_mixed_precision_skips_an_overflow_and_then_follows_float32(plain_training):
    stepper = make_stepper(mixed_precision=True)
    before = snapshot(stepper.network.named_variables)
    stepper.loss_scale = LossScale(2.0**40)
    result = stepper.step(BATCHES[0], 0)
    assert result.skipped
    assert result.loss == pytest.approx(plain_training[0][0], rel=0.02)
    assert stepper.loss_scale.factor == 2.0**39
    np.testing.assert_equal(snapshot(stepper.network.named_variables), before)

    stepper.loss_scale = LossScale(16.0)
    stepper.optimizer.iterations.assign(0)
    assert trained(stepper)[0] == pytest.approx(plain_training[0], rel=0.03)
    assert not np.array_equal(
        stepper.network.named_variables["head/output/bias"], before["head/output/bias"]
    )


def test_bfloat16_moves_the_weights_nearly_as_float32_does(plain_training):
    stepper = make_stepper(bfloat16=True)
    before = snapshot(stepper.network.named_variables)
    losses, after = trained(stepper)
    assert 1e-5 < abs(losses[0] / plain_training[0][0] - 1) < 0.02
    for name in (name for name in before if name.endswith("kernel")):
        ours, theirs = ((end[name] - before[name]).ravel() for end in (after, plain_training[1]))
        assert np.corrcoef(ours, theirs)[0, 1] > 0.95, name


def test_the_multi_label_loss_is_the_mean_binary_cross_entropy():
    stepper = make_stepper(config=ONE_LAYER, multi_label=True)
    posts, targets = sequences(2), np.array([[1, 1, 0], [0, 0, 0]], "f")
    head = snapshot(stepper.network.head_variables)
    pooled = stepper.network.encoder(padded(posts))["pooled_output"].numpy()
    p = 1 / (1 + np.exp(-(pooled @ head["head/output/kernel"] + head["head/output/bias"])))
    expected = -np.log(np.where(targets, p, 1 - p)).mean()
    assert stepper.step(Batch(posts, targets, np.ones(2)), 0).loss == pytest.approx(expected, 1e-5)
