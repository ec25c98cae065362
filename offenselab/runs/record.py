"""The record of a run, which its folder keeps as run.json."""

import hashlib
import json
from typing import Any, Literal

import pydantic

from offenselab.data.moderation.learnt_corpora import Corpora
from offenselab.settings.spec import Spec

FORMAT_VERSION = 1

Kind = Literal[
    "pretraining", "training", "threshold", "cascade", "policy", "match", "ensemble", "scoring"
]
# Runs of these kinds add one choice to a trained run, and keep it under the kind's name among
# their settings. They can follow each other only in this order.
AFTER_TRAINING: tuple[Kind, ...] = ("threshold", "cascade", "policy")


class Origin(pydantic.BaseModel, frozen=True):
    """Names one trained model, and the changes that were made to its recipe."""

    model: str
    changes: dict[str, Any]


class About(pydantic.BaseModel, frozen=True, extra="allow"):
    """Says how a model came to be. Its model.json has the same entries."""

    model: str
    task: str
    tasks: list[str]  # The task of each stage, or of each member.
    trained_on: str  # The same for people to read, as in "toxcom → olid_b (SA)".
    method: str  # Singh's name for how the stages were joined: "SA", "LA" or "".
    sampled: bool  # Whether any stage was trained on a sample of its posts.
    recipe: str
    preprocessing: str | None
    seed: int | str | None  # An ensemble has its members' seeds, as in "1+2".
    individuals_hateful: bool
    changes: dict[str, Any]  # The settings that differ from the named recipe.
    notes: list[str]
    untaught: list[str] = []  # The labels that the model has learnt nothing of.
    learnt_from: Corpora = {}  # Those of the ready model's corpora that this model has learnt.
    members: list[str] = []  # Only an ensemble has this and `origins`.
    origins: list[Origin] = []

    @property
    def all_origins(self) -> list[Origin]:
        """The origin of the model itself, or of each model in an ensemble."""
        changes = {k: v for k, v in self.changes.items() if k not in (*AFTER_TRAINING, "match")}
        return self.origins or [Origin(model=self.model, changes=changes)]

    @property
    def only_task(self) -> str | None:
        """The task that the model was trained on, unless there were several."""
        return self.tasks[0] if len(self.tasks) == 1 else None


class FileFacts(pydantic.BaseModel, frozen=True):
    """Says how one of the user's files was read. It holds no path and no post."""

    split: str
    name: str
    text_column: str
    label_column: str
    encoding: str | None = None
    rows: int
    without_label: int
    without_text: int


class StageFacts(pydantic.BaseModel, frozen=True, extra="allow"):
    """Describes one stage of training. Each trainer adds its own counts, curves and times."""

    task: str
    rows: dict[str, int]  # The number of posts in each split.
    dev_macro_f1: float | None = None
    metrics: dict[str, Any] | None = None  # A source stage has its scores here, by test set.


class ScoredSet(pydantic.BaseModel, frozen=True):
    """Says which posts a score in metrics.json was measured on."""

    posts: int | None = None
    mark: str | None = None  # Scores on the same posts have the same mark.
    signature: dict[str, str] = {}  # The fields of the score's signature, by name.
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

    files: list[FileFacts] = []
    older_reader: bool = False  # The migration sets it, to read those files as the run did.
    about: About | None = None  # It is None until there is a model.
    stages: list[StageFacts] = []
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
    def training_splits(self) -> tuple[str, ...]:
        """The splits that the last stage was trained on."""
        return ("train", "dev") if self.settings["train_on_dev"] else ("train",)

    @property
    def dev_score(self) -> float | None:
        """The macro-F1 on the dev set, if that was measured."""
        return self.stages[-1].dev_macro_f1 if self.stages else self.dev_macro_f1

    @property
    def has_equal_tasks(self) -> bool:
        """Whether the dev score is a mean over the tasks of a merge."""
        return bool(self.settings.get("equal_tasks") or self.equal_tasks)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **self.model_dump(exclude_defaults=True)}


def short_hash(value: object) -> str:
    """Returns six characters that tell one run from another in a folder's name."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
