"""How a setting is declared, and how a value for it is checked."""

import dataclasses
import enum
import math
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from offenselab_lite.errors import UserError, choose

AnySettings = TypeVar("AnySettings", bound="Settings")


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
class Range:
    lowest: float
    highest: float = math.inf


ABOVE_ZERO = Range(sys.float_info.min, sys.float_info.max)
# Values for `Setting.takes_one`.
ONE_FILE, ONE_LIST = "file. Join yours into one", "list, with commas between its values"


@dataclasses.dataclass(frozen=True)
class Setting:
    """All that is declared of one setting.

    Attributes:
        help: What --help and the reference say. They add the default and the choices.
        within: The range of a number.
        choices: The values that a text may take.
        acts_in: The modes in which it has an effect.
        stages: The stages that it reaches, for a setting of the recipes.
        older: Its value in the runs that were stored before it existed. It must be the
            value that switches the setting off: None, False or 0.
        shapes_records: Whether create_tfrecords takes it too.
        asks_to_train: Whether it is an error beside --model_dir, as a recipe's settings all are.
        takes_one: What its flag takes one of, if dropping a repeat would lose posts or labels.
        name: The name of its field.
        kind: The type of its field, without the None.
        default: The default of its field.
    """

    help: str
    within: Range | None = None
    choices: Collection[str] = ()
    acts_in: Mode = Mode.TRAIN
    stages: Stages = Stages.ALL_BUT_MIXTURES
    older: Any = dataclasses.field(default_factory=lambda: dataclasses.MISSING)
    shapes_records: bool = False
    asks_to_train: bool = False
    takes_one: str = ""
    name: str = ""
    kind: Any = str
    default: Any = None

    @property
    def allowed(self) -> str:
        """The range in words, such as "a whole number from 1"."""
        if self.within is None or self.within == ABOVE_ZERO:
            return "above 0"
        lowest, highest = dataclasses.astuple(self.within)
        up_to = f" to {highest:g}" if math.isfinite(highest) else ""
        return f"a {'whole ' * (self.kind is int)}number from {lowest:g}{up_to}"

    @property
    def refusal_of_a_repeat(self) -> str:
        return f"--{self.name} takes one {self.takes_one}. It is given more than once."

    def allows(self, value: Any) -> bool:
        if value is None or self.within is None:
            return True
        is_of_kind = isinstance(value, (int, self.kind))
        return is_of_kind and self.within.lowest <= value <= self.within.highest

    def checked(self, value: Any) -> Any:
        """Returns the value in this setting's type, or raises a UserError."""
        if self.kind is bool and value not in (True, False):
            raise UserError(f"--{self.name} is {value!r}, and must be true or false.")
        if not self.allows(value):
            raise UserError(f"--{self.name} is {value!r}, and must be {self.allowed}.")
        if self.choices:
            choose(f"--{self.name}", str(value), dict.fromkeys(self.choices))
        if self.kind is Path:
            return Path(value).expanduser()
        if self.kind is tuple and isinstance(value, str):
            return tuple(filter(None, map(str.strip, value.split(","))))
        return self.kind(value)


def setting(default: Any, help_text: str, within: Range | None = None, **facts: Any) -> Any:
    """Declares a field of a dataclass as a setting. `facts` are attributes of `Setting`."""
    declared = Setting(help_text, within, **facts)
    return dataclasses.field(default=default, metadata={Setting: declared})


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings. It may hold other groups, and its dictionary is flat all the same."""

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """Returns the settings of this group and of the groups in it, by name."""
        found: dict[str, Setting] = {}
        for field in dataclasses.fields(cls):
            if group := _group_in(field):
                found |= group.declared()
            elif Setting in field.metadata:
                found[field.name] = _declared_by(field)
        return found

    @classmethod
    def from_dict(cls: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
        """Checks and takes the values that belong to this group. None stands for the default."""
        taken = {}
        for field in dataclasses.fields(cls):
            if group := _group_in(field):
                taken[field.name] = group.from_dict(values)
            elif Setting in field.metadata and values.get(field.name) is not None:
                taken[field.name] = _declared_by(field).checked(values[field.name])
        return cls(**taken)

    def to_dict(self) -> dict[str, Any]:
        """Returns the values by their settings' names, as `from_dict` takes them."""
        values: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Settings):
                values |= value.to_dict()
            elif Setting in field.metadata:
                values[field.name] = list(value) if isinstance(value, tuple) else value
        return values


def _group_in(field: dataclasses.Field[Any]) -> type[Settings] | None:
    kind = field.default_factory
    return kind if isinstance(kind, type) and issubclass(kind, Settings) else None


def _declared_by(field: dataclasses.Field[Any]) -> Setting:
    kind = get_args(field.type)[0] if type(None) in get_args(field.type) else field.type
    return dataclasses.replace(
        field.metadata[Setting],
        name=field.name,
        kind=get_origin(kind) or kind,
        default=field.default,
    )
