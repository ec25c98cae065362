"""Arguments that several subcommands take."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from offenselab.data.own.description import FILE_FLAGS, OwnData
from offenselab.settings.files import FileOptions
from offenselab.settings.request import Request
from offenselab_lite.manifests import model_path

_METAVARS = {int: "N", float: "X", Path: "DIR"}


class Once(argparse.Action):
    """Refuses a repeated option where its setting says that only the last must not count."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _spelling: Any = None) -> None:
        setting = Request.declared()[self.dest]
        if setting.takes_one and getattr(namespace, self.dest) is not None:
            raise argparse.ArgumentError(None, setting.refusal_of_a_repeat)
        setattr(namespace, self.dest, value)


def add_settings(parser: argparse._ActionsContainer, *names: str) -> None:
    """Gives a subcommand the options that are made from these settings of run_classifier."""
    declared = Request.declared()
    for setting in (declared[name] for name in names):
        if setting.kind is bool:
            parser.add_argument(f"--{setting.name}", action="store_true", help=setting.help)
            continue
        metavar = "FILE" if setting.name in FILE_FLAGS else _METAVARS.get(setting.kind, "NAME")
        parser.add_argument(
            f"--{setting.name}",
            action=Once,
            type=path if setting.kind is Path else setting.kind,
            choices=setting.choices or None,
            default=setting.default,
            metavar=None if setting.choices else metavar,
            help=setting.help.replace("%", "%%"),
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
    parser: argparse.ArgumentParser, what: str = "the run that is in --output_dir"
) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"Replace {what}.")


def add_derived_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=model_path, metavar="RUN", help="A run that held its dev set out."
    )
    parser.add_argument(
        "--output_dir", type=path, metavar="DIR", help="The new run's folder. Default: beside RUN."
    )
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
