import numpy as np
import pytest

import albert_tf
from core_tf.runtime import import_quietly, keras, tf

SHAPES = {
    "word_embeddings/embeddings": (6, 4),
    "attention/query/kernel": (4, 2, 2),
    "attention/query/bias": (2, 2),
    "output_layer_norm/gamma": (4,),
    "starts_at_zero/kernel": (3, 3),
}
EXEMPT = ("attention/query/bias", "output_layer_norm/gamma")
REPEATED_IDS = [1, 4, 1, 1, 1, 4]


def initial_weights():
    random = np.random.default_rng(0)
    return {
        name: random.normal(size=shape) * ("zero" not in name) for name, shape in SHAPES.items()
    }


def gradients(step):
    """Dense, and as TensorFlow gives them: an embedding's is one row for each id looked up."""
    random = np.random.default_rng(step + 1)
    size = 0.02 if step % 2 else 3.0  # Every other step is clipped.
    dense = {name: random.normal(0, size, shape) for name, shape in SHAPES.items()}
    given = {name: tf.constant(value, tf.float32) for name, value in dense.items()}
    rows, table = dense["word_embeddings/embeddings"], np.zeros((6, 4))
    np.add.at(table, REPEATED_IDS, rows)
    sparse = tf.IndexedSlices(
        tf.constant(rows, tf.float32), tf.constant(REPEATED_IDS), tf.constant([6, 4])
    )
    return dense | {"word_embeddings/embeddings": table}, given | {
        "word_embeddings/embeddings": sparse
    }


def by_the_formula(rates, layerwise, corrected, epsilon):
    w = initial_weights()
    m, v = dict.fromkeys(w, 0.0), dict.fromkeys(w, 0.0)
    for step, rate in enumerate(rates):
        g, _ = gradients(step)
        clip = max(1.0, np.sqrt(sum((value**2).sum() for value in g.values())))
        for name in w:
            m[name] = 0.9 * m[name] + 0.1 * g[name] / clip
            v[name] = 0.999 * v[name] + 0.001 * (g[name] / clip) ** 2
            mean = m[name] / (1 - corrected * 0.9 ** (step + 1))
            square = v[name] / (1 - corrected * 0.999 ** (step + 1))
            update, ratio = mean / (np.sqrt(square) + epsilon), 1.0
            if name not in EXEMPT:
                update = update + 0.01 * w[name]
                if layerwise and w[name].any() and update.any():
                    ratio = np.linalg.norm(w[name]) / np.linalg.norm(update)
            w[name] = w[name] - rate * ratio * update
        yield dict(w)


def stepped(optimizer, steps, sparse=True):
    variables = {n: tf.Variable(w, dtype=tf.float32, name=n) for n, w in initial_weights().items()}
    for step in range(steps):
        given = gradients(step)[1]
        if not sparse:
            given = {name: tf.convert_to_tensor(value) for name, value in given.items()}
        optimizer.apply_gradients([(given[name], variables[name]) for name in variables])
        yield {name: variable.numpy() for name, variable in variables.items()}


def assert_same_steps(ours, theirs):
    for step, (got, expected) in enumerate(zip(ours, theirs, strict=True)):
        for name in SHAPES:
            np.testing.assert_allclose(
                got[name], expected[name], atol=1e-5, err_msg=f"{name}, {step}"
            )


@pytest.mark.parametrize("kind", ["LAMB", "AdamW"])
@pytest.mark.parametrize(("corrected", "epsilon"), [(False, 1e-6), (True, 0.01)])
def test_every_step_follows_the_formula(kind, corrected, epsilon):
    schedule = albert_tf.WarmupLinearDecay(0.1, total_steps=8, warmup_steps=2)
    optimizer = getattr(albert_tf, kind)(
        schedule, 0.01, epsilon=epsilon, bias_correction=corrected, global_clipnorm=1.0
    )
    rates = [0, 0.05, 0.075, 0.0625, 0.05, 0.0375]
    expected = by_the_formula(rates, kind == "LAMB", corrected, epsilon)
    assert_same_steps(stepped(optimizer, 6), expected)


@pytest.mark.parametrize("library", ["model_garden", "addons"])
def test_with_bias_correction_lamb_equals_the_libraries(library):
    settings = {"exclude_from_weight_decay": ["layer_norm", "bias"], "global_clipnorm": 1.0}
    if library == "model_garden":
        lamb = import_quietly("official.modeling.optimization.lamb").LAMB
        theirs = lamb(0.05, weight_decay_rate=0.01, **settings)
    elif tf.__version__.startswith("2.15."):
        lamb = import_quietly("tensorflow_addons").optimizers.LAMB
        theirs = lamb(0.05, weight_decay=0.01, **settings)
    else:
        pytest.skip("TensorFlow Addons ended with TensorFlow 2.15")
    ours = albert_tf.LAMB(0.05, bias_correction=True, global_clipnorm=1.0)
    assert_same_steps(stepped(ours, 6), stepped(theirs, 6, sparse=False))


def test_its_config_round_trips():
    schedule = albert_tf.WarmupLinearDecay(0.1, 8, 2)
    original = albert_tf.LAMB(schedule, 0.2, bias_correction=True, global_clipnorm=0.5)
    with keras.utils.custom_object_scope({"WarmupLinearDecay": albert_tf.WarmupLinearDecay}):
        copy = albert_tf.LAMB.from_config(original.get_config())
    assert_same_steps(stepped(copy, 3), stepped(original, 3))


@pytest.mark.parametrize("jit_compile", [False, True])
def test_it_serves_keras_fit(jit_compile):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.layers.Embedding(5, 1)])
    model.compile(albert_tf.AdamW(0.01, 0.0, global_clipnorm=1.0), "mse", jit_compile=jit_compile)
    losses = model.fit(np.arange(5), np.arange(5) / 5, epochs=40, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 10


@pytest.mark.parametrize(
    ("warmup", "rates"),
    [(4, {0: 0, 3: 0.75, 4: 0.6, 9: 0.1, 10: 0, 11: 0}), (0, {0: 1, 5: 0.5})],
)
def test_the_decay_is_measured_from_step_0(warmup, rates):
    schedule = albert_tf.WarmupLinearDecay(1.0, total_steps=10, warmup_steps=warmup)
    assert {step: float(schedule(step)) for step in rates} == pytest.approx(rates, abs=1e-6)
