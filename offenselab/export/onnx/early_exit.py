"""Chooses how sure an exit head must be that a post is harmless, for the post to leave there."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
import onnx

from offenselab.models.parts import parts_of
from offenselab_lite.bases import base_of
from offenselab_lite.decisions import rule_of
from offenselab_lite.networks import ExportedNetwork
from offenselab_lite.onnx_engine import EXIT_LIMIT, OnnxEngine
from offenselab_lite.predictor import Predictor, log_odds

# The last exit head lets a long post leave if no harm is this likely. The fastest comes first.
_LIMITS = [0.4, 0.35, 0.3, 0.26, 0.23, 0.2, 0.18, 0.16, 0.14, 0.12, 0.1, 0.08, 0.06, 0.04, 0.03]
_LIMITS += [0.02, 0.01, 0.005, 0.002]  # A short log makes a network too sure of itself.
# If none of so many flags is lost, under 1% of new ones are, with 95% confidence.
_FEWEST_FLAGS = 300
_LOSS_BEYOND_THOSE = 0.006  # With any more flags, the confidence then stays at about 95%.
# A site's posts are mostly ones that the exit heads have learnt, so new ones need a margin.
_MARGIN_FOR_A_LOG = 4


@dataclasses.dataclass(frozen=True)
class EarlyExit:
    limit: float
    flagged_posts: int
    lost: int

    def __str__(self) -> str:
        return (
            f"A post may leave the network early if no harm is likelier than {self.limit:g}. "
            f"That changes the answer for {self.lost:,} of {self.flagged_posts:,} flagged posts."
        )


def let_posts_exit(
    model: Predictor, posts: Iterable[str], others: Iterable[str] = ()
) -> EarlyExit | None:
    """Sets the highest safe limit in the model's graphs, unless the posts are too few to show one.

    `others` add to the evidence, but never make up for a loss among the model's own `posts`.
    """
    networks = (cast(ExportedNetwork, each.predictor) for each in parts_of(model).networks)
    with_heads = (
        each for each in networks if each.saved["network"].get("head", {}).get("exit_layers")
    )
    engines = [cast(OnnxEngine, each.engine) for each in with_heads]
    graphs = {each: onnx.load_from_string(each.graph) for each in engines}
    # Without a harmless label, a graph has the heads but no limit to set.
    graphs = {engine: graph for engine, graph in graphs.items() if len(graph.graph.input) > 1}
    if not graphs:
        return None

    def set_limit(logit: float) -> None:
        for engine, graph in graphs.items():
            [stored] = (each for each in graph.graph.initializer if each.name == EXIT_LIMIT)
            stored.raw_data = np.float32(logit).tobytes()
            engine.replace_graph(graph.SerializeToString())

    own = dict.fromkeys(posts)
    at_risk = {post: flags for post, flags in _flags(model, [*own, *others]).items() if flags}
    flagged, own_flagged = len(at_risk), len(own.keys() & at_risk)
    # Under a higher limit, posts would leave with scores that the rule takes for harm.
    highest = rule_of(model).lowest_level(model.labels)
    limits = [limit for limit in _LIMITS if limit <= highest]
    for limit in limits if flagged >= _FEWEST_FLAGS else ():
        set_limit(float(log_odds(np.array(limit))))
        # A post that keeps its flags under one limit keeps them under a lower one.
        kept = _flags(model, list(at_risk))
        at_risk = {post: flags for post, flags in at_risk.items() if flags - kept[post]}
        if _is_safe(len(at_risk), flagged) and _is_safe(len(own.keys() & at_risk), own_flagged):
            limit /= _MARGIN_FOR_A_LOG if base_of(model) else 1
            set_limit(float(log_odds(np.array(limit))))
            return EarlyExit(limit, flagged, len(at_risk))
    set_limit(-np.inf)
    return None


def _is_safe(lost: int, flagged: int) -> bool:
    return lost <= _LOSS_BEYOND_THOSE * max(flagged - _FEWEST_FLAGS, 0)


def _flags(model: Predictor, posts: Sequence[str]) -> dict[str, set[str]]:
    """Returns each post's harmful labels, and its outcome if a policy does not keep it."""
    rule, labels, probabilities = rule_of(model), model.labels, model.predict_proba(posts)
    flags = [set(labels.marked(row)) for row in rule.decide(probabilities, labels)]
    if rule.policy:
        for given, outcome in zip(flags, rule.policy.outcomes(probabilities, labels), strict=True):
            given.add(outcome)
    pairs = zip(posts, flags, strict=True)
    return {post: given - {labels.harmless, "keep"} for post, given in pairs}
