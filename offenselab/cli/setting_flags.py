"""Defines a setting's flag with the values that Python's callers may pass too."""

from typing import Any

from absl import flags

from offenselab.training.bounds import CHOICES, RANGES

flags.disclaim_key_flags()  # So that --help lists each under the module that asked for it.


def define_number(name: str, help_text: str, default: float | None = None) -> None:
    allowed = RANGES[name]
    define: Any = flags.DEFINE_integer if allowed.kind is int else flags.DEFINE_float
    define(name, default, help_text)
    flags.register_validator(name, lambda x: x is None or x in allowed, f"It must be {allowed}.")


def define_choice(name: str, help_text: str) -> None:
    flags.DEFINE_enum(name, None, CHOICES[name], help_text)
