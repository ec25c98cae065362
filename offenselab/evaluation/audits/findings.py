"""Describes what each audit returns. These are plain dictionaries, ready to write as JSON."""

from typing import TypedDict


class _Post(TypedDict):
    split: str
    id: str
    labels: list[str]


class RepeatedPost(_Post, total=False):
    text: str


class Matches(TypedDict):
    counts: dict[str, dict[str, int]]  # The keys are splits.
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
    posts: dict[str, dict[str, int]]  # The keys are tasks, and then splits.
    markers: dict[str, dict[str, float]]  # The keys are markers, and then tasks.
    guessing: float
    views: dict[str, dict[str, ProbeScore]]  # The keys are views, and then splits.


class Rate(TypedDict):
    """The rate is recall on posts that should be flagged, and false positives on the others."""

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
