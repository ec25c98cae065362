"""The record of a run, which its folder keeps as run.json."""

from typing import Any, Literal

import pydantic

from offenselab.settings.spec import Spec

FORMAT_VERSION = 1

Kind = Literal["training", "threshold", "cascade", "policy", "ensemble", "scoring"]
# Runs of these kinds add one choice to a trained run, and keep it under the kind's name among
# their settings. They can follow each other only in this order.
AFTER_TRAINING: tuple[Kind, ...] = ("threshold", "cascade", "policy")
# These entries of `about` say how a model came to be. Its model.json has them too.
ABOUT = (
    "model",
    "task",
    "tasks",  # The task of each stage, or of each member.
    "trained_on",  # The same for people to read, as in "toxcom → olid_b (SA)".
    "sampled",  # Whether any stage was trained on a sample of its posts.
    "recipe",
    "preprocessing",
    "seed",
    "individuals_hateful",
    "changes",
    "notes",
)


class ScoredSet(pydantic.BaseModel, frozen=True):
    """Says which posts a score in metrics.json was measured on."""

    posts: int | None = None
    mark: str | None = None  # Scores on the same posts have the same mark.
    sampled: bool = False
    checksums: dict[str, str] = {}  # Of the files that the posts were read from.
    seconds: float | None = None
    learnt_posts: int = 0  # How many posts were left out because the model had learnt them.
    whole: str | None = None  # The mark before those were left out.
    own_data: dict[str, Any] | None = None  # The settings that read the user's file again.


class Record(pydantic.BaseModel, frozen=True, extra="allow"):
    """Says what a run is, and what it has done so far.

    The first four fields are known before the run starts, and tell it from any other run.
    """

    kind: Kind
    settings: dict[str, Any]  # The resolved spec under its flags' names, and what the kind adds.
    checksums: dict[str, str] = {}  # Of the files that the last stage trains on.
    lineage: dict[str, Any] = {}  # Whatever else decides the model, such as its source stage.

    files: list[dict[str, Any]] = []  # The names and counts of the user's files.
    about: dict[str, Any] = {}  # It is empty until there is a model.
    stages: list[dict[str, Any]] = []  # The counts, curves and times of each stage of training.
    dev_macro_f1: float | None = None  # Only an ensemble has this and `equal_tasks`.
    equal_tasks: bool | None = None
    libraries: dict[str, str] = {}
    hardware: dict[str, Any] = {}
    tests: dict[str, ScoredSet] = {}

    @property
    def spec(self) -> Spec:
        """The run's spec. Its `overrides` hold all the values of the last stage's recipe."""
        return Spec.from_dict(self.settings)

    @property
    def identity(self) -> dict[str, dict[str, Any]]:
        return {"settings": self.settings, "checksums": self.checksums, "lineage": self.lineage}

    @property
    def has_training_posts(self) -> bool:
        """Whether the settings say which posts the model was trained and tuned on."""
        return self.kind == "training" or self.kind in AFTER_TRAINING

    @property
    def dev_score(self) -> float | None:
        """The macro-F1 on the dev set, if that was measured."""
        return self.stages[-1].get("dev_macro_f1") if self.stages else self.dev_macro_f1

    @property
    def has_equal_tasks(self) -> bool:
        """Whether the dev score is a mean over the tasks of a merge."""
        return bool(self.settings.get("equal_tasks") or self.equal_tasks)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **self.model_dump(exclude_defaults=True)}
