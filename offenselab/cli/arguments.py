"""Arguments that several subcommands take."""

import argparse
from collections.abc import Callable
from pathlib import Path

from offenselab_lite.manifests import model_path


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data_dir",
        type=path,
        metavar="DIR",
        help="One folder per corpus. Default: $OFFENSELAB_DATA_DIR, else your cache.",
    )


def add_overwrite(
    parser: argparse.ArgumentParser, what: str = "the run that is in --output_dir"
) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"Replace {what}.")


def add_derived_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=model_path, metavar="RUN", help="A run that held its dev set out."
    )
    parser.add_argument(
        "--output_dir", type=path, metavar="DIR", help="The new run's folder. Default: beside RUN."
    )
    add_data_dir(parser)
    add_overwrite(parser)


def path(value: str) -> Path:
    return Path(value).expanduser()


def at_least(least: int) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if value.isdecimal() and int(value) >= least:
            return int(value)
        raise argparse.ArgumentTypeError(f"give a whole number of {least} or more, not {value!r}")

    return parse
