"""The `offenselab` command: everything but training."""

import argparse
import importlib
import sys

from offenselab.cli.entry import guarded
from offenselab_lite import __version__

# Each is a module of this package, with `add_arguments(parser)` and `run(arguments)`.
_COMMANDS = {
    "compare": "Tables, matrices and significance tests over finished runs.",
    "ensemble": "Average the models of several runs into one, and score it.",
    "threshold": "Set a run's model to a wanted precision or recall on one label.",
    "cascade": "Speed a run's network up, with a linear model for the easy posts.",
    "report": "Write a run's report.html again.",
    "audit": "Examine datasets and models for leaks, shortcuts and bias.",
}


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        "offenselab", description="Compare, adjust and examine what run_classifier trained."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:  # Only the chosen command pays for its imports.
            module = importlib.import_module(f"offenselab.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    guarded(lambda: arguments.run(arguments))
