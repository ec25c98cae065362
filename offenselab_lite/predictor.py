"""Defines the `Predictor` protocol that every model follows, and the wrappers around one."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from offenselab_lite import text, windows
from offenselab_lite.labels import LabelScheme

Description = dict[str, Any]

_SMALLEST_PROBABILITY = 1e-30
_NO_HARM = 1e-6  # An empty post scores this, since the logit of 0 would distort a calibration.


class Predictor(Protocol):
    @property
    def labels(self) -> LabelScheme: ...

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Returns `[texts, labels]`. Rows sum to 1, unless the labels are independent."""

    def save(self, folder: Path) -> Description:
        """Writes its files, and returns the JSON that `store` needs to open them again."""


def decide(probabilities: np.ndarray, labels: LabelScheme, above: float = 0.5) -> np.ndarray:
    """Marks the likeliest label, or each that is likelier than not, in `[texts, labels]`.

    With `above=0`, it takes logits.
    """
    if labels.multi_label:
        return probabilities > above
    return np.eye(len(labels.names), dtype=bool)[probabilities.argmax(axis=-1)]


def to_probabilities(logits: np.ndarray, labels: LabelScheme) -> np.ndarray:
    logits = logits.astype(np.float64)
    return np.exp(log_sigmoid(logits)) if labels.multi_label else softmax(logits)


def log_sigmoid(logits: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -logits)


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def to_logits(probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
    return log_odds(probabilities) if labels.multi_label else _log(probabilities)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    return _log(probabilities) - _log(1 - probabilities)


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, _SMALLEST_PROBABILITY))


@dataclasses.dataclass(frozen=True)
class Wrapper:
    """A wrapper is a predictor that goes around another, and by default has the same labels."""

    inner: Predictor

    @property
    def labels(self) -> LabelScheme:
        return self.inner.labels

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.inner.predict_proba(texts)


@dataclasses.dataclass(frozen=True)
class Cleaned(Wrapper):
    """Takes raw text, applies the preprocessing of training, and scores a repeated post once."""

    profile: str

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.score_cleaned(text.clean(texts, self.profile))

    def score_cleaned(self, posts: Sequence[str]) -> np.ndarray:
        if len(posts) == 0:
            return np.zeros((0, len(self.labels.names)))
        places: dict[str, int] = {}
        rows = [places.setdefault(post, len(places)) for post in posts]
        probabilities = self.inner.predict_proba(list(places))
        labels, knows_empty = self.labels, text.PROFILES[self.profile].empty_is_harmless
        if "" in places and knows_empty and labels.knows_harm:
            is_harmless = np.array([name == labels.harmless for name in labels.names])
            probabilities[places[""]] = np.where(
                is_harmless, 1 - _NO_HARM * (len(is_harmless) - 1), _NO_HARM
            )
        return probabilities[rows]

    def save(self, folder: Path) -> Description:
        return {
            "kind": "cleaned",
            "profile": self.profile,
            "libraries": text.library_versions(self.profile),
            "inner": self.inner.save(folder),
        }


@dataclasses.dataclass(frozen=True)
class Windowed(Wrapper):
    """Scores a post in windows, since the rest of a long post would dilute an insult."""

    words: int  # A window holds this many words.

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        posts = [post.split(" ") for post in texts]
        cuts = [windows.cut(post, self.words, "worst") for post in posts]
        scored = self.inner.predict_proba([" ".join(window) for cut in cuts for window in cut])
        pairs = zip(windows.by_post(scored, cuts), posts, strict=True)
        return np.stack(
            [windows.worst(rows, self.labels, windows.spans_in(p, self.words)) for rows, p in pairs]
        )

    def save(self, folder: Path) -> Description:
        return {"kind": "windowed", "words": self.words, "inner": self.inner.save(folder)}


@dataclasses.dataclass(frozen=True)
class Shifted(Wrapper):
    """Adds an offset to each label's logit, so that the likeliest label is the one to decide on."""

    offsets: tuple[float, ...]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.adjust(self.inner.predict_proba(texts))

    def adjust(self, probabilities: np.ndarray) -> np.ndarray:
        return to_probabilities(to_logits(probabilities, self.labels) + self.offsets, self.labels)

    def save(self, folder: Path) -> Description:
        return {"kind": "shifted", "offsets": list(self.offsets), "inner": self.inner.save(folder)}


@dataclasses.dataclass(frozen=True)
class Calibrated(Wrapper):
    """Scales the logits and adds a bias to each, so that a probability means what it says."""

    scale: float | tuple[float, ...]  # There is one scale for all labels, or one for each.
    biases: tuple[float, ...]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.adjust(self.inner.predict_proba(texts))

    def adjust(self, probabilities: np.ndarray) -> np.ndarray:
        logits = to_logits(probabilities, self.labels)
        return to_probabilities(logits * self.scale + self.biases, self.labels)

    def save(self, folder: Path) -> Description:
        kind: Description = {"kind": "calibrated", "scale": self.scale}
        if isinstance(self.scale, tuple):
            kind = {"kind": "calibrated_by_label", "scales": list(self.scale)}
        return kind | {"biases": list(self.biases), "inner": self.inner.save(folder)}


@dataclasses.dataclass(frozen=True)
class Grouping:
    """Joins a model's classes into fewer, on the condition that the post is in one of those."""

    labels: LabelScheme
    counts_as: tuple[str | None, ...]  # Each class of the model maps to one of `labels`, or None.

    @property
    def membership(self) -> np.ndarray:
        """Returns which label each class counts as, in booleans of shape `[classes, labels]`."""
        return np.array([[each == name for name in self.labels.names] for each in self.counts_as])

    def adjust(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(_log(probabilities @ self.membership))


@dataclasses.dataclass(frozen=True)
class Grouped(Wrapper):
    """Answers in the labels of a grouping, such as one level of a hierarchy of classes."""

    grouping: Grouping

    @property
    def labels(self) -> LabelScheme:
        return self.grouping.labels

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.grouping.adjust(self.inner.predict_proba(texts))

    def save(self, folder: Path) -> Description:
        return {
            "kind": "grouped",
            "counts_as": dict(zip(self.inner.labels.names, self.grouping.counts_as, strict=True)),
            "inner_harmless": self.inner.labels.harmless,
            "inner": self.inner.save(folder),
        }


@dataclasses.dataclass(frozen=True)
class Averaged:
    """Averages its members' probabilities. Each member keeps its own preprocessing."""

    members: tuple[Predictor, ...]

    @property
    def labels(self) -> LabelScheme:
        return self.members[0].labels

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return np.mean([member.predict_proba(texts) for member in self.members], axis=0)

    def save(self, folder: Path) -> Description:
        described = []
        for place, member in enumerate(self.members):
            member_folder(folder, place).mkdir()
            described.append(member.save(member_folder(folder, place)))
        return {"kind": "averaged", "members": described}


def member_folder(folder: Path, place: int) -> Path:
    return folder / f"member{place + 1}"
