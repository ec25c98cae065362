"""The flags of `own_data_flags` and `file_flags`, for subcommands."""

import argparse

from offenselab.data.own.description import HELP, OwnData
from offenselab.tabular.options import FORMATS


def add_own_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "your own posts", "They are the task custom. The flags are run_classifier's."
    ).add_argument
    for name in ("train_file", "dev_file", "test_file"):
        add(f"--{name}", metavar="FILE", help=HELP[name].replace("%", "%%"))
    add("--label_map", metavar="OLD=NEW,...", help=HELP["label_map"])
    for name in ("text_column", "label_column", "encoding", "separator", "sheet"):
        add(f"--{name}", metavar="NAME")
    add("--header_row", type=int, metavar="N")
    add("--file_format", choices=FORMATS)


def own_data_from(arguments: argparse.Namespace) -> OwnData:
    return OwnData.from_settings(vars(arguments))
