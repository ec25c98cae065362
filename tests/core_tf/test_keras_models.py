"""The three classifiers as Keras models, used as their docstrings show."""

import numpy as np
import pytest

import bert_tf
from albert_tf import LAMB, AlbertClassifier, WarmupLinearDecay
from bert_tf import BertClassifier
from bert_tf.presets import ANY_ENCODER, MULTILINGUAL_MINILM
from core_tf.config import HeadConfig
from core_tf.runtime import keras, tf
from core_tf.weights import WORD_TABLE, layout, snapshot
from ernie_tf import ErnieClassifier
from offenselab.models.catalog import MODELS
from offenselab_lite.errors import UserError
from tests import networks, tiny

POSTS = networks.sequences(16, longest=12)
IDS, MASK, _ = networks.padded(POSTS)
INPUTS = {"input_ids": IDS, "input_mask": MASK}
LABELS = np.arange(len(POSTS)) % 3
LOSS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


@pytest.mark.parametrize(
    ("kind", "folder"),
    [
        (AlbertClassifier, "tiny_albert"),
        pytest.param(ErnieClassifier, "tiny_bert", marks=pytest.mark.slow),
        pytest.param(BertClassifier, "tiny_roberta", marks=pytest.mark.slow),
    ],
)
def test_a_preset_is_its_encoder_under_a_head_and_fit_learns_with_lamb(request, kind, folder):
    source = request.getfixturevalue(folder)
    network = kind.from_preset(source, num_labels=3, num_layers=1)
    assert isinstance(network, kind) and isinstance(network, keras.Model)
    names = {variable.name.removesuffix(":0") for variable in network.trainable_weights}
    assert names == {*layout(network.config), "head/output/kernel", "head/output/bias"}

    encoder = kind.family_of(source).load_encoder(source, num_layers=1)
    pooled = encoder(networks.padded(POSTS))["pooled_output"]
    expected = pooled @ network.head_variables["head/output/kernel"]
    np.testing.assert_allclose(network(INPUTS), expected, atol=1e-5)

    keras.utils.set_random_seed(0)
    network.compile(LAMB(WarmupLinearDecay(0.05, 60, 5), global_clipnorm=1.0), LOSS)
    # With smaller batches, rounding decides whether so high a rate converges.
    network.fit(INPUTS, LABELS, batch_size=len(LABELS), epochs=60, verbose=0)
    assert (np.argmax(network(INPUTS), axis=1) == LABELS).mean() >= 0.9  # Chance is a third.


def test_padding_on_either_side_changes_nothing_and_only_training_drops_out():
    network = networks.classifier(networks.ERNIE, dropout=0.5)
    expected = network(INPUTS).numpy()
    noisy = np.where(MASK, IDS, 9999).astype("int64")
    on_the_left = {
        "input_ids": np.pad(noisy, [(0, 0), (3, 0)]),
        "input_mask": np.pad(MASK, [(0, 0), (3, 0)]).astype(bool),
    }
    np.testing.assert_allclose(network(on_the_left), expected, atol=1e-5)
    first, second = (network(INPUTS, training=True).numpy() for _ in range(2))
    assert not np.allclose(first, second)

    too_long = np.ones((1, network.config.max_positions + 1), int)
    with pytest.raises(tf.errors.InvalidArgumentError, match="96 tokens at most"):
        network({"input_ids": too_long, "input_mask": too_long})


def test_fit_leaves_a_frozen_word_table_alone_and_keras_can_save_the_result(tmp_path):
    pretrained = MULTILINGUAL_MINILM.load_pretrained(tiny.write_multilingual(tmp_path))
    network = BertClassifier.from_pretrained(pretrained.with_layers(1), HeadConfig(3, "mean"))
    before = snapshot(network.named_variables)
    network.compile(LAMB(0.01), LOSS)
    network.fit(INPUTS, LABELS, verbose=0)
    after = snapshot(network.named_variables)
    assert np.array_equal(before[WORD_TABLE], after[WORD_TABLE])
    assert not np.array_equal(before["head/output/kernel"], after["head/output/kernel"])

    network.save(tmp_path / "network.keras")
    again = keras.models.load_model(tmp_path / "network.keras")
    assert isinstance(again, BertClassifier)
    np.testing.assert_array_equal(again(INPUTS), network(INPUTS))


def test_a_preset_finds_its_family_by_name_or_hub_id_and_training_uses_the_same_class():
    for family in bert_tf.FAMILIES:
        for name, preset in family.presets.items():
            assert BertClassifier.family_of(name) is family
            by_hub_id = BertClassifier.family_of(f"{preset.hub_id}@v1")
            assert by_hub_id is (ANY_ENCODER if preset.is_altered else family)
            assert MODELS[name].parts.network_class is BertClassifier
    assert MODELS["albert_base"].parts.network_class is AlbertClassifier
    assert MODELS["ernie_base"].parts.network_class is ErnieClassifier


def test_impossible_sizes_are_refused(tiny_albert):
    with pytest.raises(UserError, match="at least one label"):
        AlbertClassifier.from_preset(tiny_albert, num_labels=0)
    with pytest.raises(UserError, match="more than the pretrained encoder has"):
        AlbertClassifier.from_preset(tiny_albert, num_layers=99)
