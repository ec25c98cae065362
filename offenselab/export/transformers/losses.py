"""What a folder of `transformers` cannot hold of a model, and what that costs."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offenselab.data.examples import Example
from offenselab.evaluation.scoring import Scored, score
from offenselab.models.parts import PlacedNetwork, parts_of
from offenselab_lite.bases import WithBase
from offenselab_lite.decisions import rule_of
from offenselab_lite.matched import Matched
from offenselab_lite.pairs import Blended, Cascade
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Averaged, Calibrated, Cleaned, Grouped, Predictor
from offenselab_lite.tokenizers import Tokenizer


class Cost(NamedTuple):
    what: str
    macro_f1: float | None  # It is None if the posts have no labels.
    changed: float  # The share of posts that get other labels than the whole model gives.


def left_out(whole: Predictor, network: PlacedNetwork) -> Iterator[str]:
    """Yields each part of the model that the folder lacks, as a noun phrase."""
    if (profile := network.profile) != "none":
        yield f"the cleaning of posts (the profile “{profile}”)"
    parts = parts_of(whole)
    kinds = set(map(type, parts.every))
    if network.predictor.labels != whole.labels:
        yield f"the joining of its classes into {', '.join(whole.labels.names)}"
    if network.predictor.long_posts != "truncate" or ByPassages in kinds:
        limit = network.predictor.max_seq_length
        yield f"the reading of a long post in parts (it is cut at {limit} tokens)"
    if any(isinstance(part, ByPassages) and part.english for part in parts.every):
        yield "the second network that reads English posts"
    if Blended in kinds:
        yield "the linear model that is blended with the encoder, and the calibration of the blend"
    if Averaged in kinds:
        yield "the ensemble's calibration, and its members other than the encoder"
    if Cascade in kinds:
        yield "the fast linear model of the cascade"
    if WithBase in kinds:
        yield "the labels of the model that it was tuned from"
    if Matched in kinds:
        yield "the scale of the old service, which the scores were matched to"
    rule = rule_of(whole)
    if any(rule.offsets) or rule.thresholds:
        yield "the offsets and thresholds of the decision rule"
    if rule.policy:
        yield "the policy"


def costs(
    whole: Predictor, network: PlacedNetwork, tokenizer: Tokenizer, posts: Sequence[Example]
) -> list[Cost]:
    """Scores the posts as `transformers` would, with the tokenizer that was written for it."""
    cut = dataclasses.replace(network.predictor, tokenizer=tokenizer, long_posts="truncate")
    exported: Predictor = Calibrated(cut, tuple(network.scale), tuple(network.biases))
    if cut.labels != whole.labels:  # Its classes are joined, so that the two can be compared.
        grouped = next(part for part in parts_of(whole).every if isinstance(part, Grouped))
        exported = Grouped(exported, grouped.grouping)
    models = {"The whole model": whole, "This export, on raw posts": exported}
    if network.profile != "none":
        models["This export, on cleaned posts"] = Cleaned(exported, network.profile)
    scored = {what: score(model, posts, what) for what, model in models.items()}
    return [_cost(what, each, scored["The whole model"]) for what, each in scored.items()]


def _cost(what: str, scored: Scored, whole: Scored) -> Cost:
    changed = float(np.mean((scored.decisions != whole.decisions).any(axis=1)))
    return Cost(what, scored.macro_f1 if scored.is_known.any() else None, changed)
