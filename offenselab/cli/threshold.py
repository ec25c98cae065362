"""`offenselab threshold`"""

import argparse

from offenselab.cli.arguments import add_derived_run
from offenselab.evaluation.thresholds import Aim
from offenselab.experiment.thresholding import set_threshold


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", required=True, help="The label to set the threshold on.")
    aims = parser.add_mutually_exclusive_group(required=True)
    aims.add_argument(
        "--precision", type=float, metavar="P", help="The share of its flags that must be right."
    )
    aims.add_argument(
        "--recall", type=float, metavar="R", help="The share of its posts that must be flagged."
    )
    add_derived_run(parser)


def run(arguments: argparse.Namespace) -> None:
    measure = "recall" if arguments.precision is None else "precision"
    set_threshold(
        arguments.source,
        Aim(arguments.label, measure, getattr(arguments, measure)),
        arguments.output_dir,
        data_dir=arguments.data_dir,
        overwrite=arguments.overwrite,
    )
