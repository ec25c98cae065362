"""`offenselab compare`"""

import argparse
from pathlib import Path

from offenselab.comparison import compare
from offenselab.console import log
from offenselab.experiment.input_protection import protect_inputs
from offenselab.report.formats import FORMATS
from offenselab.report.tables import render
from offenselab.runs.saved import run_folders
from offenselab_lite.errors import UserError
from offenselab_lite.files import write_text

_FORMAT_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="A run's folder, or a folder of runs."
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
    parser.add_argument("--output", type=_file, metavar="FILE", help="Default: standard output.")
    parser.add_argument("--html", type=_file, metavar="FILE", help="Also write a page with charts.")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output and arguments.html and output.resolve() == arguments.html.resolve():
        raise UserError(f"--output and --html are both {output}. Pass two different files.")
    comparison = compare(arguments.runs, bootstrap=arguments.bootstrap, t_test=arguments.t_test)
    if output or arguments.html:
        runs = [each for path in arguments.runs for each in run_folders(path.expanduser())]
        protect_inputs({"RUN": runs}, [output, arguments.html])
    for reason in comparison.skipped:
        log.warning(f"Skipped: {reason}")
    form = arguments.format or _FORMAT_BY_SUFFIX.get(output and output.suffix.lower(), "terminal")
    text = render(comparison, form, matrix=arguments.matrix, per_class=arguments.per_class)
    if output:
        # The byte-order mark is how Excel tells UTF-8.
        write_text(output, ("\ufeff" if form == "csv" else "") + text + "\n")
        log.info(f"The table is in {output}.")
    else:
        print(text)
    if arguments.html:
        from offenselab.report.pages import write_comparison_page

        write_comparison_page(comparison, arguments.html)
        if output or form == "terminal":  # Otherwise standard output is for a program.
            log.info(f"The page is in {arguments.html}.")


def _two_models(value: str) -> tuple[str, str]:
    first, _, second = value.partition(",")
    if not first or not second or "," in second:
        raise argparse.ArgumentTypeError("name two models, as in --t_test=ernie_base,albert_large")
    return first.strip(), second.strip()


def _file(value: str) -> Path:
    path = Path(value).expanduser()
    # Files are written by replacement, which must not befall a folder or a device.
    if path.exists() and not path.is_file():
        raise argparse.ArgumentTypeError(f"{path} is not a file")
    return path
