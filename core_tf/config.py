"""The shape of a transformer encoder, and of the head on it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from core_tf.architectures import ARCHITECTURES, Architecture
from offenselab_lite.errors import UserError, choose

HEADS = ("pooled", "mean", "projection", "pooled_gelu", "projection_gelu")
PROJECTED_POSITIONS = 128  # The kernel of "projection_gelu" has this many rows.

_ACTIVATIONS_PER_PASS = 1280 * 12 * 768  # This many tokens x layers x hidden size take about 2 GB.
_ACTIVATIONS = {
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_accurate": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}
# These are the keys of BERT's `config.json` for the fields of `EncoderConfig`.
_PUBLISHED_KEYS = {
    "model_type": "model_type",
    "vocab_size": "vocab_size",
    "hidden_size": "hidden_size",
    "embedding_size": "embedding_size",
    "num_layers": "num_hidden_layers",
    "num_heads": "num_attention_heads",
    "intermediate_size": "intermediate_size",
    "max_positions": "max_position_embeddings",
    "type_vocab_size": "type_vocab_size",
    "activation": "hidden_act",
    "dropout": "hidden_dropout_prob",
    "attention_dropout": "attention_probs_dropout_prob",
    "layer_norm_epsilon": "layer_norm_eps",
}


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    """Describes an encoder in full. Keras's own configs lose the GELU and the epsilon."""

    vocab_size: int
    embedding_size: int
    hidden_size: int
    num_layers: int
    num_heads: int
    intermediate_size: int
    max_positions: int
    type_vocab_size: int
    activation: str  # "gelu" (the exact one), "gelu_tanh", "relu" or "silu".
    dropout: float
    attention_dropout: float
    layer_norm_epsilon: float
    shared_block: bool  # ALBERT runs one block `num_layers` times.
    frozen_words: bool = False  # The word table is never trained, and is kept in 4 bits.
    model_type: str = "bert"  # The name of its architecture in `transformers`.
    blocks: Sequence[int] = ()  # In an ALBERT with several blocks, the one that each layer runs.

    def __post_init__(self) -> None:
        object.__setattr__(self, "blocks", tuple(self.blocks))  # JSON gives a list.
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is int and not (isinstance(value, int) and value > 0):
                raise UserError(f"An encoder's {field.name} must be above 0, not {value!r}.")
        if self.hidden_size % self.num_heads:
            raise UserError(
                f"A hidden size of {self.hidden_size} cannot be split over {self.num_heads} heads."
            )

    @classmethod
    def from_published(cls, values: Mapping[str, Any], origin: object) -> "EncoderConfig":
        """Reads the keys of BERT's `config.json`."""
        try:
            hidden = values["hidden_size"]
            usual = {"embedding_size": hidden, "intermediate_size": 4 * hidden}
            values = {**usual, "layer_norm_eps": 1e-12, **values}
            own = {field: values[key] for field, key in _PUBLISHED_KEYS.items()}
            own["activation"] = choose(f"hidden_act in {origin}:", own["activation"], _ACTIVATIONS)
            for field in ("dropout", "attention_dropout", "layer_norm_epsilon"):
                own[field] = float(own[field])
            if own["model_type"] != "albert":
                return cls(**own, shared_block=False)
            blocks = _albert_blocks(values)
            own |= {"num_layers": len(blocks), "blocks": blocks if any(blocks) else ()}
            return cls(**own, shared_block=not any(blocks))
        except KeyError as error:
            raise UserError(f"{origin} lacks the setting {error}.") from error
        except (TypeError, ValueError) as error:
            raise UserError(f"A setting in {origin} is not of its usual type: {error}.") from error

    def published(self) -> dict[str, Any]:
        """Returns the `config.json` from which `transformers` builds it, without `blocks`."""
        values = {key: getattr(self, field) for field, key in _PUBLISHED_KEYS.items()}
        if self.activation == "gelu_tanh":
            values["hidden_act"] = "gelu_new"
        if self.shared_block or self.model_type == "albert":
            groups = 1 if self.shared_block else self.num_layers
            values |= {"model_type": "albert", "num_hidden_groups": groups}
        return {self.architecture.settings.get(key, key): value for key, value in values.items()}

    @property
    def architecture(self) -> Architecture:
        return ARCHITECTURES["albert" if self.shared_block else self.model_type]

    @property
    def pooler_activation(self) -> str:
        return self.architecture.pooler_activation

    @property
    def has_projection(self) -> bool:
        """ALBERT projects its embeddings even if they are as wide as its layers."""
        return self.embedding_size != self.hidden_size or self.model_type == "albert"

    @property
    def tokens_per_pass(self) -> int:
        return _ACTIVATIONS_PER_PASS // (self.num_layers * self.hidden_size)

    def require_length(self, max_seq_length: int) -> None:
        if max_seq_length > self.max_positions:
            raise UserError(
                f"--max_seq_length={max_seq_length} is more than the encoder has positions for. "
                f"Pass {self.max_positions} or less."
            )

    def with_layers(self, num_layers: int | None) -> "EncoderConfig":
        """Returns the same encoder, cut off after `num_layers`."""
        if num_layers is None:
            return self
        if num_layers > self.num_layers:
            raise UserError(
                f"--num_hidden_layers={num_layers} is more than the pretrained encoder has. "
                f"Pass {self.num_layers} or fewer."
            )
        return dataclasses.replace(self, num_layers=num_layers, blocks=self.blocks[:num_layers])

    def block_name(self, layer: int) -> str:
        """Returns the Model Garden's name for the block that computes `layer`."""
        block = self.blocks[layer] if self.blocks else layer
        return "transformer" if self.shared_block else f"transformer/layer_{block}"


def _albert_blocks(values: Mapping[str, Any]) -> list[int]:
    """Each of ALBERT's groups is a row of blocks, and takes an equal share of the passes."""
    passes = values["num_hidden_layers"]
    groups, row = values.get("num_hidden_groups", 1), values.get("inner_group_num", 1)
    if not (row >= 1 and 1 <= groups <= passes):
        raise UserError(f"An ALBERT of {passes} layers cannot have {groups} groups of {row}.")
    # This is how `transformers` rounds.
    return [int(n / (passes / groups)) * row + place for n in range(passes) for place in range(row)]


@dataclasses.dataclass(frozen=True)
class HeadConfig:
    """Describes a classification head.

    The two heads that end in "_gelu" are those of Bulukin's code. Their extra layers have GELU in
    place of tanh. His projection weighs each hidden unit of each position on its own, sums over the
    post, and applies a bias and GELU.
    """

    num_labels: int
    reads: str = "pooled"  # It is one of `HEADS`. A "projection" weighs the tokens by position.
    extra_dense_layers: int = 0
    dropout: float = 0.1
    # A small head after each of these layers learns to give the last layer's answer early.
    exit_layers: Sequence[int] = ()

    def __post_init__(self) -> None:
        if self.num_labels < 1:
            raise UserError(f"A classifier needs at least one label, not {self.num_labels}.")

    @property
    def reads_pooler(self) -> bool:
        return self.reads.startswith("pooled")

    @property
    def has_gelu(self) -> bool:
        return self.reads.endswith("_gelu")
