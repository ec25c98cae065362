"""The Model Garden's encoders, which own the weights and are the reference for the packed pass."""

from typing import Any

from core_tf.config import EncoderConfig
from core_tf.runtime import import_quietly, keras, tf
from core_tf.weights import Pretrained, assign


def _gelu_tanh(x: Any) -> Any:
    return tf.nn.gelu(x, approximate=True)


# Keras's "gelu" is the exact one.
_ACTIVATIONS = {"gelu": "gelu", "gelu_tanh": _gelu_tanh, "relu": "relu", "silu": "swish"}


# The layers need no AutoGraph, and rewriting their source slows the first build of a process.
@tf.autograph.experimental.do_not_convert
def build_encoder(config: EncoderConfig, *, blank: bool = False) -> Any:
    """Builds an `AlbertEncoder` or `BertEncoder` with random weights and dict outputs.

    A `blank` one has zeros, for weights that are to be assigned: drawing them takes seconds.
    """
    networks = import_quietly("official.nlp.modeling.networks")
    build = networks.AlbertEncoder if config.shared_block else networks.BertEncoder
    encoder = build(
        vocab_size=config.vocab_size,
        embedding_width=config.embedding_size,
        hidden_size=config.hidden_size,
        num_layers=max(config.blocks) + 1 if config.blocks else config.num_layers,
        num_attention_heads=config.num_heads,
        max_sequence_length=config.max_positions,
        type_vocab_size=config.type_vocab_size,
        intermediate_size=config.intermediate_size,
        activation=_ACTIVATIONS[config.activation],
        dropout_rate=config.dropout,
        attention_dropout_rate=config.attention_dropout,
        dict_outputs=True,
        **({"initializer": "zeros"} if blank else {}),
    )
    # The constructors fix the epsilon at 1e-12, and ERNIE's is 1e-5.
    for layer in encoder.submodules:
        if isinstance(layer, keras.layers.LayerNormalization):
            layer.epsilon = config.layer_norm_epsilon
    pooler = encoder.get_layer("pooler_transform")
    pooler.activation = keras.activations.get(config.pooler_activation)
    lacks_projection = config.has_projection and config.embedding_size == config.hidden_size
    if config.blocks or lacks_projection:
        return _rewired(encoder, config, add_projection=lacks_projection)
    return encoder


def _rewired(encoder: Any, config: EncoderConfig, *, add_projection: bool) -> Any:
    """Joins an encoder's layers into one of the ALBERTs that the Model Garden cannot build."""
    tokens, mask = encoder.get_layer(config.block_name(0)).get_input_at(0)
    if add_projection:
        tokens = keras.layers.Dense(config.hidden_size, name="embedding_projection")(tokens)
    for layer in range(config.num_layers):
        tokens = encoder.get_layer(config.block_name(layer))([tokens, mask])
    pooled = encoder.get_layer("pooler_transform")(tokens[:, 0])
    return keras.Model(encoder.input, {"sequence_output": tokens, "pooled_output": pooled})


def load_encoder(pretrained: Pretrained) -> Any:
    # A blank encoder's Keras config would name zeros as its initializer.
    encoder = build_encoder(pretrained.config)
    assign(named_variables(encoder), pretrained.weights, "the pretrained weights")
    return encoder


def named_variables(encoder: Any) -> dict[str, Any]:
    """Returns the encoder's variables under the names of `core_tf.weights.layout`."""
    return {variable.name.removesuffix(":0"): variable for variable in encoder.weights}
