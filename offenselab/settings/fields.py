"""How a setting is declared, and how a value for it is checked."""

import dataclasses
import enum
import math
import os
import sys
from collections.abc import Callable, Collection, Mapping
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


class Empty(enum.Enum):
    """What becomes of an empty value, such as an unset variable of the shell gives."""

    IGNORED = enum.auto()
    MEANT = enum.auto()
    REFUSED = enum.auto()  # Without the value, other posts would silently be used.


@dataclasses.dataclass(frozen=True)
class Range:
    lowest: float
    highest: float = math.inf
    in_words: str = ""  # A range that leaves its ends out says so here.


ABOVE_ZERO = Range(sys.float_info.min, sys.float_info.max, "above 0")
# No number of posts shows that nothing ever goes wrong, so a share to promise is never 0 or 1.
SHARE = Range(sys.float_info.min, math.nextafter(1, 0), "above 0 and below 1")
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
        older: Its value in the runs that were stored before it existed, for `runs/migration.py`.
            It must be the value that switches the setting off: None, False or 0.
        shapes_records: Whether create_tfrecords takes it too.
        asks_to_train: Whether it is an error beside --model_dir, as a recipe's settings all are.
        takes_one: What its flag takes one of, if dropping a repeat would lose posts or labels.
        if_empty: What becomes of an empty value. A required setting always refuses it.
        is_path: Whether its text may be a path.
        never_paths: The values that are names, even where a file is called the same.
        positional: Its name in a subcommand's usage, if it is passed without a flag.
        one_of: Names a group of a subcommand's options, of which only one may be passed.
        parse: Converts the value, or each value of a list, where the type alone cannot.
        name: The name of its field.
        kind: The type of its field, without the None.
        default: The default of its field. Without one, the setting is required.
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
    if_empty: Empty = Empty.IGNORED
    is_path: bool = False
    never_paths: Collection[str] = ()
    positional: str = ""
    one_of: str = ""
    parse: Callable[[Any], Any] | None = None
    name: str = ""
    kind: Any = str
    default: Any = None

    @property
    def allowed(self) -> str:
        """The range in words, such as "a whole number from 1"."""
        lowest, highest, in_words = dataclasses.astuple(self.within or ABOVE_ZERO)
        if in_words:
            return in_words
        up_to = f" to {highest:g}" if math.isfinite(highest) else ""
        return f"a {'whole ' * (self.kind is int)}number from {lowest:g}{up_to}"

    @property
    def help_with_default(self) -> str:
        default = ",".join(map(str, self.default)) if type(self.default) is tuple else self.default
        is_shown = default and default is not dataclasses.MISSING
        return f"{self.help} Default: {default}." if is_shown else self.help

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
        if self.kind is tuple and isinstance(value, str):
            value = tuple(filter(None, map(str.strip, value.split(","))))
        if self.if_empty is Empty.REFUSED and not value:
            name = self.positional or f"--{self.name}"
            raise UserError(f"{name} is empty, as an unset variable makes it. Give it a value.")
        if self.kind in (tuple, list):
            return self.kind(map(self.parse or str, value))
        return (self.parse or self.kind)(value)


def expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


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
    declared, holds_paths = field.metadata[Setting], Path in (kind, *get_args(kind))
    return dataclasses.replace(
        declared,
        name=field.name,
        kind=get_origin(kind) or kind,
        default=field.default,
        if_empty=Empty.REFUSED if field.default is dataclasses.MISSING else declared.if_empty,
        parse=declared.parse or (expanded if holds_paths else None),
    )
