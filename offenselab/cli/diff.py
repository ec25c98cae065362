"""`offenselab diff`"""

import argparse
from collections import Counter

from offenselab.cli import sheets
from offenselab.cli.arguments import add_file_options, add_setting, own_data_from, path
from offenselab.escaping import one_line
from offenselab.operations.diffing import CHANGES, Diff, diff_models
from offenselab.plain_tables import table
from offenselab_lite.manifests import model_path
from offenselab_lite.plurals import counted

_SHOWN, _CHARACTERS = 10, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag(
        "old",
        type=model_path,
        metavar="OLD",
        help="The model in use: a run, an export or moderation.",
    )
    flag("new", type=model_path, metavar="NEW", help="The one that is to replace it.")
    add_setting(parser, "test_file", "Labelled posts that neither was trained on.", required=True)
    add_setting(parser, "harmless_label")
    flag("--output", type=path, metavar="FILE", help="Write every post whose decision changed.")
    sheets.add_arguments(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    own = own_data_from(arguments)
    if arguments.output:
        inputs = {"OLD": arguments.old, "NEW": arguments.new, **own.files}
        sheets.check_destination(arguments.output, inputs, arguments)
    diff = diff_models(arguments.old, arguments.new, own)
    print(_figures(diff), _changes(diff), *(f"Note: {note}" for note in diff.notes), sep="\n\n")
    if arguments.output:
        sheets.write_sheet(diff.changed, arguments.output, arguments)
        print(f"\nWrote {arguments.output}")


def _figures(diff: Diff) -> str:
    rows = [
        [
            name,
            *lead.scores[::-1],
            f"{lead.difference:+.3f}",
            "{:+.3f} to {:+.3f}".format(*lead.interval),
        ]
        for name, lead in diff.leads.items()
    ]
    low, high = diff.leads["macro-F1"].interval
    verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better or worse"
    heading = ["", "old", "new", "change", "paired 95% interval"]
    posts = counted(diff.posts, "post")
    return f"{table([heading, *rows])}\n\nOn {posts}, the new model is {verdict}."


def _changes(diff: Diff) -> str:
    rows = diff.changed.rows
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
