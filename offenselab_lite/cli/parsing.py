"""Makes a command line from declared options, and reads it."""

import argparse
import collections
import contextlib
import logging
from collections.abc import Mapping
from dataclasses import MISSING
from pathlib import Path
from typing import Any

from offenselab_lite.cli.exits import fail
from offenselab_lite.errors import UserError
from offenselab_lite.options import AnyOptions, Option

_METAVARS = {int: "N", float: "X", Path: "PATH", tuple: "A,B"}


def add_options(parser: argparse.ArgumentParser, options: Mapping[str, Option]) -> None:
    rivals: dict[str, Any] = collections.defaultdict(parser.add_mutually_exclusive_group)
    for option in options.values():
        _add_option(rivals[option.one_of] if option.one_of else parser, option)


def parsed(command: type[AnyOptions], arguments: argparse.Namespace) -> AnyOptions:
    """Checks the arguments, and exits as argparse does if one is wrong."""
    try:
        return command.from_dict(without_empty(vars(arguments), command.declared()))
    except UserError as error:
        fail(str(error), status=2)


def without_empty(passed: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """Drops each empty value that its option ignores. As a path, it would be this folder."""
    given = {}
    for name, value in passed.items():
        if name in options and options[name].ignores(value):
            logging.getLogger("offenselab").warning(f"--{name} is empty, and does nothing.")
        else:
            given[name] = value
    return given


def _add_option(parser: argparse.ArgumentParser, option: Option) -> None:
    """An option that is not passed stays None, which `from_dict` takes for its default."""
    is_required = option.default is MISSING
    how: dict[str, Any] = {"help": option.help_with_default.replace("%", "%%")}
    if option.positional:
        if option.kind is list:
            how["nargs"] = "+" if is_required else "*"
        elif not is_required:
            how["nargs"] = "?"
        parser.add_argument(option.name, metavar=option.positional, **how)
    elif option.default is True:
        how |= {"dest": option.name, "help": option.help}
        parser.add_argument(f"--no{option.name}", action="store_false", default=None, **how)
    elif option.kind is bool:
        parser.add_argument(f"--{option.name}", action="store_true", default=None, **how)
    else:
        kind = Path if option.is_path else option.kind
        if kind is list:
            how["action"] = "append"
        elif option.takes_one:
            how |= {"action": _Once, "const": option.refusal_of_a_repeat}
        parser.add_argument(
            f"--{option.name}",
            type=kind if kind in (int, float) else str,
            choices=option.choices or None,
            required=is_required,
            metavar=None if option.choices else _METAVARS.get(kind, "NAME"),
            **how,
        )


class _Once(argparse.Action):
    """Refuses a repeat that would lose posts or labels. Its `const` is the message."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _spelling: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            raise argparse.ArgumentError(None, self.const)
        setattr(namespace, self.dest, value)


class MixingParser(argparse.ArgumentParser):
    """Lets posts, runs or settings stand on both sides of a flag."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # Intermixed parsing is tried second, because in older Pythons it loses a leading `--`.
        arguments, rest = super().parse_known_args(args, namespace)
        if rest:
            plain = argparse.ArgumentParser(self.prog, parents=[self], add_help=False)
            plain.allow_abbrev = self.allow_abbrev
            with contextlib.suppress(TypeError):  # A parser with subcommands cannot mix.
                return plain.parse_known_intermixed_args(args, namespace)
        return arguments, rest
