"""How a setting of the laboratory is declared: as an option, with where and when it acts."""

import dataclasses
import enum
import math
import sys
from typing import Any

from offenselab_lite.options import Option, Options, Range

# No number of posts shows that nothing ever goes wrong, so a share to promise is never 0 or 1.
SHARE = Range(sys.float_info.min, math.nextafter(1, 0), "above 0 and below 1")
# Values for `Setting.takes_one`.
ONE_FILE, ONE_LIST = "file. Join yours into one", "list, with commas between its values"


class Mode(enum.Flag):
    """What a command is doing. A flag that acts in none of the active modes gets a warning."""

    TRAIN = enum.auto()
    OWN_FILES = enum.auto()
    NETWORK = enum.auto()
    PUBLIC_TASK = enum.auto()
    RENAMED_LABELS = enum.auto()
    MERGE = enum.auto()
    SOLID = enum.auto()
    EVALUATE = enum.auto()
    PREDICT_FILE = enum.auto()
    TEXT = enum.auto()
    EXPORT = enum.auto()
    ONNX = enum.auto()
    ANY = TRAIN | OWN_FILES | EVALUATE | PREDICT_FILE | TEXT | EXPORT | ONNX


class Stages(enum.Enum):
    """The stages of a run with source tasks that a recipe's setting reaches."""

    ALL = enum.auto()
    # A mixture keeps its own value, so that differently tuned targets can share its stage.
    ALL_BUT_MIXTURES = enum.auto()
    AFTER_THE_FIRST = enum.auto()
    TARGET = enum.auto()
    # The target's recipe holds the value, which says how its sources are run.
    SOURCES = enum.auto()


@dataclasses.dataclass(frozen=True)
class Setting(Option):
    """All that is declared of one setting. `Option` has its help, range, choices and default.

    Attributes:
        acts_in: The modes in which it has an effect.
        stages: The stages that it reaches, for a setting of the recipes.
        older: Its value in the runs that were stored before it existed, for `runs/migration.py`.
            Every setting of a spec that is newer than version 0.1.0 must declare it.
        shapes_records: Whether create_tfrecords takes it too.
        asks_to_train: Whether it is an error beside --model_dir, as a recipe's settings all are.
    """

    acts_in: Mode = Mode.TRAIN
    stages: Stages = Stages.ALL_BUT_MIXTURES
    older: Any = dataclasses.field(default_factory=lambda: dataclasses.MISSING)
    shapes_records: bool = False
    asks_to_train: bool = False


def setting(default: Any, help_text: str, within: Range | None = None, **facts: Any) -> Any:
    """Declares a field of a dataclass as a setting. `facts` are attributes of `Setting`."""
    return Setting(help_text, within, **facts).as_field(default)


def shared(option: Option, acts_in: Mode) -> Any:
    """Declares an option of the light package as a setting, so that both read it alike."""
    return Setting(**vars(option), acts_in=acts_in).as_field(option.default)


class Settings(Options[Setting]):
    """A group of settings."""
