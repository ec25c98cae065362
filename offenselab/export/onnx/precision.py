"""Chooses how much of a model can run in int8, by comparing its answers with float32's."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab.console import log
from offenselab.data.examples import Example
from offenselab.evaluation.scoring import Scored, score
from offenselab.export.onnx.layers import Precision
from offenselab.export.onnx.networks import convert
from offenselab.export.written_posts import written_posts
from offenselab_lite import store
from offenselab_lite.decisions import Policy, rule_of
from offenselab_lite.predictor import Predictor

ENOUGH_POSTS = 1000  # On a few dozen, a model that changes one answer in thirty often shows none.
MOST_F1_LOST = 0.005
MOST_DECISIONS_CHANGED = 0.02  # On any one label. Unlike macro-F1, this takes no labelled posts.
# Macro-F1 alone would let a weak model turn into noise, and says nothing of the probabilities.
MOST_MEAN_SHIFT = 0.03
MOST_OUTCOMES_CHANGED = 0.03  # A policy's thresholds may lie where small shifts matter.

_WORDS = tuple(f"{table}_embeddings/embeddings" for table in ("word", "frozen", "tuned"))
_ATTENTION = ("/query", "/key", "/value", "/attention_output")
_FEED_FORWARD_INPUT, _FEED_FORWARD_OUTPUT = ("/intermediate",), ("/output",)

FLOAT32 = Precision("float32")
_EVERYTHING = (*_WORDS, *_ATTENTION, *_FEED_FORWARD_INPUT, *_FEED_FORWARD_OUTPUT)
INT8 = Precision("int8", _EVERYTHING, by_token=_FEED_FORWARD_OUTPUT)
_FASTEST_FIRST = (
    INT8,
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
    posts: int = 0  # The dev posts, and the unlabelled ones beside them.
    decisions_changed: float | None = None  # The share of posts, for the label that changes most.

    @property
    def is_close(self) -> bool:
        lost = (self.float32_macro_f1 or 0) - (self.macro_f1 or 0)
        return (
            lost <= MOST_F1_LOST
            and (self.decisions_changed or 0) <= MOST_DECISIONS_CHANGED
            and (self.mean_shift or 0) <= MOST_MEAN_SHIFT
            and (self.outcomes_changed or 0) <= MOST_OUTCOMES_CHANGED
        )

    def __str__(self) -> str:
        sentences = [f"{self.precision}."]
        if self.posts:
            sentences.append(
                f"On {self.posts:,} posts, {self.decisions_changed:.1%} of the decisions change, "
                f"and probabilities move by {self.mean_shift:.4f} on average."
            )
        if self.outcomes_changed is not None:
            sentences.append(f"{self.outcomes_changed:.1%} of the policy's outcomes change.")
        if self.dev_posts:
            sentences.append(
                f"On {self.dev_posts:,} dev posts, macro-F1 is {self.macro_f1:.4f} against "
                f"{self.float32_macro_f1:.4f} in float32."
            )
        return " ".join(sentences)


def choose_precision(model_dir: Path, dev: Sequence[Example]) -> tuple[Predictor, Choice]:
    """Returns the whole model, with its blend and rule, in the fastest precision that is close.

    Some posts of `dev` may be unlabelled. Without any post, the model stays in float32.
    """
    exact = _in_precision(model_dir, FLOAT32)
    if dev:
        posts = [*dev, *written_posts(model_dir, ENOUGH_POSTS - len(dev))]
        reference = score(exact, posts, "Scoring in float32")
        for precision in _FASTEST_FIRST:
            candidate = _in_precision(model_dir, precision)
            scored = score(candidate, posts, "Scoring in int8")
            choice = _compared(precision, reference, scored, rule_of(exact).policy)
            if choice.is_close:
                return candidate, choice
            log.info(f"Not close enough: {choice}")
    return exact, Choice(FLOAT32.description)


def _compared(
    precision: Precision, exact: Scored, rounded: Scored, policy: Policy | None
) -> Choice:
    is_labelled = exact.is_known.any(axis=1)
    return Choice(
        precision.description,
        dev_posts=int(is_labelled.sum()),
        float32_macro_f1=exact.macro_f1 if is_labelled.any() else None,
        macro_f1=rounded.macro_f1 if is_labelled.any() else None,
        mean_shift=float(np.abs(rounded.probabilities - exact.probabilities).max(axis=1).mean()),
        outcomes_changed=_outcomes_changed(policy, exact, rounded),
        posts=len(exact.ids),
        decisions_changed=float((rounded.decisions != exact.decisions).mean(axis=0).max()),
    )


def _outcomes_changed(policy: Policy | None, *both: Scored) -> float | None:
    if not policy:
        return None
    before, after = (np.array(policy.outcomes(each.probabilities, each.labels)) for each in both)
    return float(np.mean(before != after))


def _in_precision(model_dir: Path, precision: Precision) -> Predictor:
    return store.load(model_dir, functools.partial(convert, precision=precision))[0]
