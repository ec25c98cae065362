"""`offenselab review`"""

import argparse
import dataclasses
import shlex
from pathlib import Path

from offenselab.cli import sheets
from offenselab.cli.arguments import add_file_options, own_data_from, path
from offenselab.console import log
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.tasks import require_known_names
from offenselab.operations.reviewing import doubtful_labels, worth_labelling
from offenselab.settings.files import FileOptions
from offenselab.tabular import cell_text, open_posts
from offenselab.tabular.names import LABEL_NAMES, matches
from offenselab.tabular.source import unpacked_name
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import READY_MODEL, model_path
from offenselab_lite.plurals import counted

_POSTS_TO_LABEL = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag(
        "train_file",
        metavar="FILE",
        help="With labels, they are checked. Without, posts are chosen.",
    )
    flag("--output", type=path, metavar="FILE", help="Default: FILE.review.xlsx, beside FILE.")
    flag(
        "--model_dir",
        type=model_path,
        help="The model that chooses unlabelled posts. Default: the ready one.",
    )
    flag(
        "--top",
        type=int,
        metavar="N",
        help=f"Default: every row of a labelled file, or {_POSTS_TO_LABEL} of an unlabelled one.",
    )
    sheets.add_arguments(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.top is not None and arguments.top < 1:
        raise UserError("--top must be 1 or more.")
    source, own = path(arguments.train_file), own_data_from(arguments)
    output = arguments.output or source.with_name(f"{unpacked_name(source).stem}.review.xlsx")
    inputs = {"FILE": source, "model_dir": arguments.model_dir}
    sheets.check_destination(output, inputs, arguments)
    has_labels = not arguments.model_dir and _has_labels(source, own.options)
    if is_whole := has_labels or own.options.label_column or own.options.label_columns:
        if arguments.model_dir:
            log.warning("--model_dir does nothing here: labels are judged by cross-validation.")
        require_known_names(own, [CUSTOM])
        sheet = doubtful_labels(own)
        sheet = dataclasses.replace(sheet, rows=sheet.rows[: arguments.top])
        task = "Correct the labels, from the top"
    else:
        if not arguments.model_dir:
            log.info(
                f"No labels were found in {source.name}, so the ready model chooses posts. To "
                "check labels, pass --label_column or --label_columns."
            )
        model_dir = arguments.model_dir or Path(READY_MODEL)
        count = arguments.top or _POSTS_TO_LABEL
        sheet, task = worth_labelling(source, own.options, model_dir, count), "Fill in the labels"
    sheets.write_sheet(sheet, output, arguments)
    flags = shlex.join([f"--train_file={output}", *sheet.flags])
    use = "add them to your log" if arguments.top or not is_whole else "train on them"
    log.info(
        f"Wrote {counted(len(sheet.rows), 'row')} to {output}. {task}, and {use}: {flags} reads it."
    )


def _has_labels(source: Path, options: FileOptions) -> bool:
    with open_posts(source, options, labelled=False) as table:
        is_named = bool(matches(table.columns, LABEL_NAMES))
    try:
        with open_posts(source, options, labelled=True) as table:
            votes = (vote for row in table.rows if table.label for vote in table.label.of(row))
            return any(cell_text(vote).strip() for vote in votes)
    except UserError:
        if is_named:  # There are labels, and the error says how to choose among them.
            raise
        return False
