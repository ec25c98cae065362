"""`offenselab report`: writes a run's page again."""

import argparse

from offenselab.cli.arguments import add_settings, path
from offenselab.experiment.pipeline import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=path, metavar="RUN", help="A finished run's folder.")
    add_settings(parser, "data_dir")


def run(arguments: argparse.Namespace) -> None:
    print(write_report(arguments.folder, arguments.data_dir))
