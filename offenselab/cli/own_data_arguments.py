"""The flags of `own_data_flags` and `file_flags`, for subcommands."""

import argparse
import functools
from typing import Any

from offenselab.data.own.description import HELP, OwnData
from offenselab.tabular.options import FORMATS
from offenselab_lite.errors import UserError

FILE_HELP = {
    "text_column": "The column with the posts. Default: the obvious one.",
    "label_column": "The column with the labels. Default: the obvious one.",
    "label_columns": "A column for each label: 0/1, yes/no or a share. Empty is unknown.",
    "label_separator": "What parts several labels in one cell.",
    "missing_labels": "Labels that stand for no label, as in N/A,skip. Their rows are left out.",
    "encoding": "Such as cp1252 or shift_jis. Default: told from the bytes.",
    "separator": "What parts the columns: a character, or tab.",
    "header_row": "The row with the columns' names, from 1. With 0 there is none, and they are "
    "1, 2, ...",
    "sheet": "The name of a workbook's sheet. Default: the one with posts.",
    "file_format": "Default: told from the file's name and start.",
}
_NOT_NAMES: dict[str, dict[str, Any]] = {
    "header_row": {"type": int, "metavar": "N"},
    "file_format": {"choices": FORMATS},
}
# Only the last of a repeated flag counts, and for these that would drop posts or labels.
_CURES_FOR_REPEATS = {
    "train_file dev_file test_file predict_file": "takes one file. Join yours into one",
    "text_column": "takes one column",
    "label_column": "takes one column. For several, pass --label_columns=a,b",
    "label_columns label_map missing_labels": "takes one list, with commas between its values",
}


def refuse_repeat(name: str) -> None:
    """Call this for a flag that is given again. Most may be, to override an earlier value."""
    for names, cure in _CURES_FOR_REPEATS.items():
        if name in names.split():
            raise UserError(f"--{name} {cure}. It is given more than once.")


class Once(argparse.Action):
    def __call__(self, _parser: Any, namespace: Any, value: Any, _spelling: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            try:
                refuse_repeat(self.dest)
            except UserError as error:
                raise argparse.ArgumentError(None, str(error)) from error
        setattr(namespace, self.dest, value)


def add_own_data(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "your own posts", "They are the task custom. The flags are run_classifier's."
    )
    for name in ("train_file", "dev_file", "test_file"):
        group.add_argument(
            f"--{name}", action=Once, metavar="FILE", help=HELP[name].replace("%", "%%")
        )
    add_file_options(group)


def add_file_options(parser: argparse._ActionsContainer) -> None:
    add = functools.partial(parser.add_argument, action=Once)
    add("--label_map", metavar="OLD=NEW,...", help=HELP["label_map"])
    for name, help_text in FILE_HELP.items():
        add(f"--{name}", help=help_text, **_NOT_NAMES.get(name, {"metavar": "NAME"}))


def own_data_from(arguments: argparse.Namespace) -> OwnData:
    return OwnData.from_settings(vars(arguments))
