"""`offenselab compare`"""

import argparse

from offenselab.cli.arguments import add_overwrite, path
from offenselab.comparison.comparing import compare
from offenselab.console import log
from offenselab.experiment.input_protection import protect_inputs
from offenselab.report.formats import FORMATS
from offenselab.report.tables import render
from offenselab.runs.saved import run_folders
from offenselab_lite.errors import UserError
from offenselab_lite.files import check_output, open_output

_FORMAT_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=path, metavar="RUN", help="A run's folder, or a folder of runs."
    )
    view = parser.add_argument_group("in place of the scores").add_mutually_exclusive_group()
    view.add_argument("--matrix", action="store_true", help="Training sets against test sets.")
    view.add_argument(
        "--bootstrap",
        action="store_true",
        help="A paired bootstrap between two runs, or the seeds of two experiments.",
    )
    view.add_argument(
        "--t_test",
        type=_two_models,
        metavar="MODEL,MODEL",
        help="A paired t-test between two models, across the datasets that both were trained on.",
    )
    parser.add_argument("--per_class", action="store_true", help="Each class's F1 too.")
    parser.add_argument(
        "--format", choices=FORMATS, help="Default: what --output's ending implies, else terminal."
    )
    parser.add_argument("--output", type=path, metavar="FILE", help="Default: standard output.")
    parser.add_argument("--html", type=path, metavar="FILE", help="Also write a page with charts.")
    add_overwrite(parser, "the files at --output and --html")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output and arguments.html and output.resolve() == arguments.html.resolve():
        raise UserError(f"--output and --html are both {output}. Pass two different files.")
    for file in filter(None, [output, arguments.html]):
        runs = [each for given in arguments.runs for each in run_folders(given)]
        protect_inputs({"RUN": runs}, [file])
        check_output(file, overwrite=arguments.overwrite)
    comparison = compare(arguments.runs, bootstrap=arguments.bootstrap, t_test=arguments.t_test)
    for reason in comparison.skipped:
        log.warning(f"Skipped: {reason}")
    form = arguments.format or _FORMAT_BY_SUFFIX.get(output and output.suffix.lower(), "terminal")
    text = render(comparison, form, matrix=arguments.matrix, per_class=arguments.per_class)
    if output:
        with open_output(output, overwrite=arguments.overwrite) as written:
            # The byte-order mark is how Excel tells UTF-8.
            written.write(f"{text}\n".encode("utf-8-sig" if form == "csv" else "utf-8"))
        log.info(f"The table is in {output}.")
    else:
        print(text)
    if arguments.html:
        from offenselab.report.pages import write_comparison_page

        write_comparison_page(comparison, arguments.html, overwrite=arguments.overwrite)
        if output or form == "terminal":  # Otherwise standard output is for a program.
            log.info(f"The page is in {arguments.html}.")


def _two_models(value: str) -> tuple[str, str]:
    first, _, second = value.partition(",")
    if not first or not second or "," in second:
        raise argparse.ArgumentTypeError("name two models, as in --t_test=ernie_base,albert_large")
    return first.strip(), second.strip()
