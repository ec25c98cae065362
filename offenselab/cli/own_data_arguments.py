"""The flags of `own_data_flags` and `file_flags`, for subcommands."""

import argparse

from offenselab.data.own.description import HELP, OwnData
from offenselab.tabular.options import FORMATS


def add_own_data(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "your own posts", "They are the task custom. The flags are run_classifier's."
    )
    for name in ("train_file", "dev_file", "test_file"):
        group.add_argument(f"--{name}", metavar="FILE", help=HELP[name].replace("%", "%%"))
    add_file_options(group)


def add_file_options(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--label_map", metavar="OLD=NEW,...", help=HELP["label_map"])
    for name in (
        "text_column",
        "label_column",
        "label_columns",
        "label_separator",
        "encoding",
        "separator",
        "sheet",
    ):
        add(f"--{name}", metavar="NAME")
    add("--header_row", type=int, metavar="N")
    add("--file_format", choices=FORMATS)


def own_data_from(arguments: argparse.Namespace) -> OwnData:
    return OwnData.from_settings(vars(arguments))
