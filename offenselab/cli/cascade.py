"""`offenselab cascade`"""

import argparse

from offenselab.cli.arguments import add_derived_run
from offenselab.operations.cascading import DEFAULT_TOLERANCE, build_cascade


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        metavar="F1",
        help="The macro-F1 that speed may cost. Default: %(default)s.",
    )
    add_derived_run(parser)


def run(arguments: argparse.Namespace) -> None:
    build_cascade(
        arguments.source,
        arguments.output_dir,
        tolerance=arguments.tolerance,
        data_dir=arguments.data_dir,
        overwrite=arguments.overwrite,
    )
