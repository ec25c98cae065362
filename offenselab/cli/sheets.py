"""`offenselab review` and `offenselab diff`, which both write a sheet of posts."""

import dataclasses
import shlex
from collections import Counter
from pathlib import Path

from offenselab.console import log
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.tasks import require_known_names
from offenselab.escaping import one_line
from offenselab.experiment.input_protection import Inputs, check_outputs
from offenselab.operations.diffing import CHANGES, Diff, diff_models
from offenselab.operations.reviewing import Sheet, doubtful_labels, worth_labelling
from offenselab.plain_tables import table
from offenselab.settings import commands
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, cell_text
from offenselab.tabular.names import LABEL_NAMES, matches
from offenselab.tabular.posts import open_posts
from offenselab.tabular.source import format_by_name, unpacked_name
from offenselab.tabular.writing import Layout, open_writer
from offenselab_lite.errors import UserError
from offenselab_lite.files import open_output
from offenselab_lite.limits import MAX_SHEET_ROWS
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.plurals import counted

_SHOWN, _CHARACTERS = 10, 60


def review(command: commands.Review) -> None:
    source, own = command.train_file, OwnData.of(command.spec)
    output = command.output or source.with_name(f"{unpacked_name(source).stem}.review.xlsx")
    _check_destination(output, {"FILE": source, "model_dir": command.model_dir}, command)
    has_labels = not command.model_dir and _has_labels(source, own.options)
    if is_whole := has_labels or own.options.label_column or own.options.label_columns:
        if command.model_dir:
            log.warning("--model_dir does nothing here: labels are judged by cross-validation.")
        require_known_names(own, [CUSTOM])
        sheet = doubtful_labels(own)
        sheet = dataclasses.replace(sheet, rows=sheet.rows[: command.top])
        task = "Correct the labels, from the top"
    else:
        if not command.model_dir:
            log.info(
                f"No labels were found in {source.name}, so the ready model chooses posts. To "
                "check labels, pass --label_column or --label_columns."
            )
        model_dir = command.model_dir or Path(READY_MODEL)
        count = command.top or commands.POSTS_TO_LABEL
        sheet, task = worth_labelling(source, own.options, model_dir, count), "Fill in the labels"
    _write(sheet, output, command)
    flags = shlex.join([f"--train_file={output}", *sheet.flags])
    use = "add them to your log" if command.top or not is_whole else "train on them"
    log.info(
        f"Wrote {counted(len(sheet.rows), 'row')} to {output}. {task}, and {use}: {flags} reads it."
    )


def diff(command: commands.Diff) -> None:
    own, output = OwnData.of(command.spec), command.output
    if output:
        _check_destination(output, {"OLD": command.old, "NEW": command.new, **own.files}, command)
    found = diff_models(command.old, command.new, own)
    print(_figures(found), _changes(found), *(f"Note: {note}" for note in found.notes), sep="\n\n")
    if output:
        _write(found.changed, output, command)
        print(f"\nWrote {output}")


def _check_destination(output: Path, inputs: Inputs, command: commands.WriteSheet) -> None:
    if output.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".jsonl"):
        raise UserError("Give --output a file that ends in .xlsx, .csv, .tsv or .jsonl.")
    check_outputs(inputs, [output], overwrite=command.overwrite)


def _write(sheet: Sheet, output: Path, command: commands.WriteSheet) -> None:
    kind, is_safe = format_by_name(output) or "csv", not command.nospreadsheet_safe
    if kind == "xlsx" and len(sheet.rows) >= MAX_SHEET_ROWS:
        raise UserError("These are more rows than xlsx holds. Pass an --output that ends in .csv.")
    layout = Layout(kind, sheet.columns, spreadsheet_safe=is_safe, byte_order_mark=is_safe)
    with (
        open_output(output, overwrite=command.overwrite) as file,
        open_writer(file, layout) as write,
    ):
        write([Row(number, cells) for number, cells in enumerate(sheet.rows, 2)])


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


def _figures(found: Diff) -> str:
    rows = [
        [
            name,
            *lead.scores[::-1],
            f"{lead.difference:+.3f}",
            "{:+.3f} to {:+.3f}".format(*lead.interval),
        ]
        for name, lead in found.leads.items()
    ]
    low, high = found.leads["macro-F1"].interval
    verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better or worse"
    heading = ["", "old", "new", "change", "paired 95% interval"]
    posts = counted(found.posts, "post")
    return f"{table([heading, *rows])}\n\nOn {posts}, the new model is {verdict}."


def _changes(found: Diff) -> str:
    rows = found.changed.rows
    if not rows:
        return "No decision changed."
    counts = Counter(row[-1] for row in rows)
    tally = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES if counts[change])
    shown = [
        [change, *labels, one_line(post)[:_CHARACTERS]]
        for _, post, *labels, change in rows[:_SHOWN]
    ]
    listing = table([["", "label", "old", "new", "post"], *shown], left=5)
    return f"Decisions that differ: {tally}.\n{listing}"
