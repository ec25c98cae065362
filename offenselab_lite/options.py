"""How an option is declared as one field of a dataclass, and how a value for it is checked."""

import dataclasses
import enum
import functools
import json
import math
import os
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args, get_origin

from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import expanded

AnyOption = TypeVar("AnyOption", bound="Option")
AnyOptions = TypeVar("AnyOptions", bound="Options[Any]")


class Empty(enum.Enum):
    """What becomes of an empty value, such as an unset variable of the shell gives."""

    IGNORED = enum.auto()
    MEANT = enum.auto()
    REFUSED = enum.auto()  # Without the value, other posts or rules would silently be used.


@dataclasses.dataclass(frozen=True)
class Range:
    lowest: float
    highest: float = math.inf
    in_words: str = ""  # A range that leaves its ends out says so here.


ABOVE_ZERO = Range(sys.float_info.min, sys.float_info.max, "above 0")


@dataclasses.dataclass(frozen=True)
class Option:
    """All that is declared of one option.

    Attributes:
        help: What --help and the reference say. They add the default and the choices. A subcommand
            offers a flag that is true by default as --noNAME, so its help says what that does.
        within: The range of a number.
        choices: The values that a text may take.
        takes_one: What its flag takes one of, if dropping a repeat would lose posts or labels.
        if_empty: What becomes of an empty value. A required option always refuses it.
        splits_at_spaces: Whether spaces separate the values of its list, as commas do.
        is_path: Whether its text may be a path.
        never_paths: The values that are names, even where a file is called the same.
        positional: Its name in a subcommand's usage, if it is passed without a flag.
        one_of: Names a group of a subcommand's options, of which only one may be passed.
        parse: Converts the value, or each value of a list, where the type alone cannot.
        name: The name of its field.
        kind: The type of its field, without the None.
        default: The default of its field. Without one, the option is required.
    """

    help: str
    within: Range | None = None
    choices: Collection[str] = ()
    takes_one: str = ""
    if_empty: Empty = Empty.IGNORED
    splits_at_spaces: bool = False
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

    def as_field(self, default: Any) -> Any:
        return dataclasses.field(default=default, metadata={Option: self})

    def allows(self, value: Any) -> bool:
        if value is None or self.within is None:
            return True
        is_of_kind = isinstance(value, (int, self.kind))
        return is_of_kind and self.within.lowest <= value <= self.within.highest

    def ignores(self, value: Any) -> bool:
        """Tells whether the value is an empty text that counts as not given."""
        is_text = self.kind in (str, Path, tuple) and not self.choices
        return is_text and isinstance(value, str) and not value and self.if_empty is Empty.IGNORED

    def checked(self, value: Any) -> Any:
        """Returns the value in this option's type, or raises a UserError."""
        if self.kind is bool and value not in (True, False):
            raise UserError(f"--{self.name} is {value!r}, and must be true or false.")
        if not self.allows(value):
            raise UserError(f"--{self.name} is {value!r}, and must be {self.allowed}.")
        if self.choices:
            choose(f"--{self.name}", str(value), dict.fromkeys(self.choices))
        if self.kind is tuple:
            parts = value.split(",") if isinstance(value, str) else map(str, value)
            parts = " ".join(parts).split() if self.splits_at_spaces else parts
            value = tuple(filter(None, map(str.strip, parts)))
        if self.if_empty is Empty.REFUSED and not value:
            name = self.positional or f"--{self.name}"
            raise UserError(f"{name} is empty, as an unset variable makes it. Give it a value.")
        if self.kind in (tuple, list):
            return self.kind(map(self.parse or str, value))
        return (self.parse or self.kind)(value)


def as_json(value: Any) -> Any:
    """Returns the value as a stored run gives it back: tuples are lists, and paths are text."""
    return json.loads(json.dumps(value, default=os.fspath))


def option(default: Any, help_text: str, within: Range | None = None, **facts: Any) -> Any:
    """Declares a field of a dataclass as an option. `facts` are attributes of `Option`."""
    return Option(help_text, within, **facts).as_field(default)


@dataclasses.dataclass(frozen=True)
class Options(Generic[AnyOption]):
    """A group of options. It may hold other groups, and its dictionary is flat all the same."""

    @classmethod
    def declared(cls) -> dict[str, AnyOption]:
        """Returns the options of this group and of the groups in it, by name."""
        found: dict[str, AnyOption] = {}
        for field in dataclasses.fields(cls):
            if group := _group_in(field):
                found |= group.declared()
            elif Option in field.metadata:
                found[field.name] = _declared_by(field)
        return found

    @classmethod
    def from_dict(cls: type[AnyOptions], values: Mapping[str, Any]) -> AnyOptions:
        """Checks and takes the values that belong to this group. None stands for the default."""
        taken = {}
        for field in dataclasses.fields(cls):
            if group := _group_in(field):
                taken[field.name] = group.from_dict(values)
            elif Option in field.metadata and values.get(field.name) is not None:
                taken[field.name] = _declared_by(field).checked(values[field.name])
        return cls(**taken)

    def to_dict(self) -> dict[str, Any]:
        """Returns the values by their options' names, as `from_dict` takes them."""
        values: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Options):
                values |= value.to_dict()
            elif Option in field.metadata:
                values[field.name] = value
        return as_json(values)


def _group_in(field: dataclasses.Field[Any]) -> type[Options[Any]] | None:
    kind = field.default_factory
    return kind if isinstance(kind, type) and issubclass(kind, Options) else None


@functools.cache
def _declared_by(field: dataclasses.Field[Any]) -> Any:
    kind = get_args(field.type)[0] if type(None) in get_args(field.type) else field.type
    declared, holds_paths = field.metadata[Option], Path in (kind, *get_args(kind))
    return dataclasses.replace(
        declared,
        name=field.name,
        kind=get_origin(kind) or kind,
        default=field.default,
        if_empty=Empty.REFUSED if field.default is dataclasses.MISSING else declared.if_empty,
        parse=declared.parse or (expanded if holds_paths else None),
    )
