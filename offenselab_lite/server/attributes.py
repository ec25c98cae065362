"""Which of a model's labels stand behind each of Perspective's attributes."""

from collections.abc import Mapping, Sequence

import numpy as np

from offenselab_lite.decisions import harm
from offenselab_lite.errors import UserError, choose
from offenselab_lite.model import Model, Verdict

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
    "SELF_HARM": "self_harm",  # Perspective has none. It stands behind OpenAI's category.
}


class Attributes:
    def __init__(
        self, model: Model, mapped: Mapping[str, Sequence[str]], neutral: Sequence[str]
    ) -> None:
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
        self._scheme = model.scheme

    def score(self, name: str, verdict: Verdict) -> float:
        """Where a model and its base have a label of the same name, the model's own counts."""
        row, labels = np.array([list(verdict.scores.values())]), self.labels[name]
        own = harm(row, self._scheme, [label for label in labels if label in verdict.scores])[0]
        others = (verdict.base_scores or {}).items()
        return max(
            [
                float(own),
                *(
                    score
                    for label, score in others
                    if label in labels and label not in verdict.scores
                ),
            ]
        )


def plain_name(requested: str) -> str:
    """Without what chose among Perspective's own versions of an attribute."""
    return requested.partition("@")[0].removesuffix("_EXPERIMENTAL").removesuffix("_FAST")
