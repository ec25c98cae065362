"""What each audit returns. These are dictionaries, so that they are their own JSON."""

from typing import TypedDict


class _Post(TypedDict):
    split: str
    id: str
    labels: list[str]


class RepeatedPost(_Post, total=False):
    text: str


class Matches(TypedDict):
    counts: dict[str, dict[str, int]]  # By split.
    groups: dict[str, list[list[RepeatedPost]]]


class Repeats(TypedDict):
    task: str
    exact: Matches
    normalised: Matches


class WordShare(TypedDict):
    word: str
    share: float
    in_class: int
    in_all: int


class WordsOfClass(TypedDict):
    share_of_all_words: float
    words: list[WordShare]


class ClassWords(TypedDict):
    task: str
    splits: list[str]
    min_count: int
    classes: dict[str, WordsOfClass]


class TermCount(TypedDict):
    posts: int
    occurrences: int
    by_class: dict[str, int]


class TermsOfTask(TypedDict):
    posts: int
    any: int
    terms: dict[str, TermCount]


class Terms(TypedDict):
    splits: list[str]
    tasks: dict[str, TermsOfTask]


class ProbeScore(TypedDict):
    accuracy: float
    recall: dict[str, float]


class Probe(TypedDict):
    seed: int
    posts: dict[str, dict[str, int]]  # By task and split.
    markers: dict[str, dict[str, float]]  # By marker and task.
    guessing: float
    views: dict[str, dict[str, ProbeScore]]  # By view and split.


class Rate(TypedDict):
    """Recall on posts that should be flagged, and the false-positive rate on the others."""

    posts: int
    flagged: int
    rate: float | None
    interval: list[float] | None


class Cases(TypedDict):
    cases: int
    accuracy: float | None
    hateful: Rate
    non_hateful: Rate


class GroupCases(Cases):
    shared_templates: Cases


class HateCheckScores(TypedDict):
    labels: list[str]
    overall: Cases
    always_hateful: Cases
    functionalities: dict[str, Cases]
    groups: dict[str, GroupCases]


class ImplicitScores(TypedDict):
    labels: list[str]
    explicit: Rate
    implicit: Rate
    not_abusive: Rate
