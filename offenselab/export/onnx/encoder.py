"""A transformer encoder and its head, for one post: so there is no padding, and no mask."""

import copy
import functools
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto

from core_tf.config import EncoderConfig, HeadConfig
from core_tf.weights import WORD_TABLE
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers
from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import EXIT_ALLOWANCE, EXIT_LIMIT, INPUT
from offenselab_lite.predictor import Description, log_odds

_ZERO, _ONE = np.array([0]), np.array([1])
_TOKENS_FOR_THE_WHOLE_LIMIT = np.array(128, np.float32)


class BaseNetwork(NamedTuple):
    """The network that another was tuned from, for the graph that holds both."""

    layers: Layers
    described: Description
    labels: LabelScheme
    exit_limit: float | None


def encoder_logits(
    graph: Graph,
    layers: Layers,
    described: Description,
    labels: LabelScheme | None = None,
    base: BaseNetwork | None = None,
) -> str:
    """With `labels` that tell what is harmless, a post can leave at an exit head.

    The logits of a `base` follow the network's own, and the layers that both have run once.
    """
    own = _Answer(graph, layers, described, labels)
    encoder = _Encoder(graph, layers, own.config)
    answers, exits = [own], own.head.exit_layers if own.harms is not None else ()
    if base:
        answers.append(beside := _Answer(graph, base.layers, base.described, base.labels))
        shared = encoder.shared_with(beside.config, base.layers)
        allowed = beside.head.exit_layers if base.exit_limit else ()
        exits = [layer for layer in exits if layer in allowed and layer <= shared]

    def up_to_exit(layer: int) -> list[str]:
        tokens = encoder.run(layer)
        return [tokens, *(each.at_exit(tokens, layer) for each in answers)]

    leeway = _leeway(graph) if exits else ""
    # A post that has left keeps its logits, and so skips each later stage too. Were the stages
    # nested, the runtime would not pack the inner weights in advance. A post would then take a
    # millisecond longer, and the last digits of its scores would depend on the number of threads.
    for layer in exits:
        so_far = [encoder.tokens, *(each.logits for each in answers)]
        stage = functools.partial(up_to_exit, layer)
        encoder.tokens, *logits = (
            graph.either(own.has_left, so_far, stage) if own.has_left else stage()
        )
        limit = graph.constant(EXIT_LIMIT, np.array(-np.inf, np.float32))  # Until one is chosen.
        own.settle(logits[0], layer, graph.op("Add", limit, leeway))
        if base:  # It has its own limit, unless exits are off, and the post waits for both.
            usual = np.array(log_odds(np.array(base.exit_limit)), np.float32)
            its_limit = graph.op("Where", graph.op("IsInf", limit), limit, usual)
            beside.settle(logits[1], layer, graph.op("Add", its_limit, leeway))
            own.has_left = graph.op("And", own.has_left, beside.has_left)
    if not base:
        return own.finish(encoder)
    branch = encoder.branch(base.layers, beside.config, exits[-1] if exits else shared)
    both = own.finish(encoder), beside.finish(branch)
    return graph.op("Concat", *(graph.op("Flatten", each, axis=0) for each in both), axis=1)


def _leeway(graph: Graph) -> str:
    """Returns what is added to the exit limit for this post, in log-odds.

    A short post saves little by leaving, and risks as much as a long one. So at a tenth of the
    full length, it needs a tenth of the odds.
    """
    op, full = graph.op, _TOKENS_FOR_THE_WHOLE_LIMIT
    tokens = op("Cast", op("Size", INPUT), to=TensorProto.FLOAT)
    allowance = graph.constant(EXIT_ALLOWANCE, np.array(1, np.float32))
    return op("Log", op("Mul", op("Div", op("Min", tokens, full), full), allowance))


class _Answer:
    """One network's logits: those of the exit at which a post leaves, or else of its last head."""

    def __init__(
        self, graph: Graph, layers: Layers, described: Description, labels: LabelScheme | None
    ) -> None:
        self._graph, self._layers = graph, layers
        self.config = EncoderConfig(**described["encoder"])
        self.head = HeadConfig(**described["head"])
        self.harms: Any = _harm_of_each_label(labels) if labels else None
        self.logits = self.has_left = ""  # Until the first exit.
        layers.keep("head/exit_")  # Training may start from the graph, even if no post can leave.

    def at_exit(self, tokens: str, layer: int) -> str:
        op, dense = self._graph.op, self._layers.dense
        hidden = op("Relu", dense(tokens, f"head/exit_{layer}/hidden"))
        logits = op("ReduceLogSumExp", dense(hidden, f"head/exit_{layer}/output"), axes=[1])
        return op("Where", self.has_left, self.logits, logits) if self.has_left else logits

    def settle(self, logits: str, layer: int, limit: str) -> None:
        """An early head errs more often, so at a quarter of the depth it needs half the odds."""
        op = self._graph.op
        caution = np.array(np.log(self.head.exit_layers[-1] / layer) / 2, np.float32)
        worst = op("ReduceMax", op("MatMul", logits, self.harms), keepdims=0)
        self.logits, self.has_left = logits, op("Less", op("Add", worst, caution), limit)

    def finish(self, encoder: "_Encoder") -> str:
        def last() -> list[str]:
            return [_last_head(self._graph, self._layers, encoder, self.head)]

        [logits] = (
            self._graph.either(self.has_left, [self.logits], last) if self.has_left else last()
        )
        return logits


def _harm_of_each_label(labels: LabelScheme) -> np.ndarray | None:
    """Returns the matrix that turns logits into each harmful label's log-odds."""
    each = np.eye(len(labels.names), dtype=np.float32)
    if labels.multi_label or not labels.harmless:
        return each if labels.multi_label else None
    harmless = labels.names.index(labels.harmless)
    return np.delete(each - each[:, [harmless]], harmless, axis=1)


def _last_head(graph: Graph, layers: Layers, encoder: "_Encoder", head: HeadConfig) -> str:
    if head.reads_pooler:
        features = encoder.pooled()
    elif head.reads == "projection_gelu":
        tokens = graph.op(
            "Mul", encoder.all_tokens(), encoder.by_position("head/projection/kernel")
        )
        summed = graph.op("ReduceSum", tokens, _ONE)
        features = graph.fused("FastGelu", summed, layers.array("head/projection/bias"))
    else:
        tokens = encoder.all_tokens()
        if head.reads == "projection":
            weights = encoder.by_position("head/projection/kernel")
            tokens = graph.op("Mul", tokens, graph.op("Unsqueeze", weights, _ONE))
        features = graph.op("ReduceMean", tokens, axes=[1])
    for layer in range(head.extra_dense_layers):
        hidden = layers.dense(features, f"head/dense_{layer}")
        features = graph.fused("FastGelu", hidden) if head.has_gelu else graph.op("Tanh", hidden)
    return layers.dense(features, "head/output")


class _Encoder:
    """Tokens are `[1, tokens, hidden]` throughout, as the fused operators want them."""

    def __init__(self, graph: Graph, layers: Layers, config: EncoderConfig) -> None:
        self._graph, self._layers, self._config = graph, layers, config
        self.tokens, self._layers_run = self._embed(), 0

    def shared_with(self, config: EncoderConfig, base: Layers) -> int:
        """Returns how many layers give a base the same tokens. The last one never counts."""
        if config.num_heads != self._config.num_heads or any("embed" in n for n in base.renamed):
            return 0
        last = min(config.num_layers, self._config.num_layers) - 1
        for layer in range(last):
            if any(name.startswith(f"{config.block_name(layer)}/") for name in base.renamed):
                return layer
        return last

    def branch(self, base: Layers, config: EncoderConfig, shared: int) -> "_Encoder":
        """Returns a base's encoder, which goes on from this one's first `shared` layers."""
        if not shared:
            return _Encoder(self._graph, base, config)
        self.run(shared)
        branch = copy.copy(self)
        branch._layers, branch._config = base, config
        return branch

    def all_tokens(self) -> str:
        return self.run(self._config.num_layers)

    def pooled(self) -> str:
        """The last layer is computed for `[CLS]` alone."""
        last = self._config.num_layers - 1
        tokens = self.run(last)
        first = self._block(last, self._graph.op("Slice", tokens, _ZERO, _ONE, _ONE), tokens)
        pooled = self._layers.dense(first, "pooler_transform")
        return self._activate(pooled, self._config.pooler_activation)

    def by_position(self, table: str) -> str:
        length = self._graph.op("Shape", INPUT)
        return self._graph.op("Slice", self._layers.array(table), _ZERO, length)

    def run(self, num_layers: int) -> str:
        """Returns the tokens after so many layers, going on from where the last call ended."""
        tokens, layers = self.tokens, range(self._layers_run, num_layers)
        if self._config.shared_block and len(layers) > 1:
            tokens = self._graph.repeat(len(layers), lambda t: self._block(0, t, t), tokens)
        else:
            for layer in layers:
                tokens = self._block(layer, tokens, tokens)
        self.tokens, self._layers_run = tokens, num_layers
        return tokens

    def _embed(self) -> str:
        graph, layers = self._graph, self._layers
        look_up = layers.look_up_frozen if self._config.frozen_words else layers.look_up
        words = look_up(WORD_TABLE, INPUT)
        positions = self.by_position("position_embedding/embeddings")
        segment = graph.op("Gather", layers.array("type_embeddings/embeddings"), np.array(0))
        added = graph.op("Add", positions, segment)
        rows = (graph.op("Unsqueeze", each, _ZERO) for each in (words, added))
        tokens = self._add_and_norm(*rows, name="embeddings/layer_norm")
        if self._config.has_projection:
            tokens = layers.dense(tokens, "embedding_projection")
        return tokens

    def _block(self, layer: int, queries: str, tokens: str) -> str:
        block, dense = self._config.block_name(layer), self._layers.dense
        context = self._graph.fused(
            "MultiHeadAttention",
            dense(queries, f"{block}/self_attention/query"),
            dense(tokens, f"{block}/self_attention/key"),
            dense(tokens, f"{block}/self_attention/value"),
            num_heads=self._config.num_heads,
        )
        attended = dense(context, f"{block}/self_attention/attention_output")
        hidden = self._add_and_norm(attended, queries, name=f"{block}/self_attention_layer_norm")
        inner = self._activate(dense(hidden, f"{block}/intermediate"), self._config.activation)
        output = dense(inner, f"{block}/output")
        return self._add_and_norm(output, hidden, name=f"{block}/output_layer_norm")

    def _activate(self, inputs: str, activation: str) -> str:
        graph = self._graph
        if activation == "silu":
            return graph.op("Mul", inputs, graph.op("Sigmoid", inputs))
        if activation in ("relu", "tanh"):
            return graph.op(activation.title(), inputs)
        return graph.fused("Gelu" if activation == "gelu" else "FastGelu", inputs)

    def _add_and_norm(self, *terms: str, name: str) -> str:
        """Centres and then scales, since ONNX Runtime's whole layer norms take 6 times as long."""
        op, epsilon = self._graph.op, self._config.layer_norm_epsilon
        gamma, beta = (self._layers.array(f"{name}/{part}") for part in ("gamma", "beta"))
        summed = op("Add", *terms)
        centred = op("Sub", summed, op("ReduceMean", summed, axes=[-1]))
        return op("Add", op("SimplifiedLayerNormalization", centred, gamma, epsilon=epsilon), beta)
