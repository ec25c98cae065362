"""Arguments that several subcommands take."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from offenselab.data.own.description import FILE_FLAGS, OwnData
from offenselab.settings.files import FileOptions
from offenselab.settings.request import Request
from offenselab_lite.manifests import model_path

_METAVARS = {int: "N", float: "X", Path: "DIR", tuple: "A,B"}


class _Checked(argparse.Action):
    """Checks a value against its setting, and refuses a repeat that would lose posts or labels."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _spelling: Any = None) -> None:
        setting = Request.declared()[self.dest]
        if setting.takes_one and getattr(namespace, self.dest) is not None:
            raise argparse.ArgumentError(None, setting.refusal_of_a_repeat)
        setattr(namespace, self.dest, setting.checked(value))


def add_settings(parser: argparse._ActionsContainer, *names: str) -> None:
    """Gives a subcommand the options that are made from these settings of run_classifier."""
    for name in names:
        add_setting(parser, name)


def add_setting(
    parser: argparse._ActionsContainer, name: str, own_help: str = "", *, required: bool = False
) -> None:
    """Adds one setting as an option. `own_help` says what it means in this subcommand."""
    setting = Request.declared()[name]
    help_text = (own_help or setting.help).replace("%", "%%")
    if setting.kind is bool:
        parser.add_argument(f"--{name}", action="store_true", help=help_text)
        return
    metavar = "FILE" if name in FILE_FLAGS else _METAVARS.get(setting.kind, "NAME")
    parser.add_argument(
        f"--{name}",
        action=_Checked,
        type=setting.kind if setting.kind in (int, float) else str,
        choices=setting.choices or None,
        default=setting.default,
        required=required,
        metavar=None if setting.choices else metavar,
        help=help_text,
    )


def add_file_options(parser: argparse._ActionsContainer) -> None:
    add_settings(parser, "label_map", *FileOptions.declared())


def add_own_data(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "your own posts", "They are the task custom. The flags are run_classifier's."
    )
    add_settings(group, *FILE_FLAGS)
    add_file_options(group)


def own_data_from(arguments: argparse.Namespace) -> OwnData:
    return OwnData.from_settings(vars(arguments))


def add_overwrite(
    parser: argparse._ActionsContainer, what: str = "the run that is in --output_dir"
) -> None:
    add_setting(parser, "overwrite", f"Replace {what}.")


def add_derived_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=model_path, metavar="RUN", help="A run that held its dev set out."
    )
    add_setting(parser, "output_dir", "The new run's folder. Default: beside RUN.")
    add_settings(parser, "data_dir")
    add_overwrite(parser)


def path(value: str) -> Path:
    return Path(value).expanduser()


def at_least(least: int) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if value.isdecimal() and int(value) >= least:
            return int(value)
        raise argparse.ArgumentTypeError(f"give a whole number of {least} or more, not {value!r}")

    return parse
