"""The `offenselab-lite` command, and what every command with subcommands shares."""

import argparse
import importlib
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from offenselab_lite import __version__
from offenselab_lite.cli.exits import exiting_cleanly
from offenselab_lite.cli.parsing import MixingParser


class Command(NamedTuple):
    module: str  # The module defines `add_arguments(parser)` and `run(arguments)`.
    summary: str


COMMANDS = {
    "score": Command("offenselab_lite.cli.score", "Label posts, by default with the ready model."),
    "serve": Command(
        "offenselab_lite.cli.serve", "Answer as Perspective and OpenAI moderation do."
    ),
}


def main(argv: list[str] | None = None) -> None:
    with exiting_cleanly():
        parse_command("offenselab-lite", "Score posts, without TensorFlow.", COMMANDS, argv)()


def parse_command(
    program: str, description: str, commands: Mapping[str, Command], argv: list[str] | None
) -> Callable[[], None]:
    """Returns the command that `argv` asks for, ready to run."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(program, description=description)
    parser.add_argument("--version", action="version", version=__version__)
    choices = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=MixingParser)
    for name, (module_name, summary) in commands.items():
        command = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:  # Only the chosen command pays for its imports.
            module = importlib.import_module(module_name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    with exiting_cleanly():
        try:
            arguments = parser.parse_args(argv)
        finally:
            sys.stdout.flush()  # --help may have gone into a closed pipe.
    return lambda: arguments.run(arguments)
