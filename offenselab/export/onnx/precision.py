"""Chooses how much of a model can run in int8, by trying it on the dev set."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab.console import log
from offenselab.data import Example
from offenselab.evaluation.scoring import Scored, score
from offenselab.export.onnx.layers import Precision
from offenselab.export.onnx.networks import convert
from offenselab_lite import store
from offenselab_lite.decisions import rule_of
from offenselab_lite.policy import Policy
from offenselab_lite.predictor import Predictor

MOST_F1_LOST = 0.005
# Macro-F1 alone would let a weak model turn into noise, and says nothing of the probabilities.
MOST_MEAN_SHIFT = 0.03
MOST_OUTCOMES_CHANGED = 0.03  # A policy's thresholds may lie where small shifts matter.

_WORDS = tuple(f"{table}_embeddings/embeddings" for table in ("word", "frozen", "tuned"))
_ATTENTION = ("/query", "/key", "/value", "/attention_output")
_FEED_FORWARD_INPUT, _FEED_FORWARD_OUTPUT = ("/intermediate",), ("/output",)

FLOAT32 = Precision("float32")
_EVERYTHING = (*_WORDS, *_ATTENTION, *_FEED_FORWARD_INPUT, *_FEED_FORWARD_OUTPUT)
_FASTEST_FIRST = (
    Precision("int8", _EVERYTHING, by_token=_FEED_FORWARD_OUTPUT),
    Precision(
        "int8, with the feed-forward output in float32",
        (*_WORDS, *_ATTENTION, *_FEED_FORWARD_INPUT),
    ),
    Precision("int8, with the feed-forward layers in float32", (*_WORDS, *_ATTENTION)),
)


@dataclasses.dataclass(frozen=True)
class Choice:
    precision: str
    dev_posts: int = 0
    float32_macro_f1: float | None = None
    macro_f1: float | None = None
    mean_shift: float | None = None  # Of the probability that moves most in each post.
    outcomes_changed: float | None = None  # The share of posts, if the model has a policy.

    @property
    def is_close(self) -> bool:
        lost = (self.float32_macro_f1 or 0) - (self.macro_f1 or 0)
        return (
            lost <= MOST_F1_LOST
            and (self.mean_shift or 0) <= MOST_MEAN_SHIFT
            and (self.outcomes_changed or 0) <= MOST_OUTCOMES_CHANGED
        )

    def __str__(self) -> str:
        if self.macro_f1 is None:
            return f"{self.precision}."
        changed = self.outcomes_changed
        policy = "" if changed is None else f" {changed:.1%} of the policy's outcomes change."
        return (
            f"{self.precision}. On {self.dev_posts:,} dev posts, macro-F1 is {self.macro_f1:.4f} "
            f"against {self.float32_macro_f1:.4f} in float32, and probabilities move by "
            f"{self.mean_shift:.4f} on average.{policy}"
        )


def choose_precision(model_dir: Path, dev: Sequence[Example]) -> tuple[Predictor, Choice]:
    """The whole model, with its blend and its rule, in the fastest precision that stays close."""
    exact = _in_precision(model_dir, FLOAT32)
    if dev:
        reference = score(exact, dev, "Scoring dev in float32")
        for precision in _FASTEST_FIRST:
            candidate = _in_precision(model_dir, precision)
            scored = score(candidate, dev, "Scoring dev in int8")
            shift = np.abs(scored.probabilities - reference.probabilities).max(axis=1).mean()
            changed = _outcomes_changed(rule_of(exact).policy, reference, scored)
            figures = reference.macro_f1, scored.macro_f1, float(shift), changed
            if (choice := Choice(precision.description, len(dev), *figures)).is_close:
                return candidate, choice
            log.info(f"Not close enough: {choice}")
    return exact, Choice(FLOAT32.description)


def _outcomes_changed(policy: Policy | None, *both: Scored) -> float | None:
    if not policy:
        return None
    before, after = (np.array(policy.outcomes(each.probabilities, each.labels)) for each in both)
    return float(np.mean(before != after))


def _in_precision(model_dir: Path, precision: Precision) -> Predictor:
    return store.load(model_dir, functools.partial(convert, precision=precision))[0]
