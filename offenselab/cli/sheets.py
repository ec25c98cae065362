"""Where a command's sheet of posts goes."""

import argparse
from pathlib import Path

from offenselab.cli.arguments import add_overwrite
from offenselab.experiment.input_protection import Inputs, protect_inputs
from offenselab.operations.reviewing import Sheet
from offenselab.tabular import Row
from offenselab.tabular.source import format_by_name
from offenselab.tabular.writing import Layout, open_writer
from offenselab_lite.errors import UserError
from offenselab_lite.files import check_output, open_output
from offenselab_lite.limits import MAX_SHEET_ROWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overwrite(parser, "the file at --output")
    parser.add_argument(
        "--nospreadsheet_safe",
        action="store_true",
        help="Write the exact text to CSV or TSV, with no apostrophe before a formula.",
    )


def check_destination(output: Path, inputs: Inputs, arguments: argparse.Namespace) -> None:
    if output.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".jsonl"):
        raise UserError("Give --output a file that ends in .xlsx, .csv, .tsv or .jsonl.")
    protect_inputs(inputs, [output])
    check_output(output, overwrite=arguments.overwrite)


def write_sheet(sheet: Sheet, output: Path, arguments: argparse.Namespace) -> None:
    kind, is_safe = format_by_name(output) or "csv", not arguments.nospreadsheet_safe
    if kind == "xlsx" and len(sheet.rows) >= MAX_SHEET_ROWS:
        raise UserError("These are more rows than xlsx holds. Pass an --output that ends in .csv.")
    layout = Layout(kind, sheet.columns, spreadsheet_safe=is_safe, byte_order_mark=is_safe)
    with (
        open_output(output, overwrite=arguments.overwrite) as file,
        open_writer(file, layout) as write,
    ):
        write([Row(number, cells) for number, cells in enumerate(sheet.rows, 2)])
