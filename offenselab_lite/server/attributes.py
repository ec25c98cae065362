"""Maps Perspective's attributes to a model's labels."""

from collections.abc import Mapping, Sequence

import numpy as np

from offenselab_lite.decisions import harm
from offenselab_lite.errors import UserError, choose
from offenselab_lite.model import Model
from offenselab_lite.verdicts import Verdict

USUAL_LABELS = {
    "TOXICITY": "toxic",
    "SEVERE_TOXICITY": "severe_toxic",
    "IDENTITY_ATTACK": "identity_hate",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "OBSCENE": "obscene",
    "THREAT": "threat",
    "SEXUALLY_EXPLICIT": "sexual",
    "SPAM": "spam",
    "SELF_HARM": "self_harm",  # Perspective lacks this attribute, but OpenAI's route needs it.
}


class Attributes:
    def __init__(
        self, model: Model, mapped: Mapping[str, Sequence[str]], neutral: Sequence[str]
    ) -> None:
        self.model = model
        known = {label: label for label in (*model.labels, *model.base_labels)}
        self.labels: dict[str, tuple[str, ...]] = {
            name: (label,) for name, label in USUAL_LABELS.items() if label in known
        }
        for name, labels in mapped.items():
            chosen = (choose("label in --attributes", label, known) for label in labels)
            self.labels[plain_name(name)] = tuple(dict.fromkeys(chosen))
        self.neutral = set(map(plain_name, neutral))
        if scored := sorted(self.neutral.intersection(self.labels)):
            raise UserError(f"The model scores {scored[0]}. Take it out of --neutral_attributes.")
        # Where the model and its base share a label's name, the model's own counts. But clients'
        # thresholds are on a matched scale, so that stays unless --attributes names the label.
        named = set(map(plain_name, mapped))
        self._from_base = {
            name: [
                label
                for label in labels
                if label not in model.labels
                or (label in model.matched_base_labels and name not in named)
            ]
            for name, labels in self.labels.items()
        }

    def score(self, name: str, verdict: Verdict) -> float:
        from_base, base_scores = self._from_base[name], verdict.base_scores or {}
        own = [label for label in self.labels[name] if label not in from_base]
        [score] = harm(np.array([list(verdict.scores.values())]), self.model.scheme, own).tolist()
        return max([score, *map(base_scores.__getitem__, from_base)])


def plain_name(requested: str) -> str:
    """Returns an attribute's name without the suffix that chose one of Perspective's versions."""
    return requested.partition("@")[0].removesuffix("_EXPERIMENTAL").removesuffix("_FAST")
