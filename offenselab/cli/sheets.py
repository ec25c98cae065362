"""Where a command's sheet of posts goes."""

import argparse
from pathlib import Path

from offenselab.experiment.input_protection import Inputs, protect_inputs
from offenselab.experiment.reviewing import Sheet
from offenselab.tabular import Row
from offenselab.tabular.options import format_by_name
from offenselab.tabular.writing import Layout, open_writer
from offenselab_lite.errors import UserError
from offenselab_lite.files import staged
from offenselab_lite.limits import MAX_SHEET_ROWS


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="Replace the file at --output.")


def check_output(output: Path, inputs: Inputs, *, overwrite: bool) -> None:
    if output.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".jsonl") or output.is_dir():
        raise UserError("Give --output a file that ends in .xlsx, .csv, .tsv or .jsonl.")
    protect_inputs(inputs, [output])
    if output.exists() and not overwrite:
        raise UserError(
            f"{output} exists, and may hold someone's work. Move it, or pass --overwrite."
        )


def write_sheet(sheet: Sheet, output: Path) -> None:
    """People open it in a spreadsheet, so no post may be a formula."""
    kind = format_by_name(output) or "csv"
    if kind == "xlsx" and len(sheet.rows) >= MAX_SHEET_ROWS:
        raise UserError("These are more rows than xlsx holds. Pass an --output that ends in .csv.")
    layout = Layout(kind, sheet.columns, spreadsheet_safe=True)
    with staged(output) as scratch, scratch.open("wb") as file, open_writer(file, layout) as write:
        write([Row(number, cells) for number, cells in enumerate(sheet.rows, 2)])
