"""Reads a command line whose posts, runs or settings may stand on both sides of a flag."""

import argparse
import contextlib
from typing import Any


class MixingParser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # Intermixed parsing is tried second, because in older Pythons it loses a leading `--`.
        arguments, rest = super().parse_known_args(args, namespace)
        if rest:
            plain = argparse.ArgumentParser(self.prog, parents=[self], add_help=False)
            plain.allow_abbrev = self.allow_abbrev
            with contextlib.suppress(TypeError):  # A parser with subcommands cannot mix.
                return plain.parse_known_intermixed_args(args, namespace)
        return arguments, rest
