"""Our encoders against the outputs that Paddle and transformers computed."""

import dataclasses

import numpy as np
import pytest
from safetensors.numpy import load_file

import ernie_tf
from bert_tf.presets import BERT
from core_tf import garden
from core_tf.hub import find_file
from core_tf.network import Dropout
from core_tf.packed_encoder import PackedEncoder
from core_tf.packing import EMPTY, pack
from offenselab_lite.errors import UserError

SOURCES = [
    ("release.tar.gz", "baidu"),
    ("paddlenlp", "paddlenlp"),
    ("transformers", "transformers"),
]


def padded_pass(encoder, ids, segments):
    ids, segments = np.int32(ids), np.int32(segments)
    outputs = encoder(
        {"input_word_ids": ids, "input_mask": np.int32(ids != 0), "input_type_ids": segments}
    )
    return outputs["sequence_output"].numpy(), outputs["pooled_output"].numpy()


def packed_pass(config, encoder, ids):
    batch = pack([np.trim_zeros(row) for row in ids])
    variables = garden.named_variables(encoder)
    pooled = PackedEncoder(config, variables, batch, Dropout(), "float32").pooled_output().numpy()
    examples = batch.examples.ravel()
    return pooled[examples != EMPTY][np.argsort(examples[examples != EMPTY])]


def gaps(config, encoder, inputs, expected):
    """The largest differences in the sequence output, the pooled output and the packed pass."""
    sequence, pooled = padded_pass(encoder, inputs["ids"], inputs["segments"])
    return [
        np.abs(sequence - expected["sequence"])[np.array(inputs["ids"]) != 0].max(),
        np.abs(pooled - expected["pooled"]).max(),
        np.abs(packed_pass(config, encoder, inputs["ids"]) - expected["pooled_one_segment"]).max(),
    ]


@pytest.mark.parametrize(("source", "maker"), SOURCES)
def test_outputs_agree_with_the_library_that_saved_the_weights(fixtures, inputs, source, maker):
    config = ernie_tf.load_pretrained(fixtures / source).config
    encoder = ernie_tf.load_encoder(fixtures / source)
    found = gaps(config, encoder, inputs, load_file(fixtures / f"{maker}_outputs.safetensors"))
    assert max(found) < 1e-5


@pytest.mark.parametrize(
    ("source", "maker", "mistake"),
    [
        *((*pair, {"layer_norm_epsilon": 1e-12}) for pair in SOURCES),
        (*SOURCES[0], {"activation": "gelu_tanh"}),
    ],
)
def test_the_model_gardens_defaults_would_not_agree(fixtures, inputs, source, maker, mistake):
    pretrained = ernie_tf.load_pretrained(fixtures / source)
    config = dataclasses.replace(pretrained.config, **mistake)
    encoder = garden.load_encoder(dataclasses.replace(pretrained, config=config))
    found = gaps(config, encoder, inputs, load_file(fixtures / f"{maker}_outputs.safetensors"))
    assert min(found) > 5e-5


def test_an_encoder_can_be_cut_short(fixtures):
    encoder = ernie_tf.load_encoder(fixtures / "baidu", num_layers=1)
    assert len(encoder.transformer_layers) == 1
    with pytest.raises(UserError, match="2 or fewer"):
        ernie_tf.load_encoder(fixtures / "baidu", num_layers=3)


@pytest.mark.real
def test_bert_base_agrees_with_transformers(fixtures, inputs, token_ids):
    try:
        find_file(BERT.presets["bert_base"].hub_id, "model.safetensors")
    except UserError as error:
        pytest.skip(f"BERT's weights cannot be had: {error}")
    pretrained = ernie_tf.load_pretrained("bert_base")
    tokenizer = pretrained.tokenizer
    assert tokenizer.encode(inputs["texts"]) == token_ids["bert_base"]

    rows = [[tokenizer.cls_id, *row, tokenizer.sep_id] for row in token_ids["bert_base"]]
    ids = np.array([row + [0] * (max(map(len, rows)) - len(row)) for row in rows])
    encoder = garden.load_encoder(pretrained)
    sequence, pooled = padded_pass(encoder, ids, np.zeros_like(ids))
    last_words = sequence[range(len(rows)), [len(row) - 2 for row in rows]]
    packed = packed_pass(pretrained.config, encoder, ids)

    expected = load_file(fixtures / "bert_base_outputs.safetensors")  # Every 16th feature.
    found = [
        np.abs(values[:, ::16] - expected[name]).max()
        for name, values in [("last_word", last_words), ("pooled", pooled), ("pooled", packed)]
    ]
    assert max(found) < 1e-4
