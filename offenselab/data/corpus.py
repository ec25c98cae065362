"""The one type for labelled posts that a run can train on or be scored on."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from core_tf.credit import Credit
from offenselab.data.own.description import NO_OWN_DATA, OwnData
from offenselab.data.posts import PostSet
from offenselab.data.splits import Splits
from offenselab_lite.labels import LabelScheme

ABUSE_LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate", "sexual")


@dataclass(frozen=True)
class Corpus:
    """Describes what `--task` names: published posts, the user's files, or a merge of these.

    It holds no posts. `loading.load` reads them.
    """

    name: str
    labels: LabelScheme
    description: str
    # This holds the splits of each published corpus in it, by name. Only a merge has more than one.
    parts: Mapping[str, Splits] = field(repr=False, compare=False)
    credits: tuple[Credit, ...] = field(default=(), repr=False, compare=False)
    _: KW_ONLY
    own: OwnData = NO_OWN_DATA  # This holds the user's files and label map, where they apply.
    individuals_hateful: bool = False  # It is True only where that option changes the labels.
    language: str = field(default="en", repr=False, compare=False)  # This is an ISO 639-1 code.
    # As a stage before another task, it is trained on whole, with its dev and test sets.
    whole_as_source: bool = field(default=False, repr=False, compare=False)
    # The test sets of these tasks stand for its own.
    scored_on: tuple[str, ...] = field(default=(), repr=False, compare=False)
    # This maps OLID's full labels to this task's, if the task's labels follow from those.
    from_olid: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def published(
        cls,
        name: str,
        labels: LabelScheme,
        about: str,
        splits: Splits,
        *credits: Credit,
        **facts: Any,
    ) -> "Corpus":
        """Returns a row for the table of tasks. `facts` are the fields that go by keyword."""
        return cls(name, labels, about, {name: splits}, credits, **facts)

    @property
    def splits(self) -> Splits:
        """Returns the splits of a corpus that is not a merge."""
        return self.parts[self.name]

    @property
    def posts(self) -> PostSet:
        """Returns the posts of a corpus whose training set is cut from a single set."""
        [posts] = self.splits.train.sets
        return posts

    @property
    def credit(self) -> Credit:
        """Returns the credit of a corpus that builds on no other."""
        [credit] = self.credits
        return credit

    @property
    def is_own(self) -> bool:
        """Tells whether it holds the user's files, or takes labels that are not its usual ones."""
        return self.own != NO_OWN_DATA

    @property
    def is_mixture(self) -> bool:
        """Tells whether it is drawn from several corpora, each with a test set of its own."""
        return bool(self.scored_on)

    @property
    def is_for_moderation(self) -> bool:
        return has_moderation_labels(self.labels)


def has_moderation_labels(labels: LabelScheme) -> bool:
    """Tells whether the ready model's labels of abuse are all there, in any order and case."""
    return labels.multi_label and set(ABUSE_LABELS) <= set(map(str.lower, labels.names))
