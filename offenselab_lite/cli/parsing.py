"""Reads a command line whose posts, runs or settings may stand on both sides of a flag."""

import argparse
import contextlib
from collections.abc import Sequence


def parse(parser: argparse.ArgumentParser, argv: Sequence[str] | None = None) -> argparse.Namespace:
    # Mixing is the second try, because older Pythons lose `--` in it.
    if parser.parse_known_args(argv)[1]:
        with contextlib.suppress(TypeError):  # A parser with subcommands cannot mix.
            return parser.parse_intermixed_args(argv)
    return parser.parse_args(argv)
