"""The spec of a run: all that the user can say about the model that it ends with."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from offenselab.settings.fields import ONE_FILE, ONE_LIST, Mode, Setting, Settings, setting
from offenselab.settings.files import FileOptions
from offenselab.settings.recipe import RECIPE_SETTINGS
from offenselab_lite.options import ABOVE_ZERO, Empty, Range, as_json

DEFAULT_MODEL = "albert_base"
DEFAULT_SEED = 42

_own_file = functools.partial(setting, None, takes_one=ONE_FILE, is_path=True, shapes_records=True)


class Fold(NamedTuple):
    number: int  # The first fold is 1.
    of: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class Spec(Settings):
    """What a run is asked to train. `offenselab.experiment.planning.make_plan` makes its plan."""

    # The command that shows the help fills in the names of the tasks and the models.
    task: str | None = setting(
        None,
        "One of {tasks}, or custom for --train_file; a+b merges tasks.",
        acts_in=Mode.TRAIN | Mode.EVALUATE,
        shapes_records=True,
    )
    model: str | None = setting(
        None,
        f"One of {{models}}. Default: that of --init_checkpoint, or else {DEFAULT_MODEL}.",
        shapes_records=True,
    )
    recipe: str | None = setting(
        None,
        "tuned, thesis, or a variant such as thesis_code. The default is thesis wherever a thesis "
        "ran the task. Any flag overrides its recipe; docs/training.md describes them.",
        shapes_records=True,
        asks_to_train=True,
    )
    seed: int = setting(DEFAULT_SEED, "Decides all that is random.", Range(0), shapes_records=True)
    max_train_examples: int | None = setting(
        None, "Train on a stratified sample.", Range(1), shapes_records=True, asks_to_train=True
    )
    max_eval_examples: int | None = setting(
        None,
        "Score samples of dev and test.",
        Range(1),
        acts_in=Mode.TRAIN | Mode.EVALUATE,
        shapes_records=True,
    )
    individuals_hateful: bool = setting(
        False,
        "In solid, count offence aimed at an individual as hateful too.",
        acts_in=Mode.SOLID | Mode.EVALUATE,
        shapes_records=True,
    )

    train_file: str | None = _own_file(
        "Your own labelled posts: CSV, TSV, JSON Lines, xlsx or Parquet.", asks_to_train=True
    )
    dev_file: str | None = _own_file(
        "Your own posts to tune on. Default: 15% of --train_file.",
        asks_to_train=True,
        if_empty=Empty.REFUSED,
    )
    test_file: str | None = _own_file(
        "Your own posts to score any model on. Default: 15% of --train_file.",
        acts_in=Mode.TRAIN | Mode.EVALUATE,
        if_empty=Empty.REFUSED,
    )
    label_map: str | None = setting(
        None,
        "Renames labels, so that tasks agree: bad=hateful,rude=offensive,ok=neither.",
        takes_one=ONE_LIST,
        acts_in=Mode.TRAIN | Mode.EVALUATE | Mode.PREDICT_FILE | Mode.TEXT,
        shapes_records=True,
    )
    harmless_label: str | None = setting(
        None,
        "The label of posts that need no attention. Default: told by its name.",
        acts_in=Mode.OWN_FILES | Mode.RENAMED_LABELS | Mode.EVALUATE,
        if_empty=Empty.MEANT,
        shapes_records=True,
    )
    file_options: FileOptions = dataclasses.field(default_factory=FileOptions)

    source_task: tuple[str, ...] = setting(
        (), "Tasks to train on first, in order.", asks_to_train=True
    )
    adaptation: str | None = setting(
        None,
        "standard puts on a new head; labels converts the sources' labels and keeps the head. "
        "Default: labels if all the tasks have the same ones.",
        choices=("standard", "labels"),
    )
    source_learning_rate: float | None = setting(
        None, "The peak learning rate on the sources.", ABOVE_ZERO
    )

    # These are the settings of `recipe.py` that were given. The named recipe supplies the others.
    overrides: Mapping[str, Any] = dataclasses.field(default_factory=dict, hash=False)
    fold: Fold | None = None  # --folds makes one spec for each fold.

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return super().declared() | RECIPE_SETTINGS

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Spec":
        overrides = {
            name: RECIPE_SETTINGS[name].checked(values[name])
            for name in sorted(RECIPE_SETTINGS)
            if values.get(name) is not None
        }
        fold = Fold(values["fold"], values["folds"]) if values.get("fold") else None
        return dataclasses.replace(super().from_dict(values), overrides=overrides, fold=fold)

    def to_dict(self) -> dict[str, Any]:
        """Returns values that are fit for JSON, and of which `from_dict` makes an equal spec."""
        fold = {"fold": self.fold.number, "folds": self.fold.of} if self.fold else {}
        return {**super().to_dict(), **as_json(self.overrides), **fold}


FILE_FLAGS = tuple(name for name, each in Spec.declared().items() if each.takes_one == ONE_FILE)
