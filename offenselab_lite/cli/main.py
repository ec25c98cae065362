"""Runs the `offenselab-lite` command, and parses subcommands for it and for `offenselab`."""

import argparse
import pkgutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import offenselab_lite
from offenselab_lite.cli.exits import exiting_cleanly
from offenselab_lite.cli.parsing import MixingParser, add_options, parsed

_SUMMARIES = {
    "score": "Label posts, by default with the ready model.",
    "serve": "Answer as Perspective and OpenAI moderation do.",
}


class Subcommand(NamedTuple):
    summary: str
    # `prepare` adds the arguments, and sets the default `run` to the function that takes them.
    prepare: Callable[[argparse.ArgumentParser], None]


def main(argv: list[str] | None = None) -> None:
    with exiting_cleanly():
        commands = scoring_commands(offenselab_lite.load)
        parse_command("offenselab-lite", "Score posts, without TensorFlow.", commands, argv)()


def scoring_commands(load: Callable[..., object]) -> dict[str, Subcommand]:
    """Returns `score` and `serve`, which open their model with `load`."""

    def prepare(name: str, parser: argparse.ArgumentParser) -> None:
        command = pkgutil.resolve_name(f"offenselab_lite.cli.{name}:{name.title()}")
        add_options(parser, command.declared())
        parser.set_defaults(run=lambda arguments: parsed(command, arguments).run(load))

    return {name: Subcommand(text, partial(prepare, name)) for name, text in _SUMMARIES.items()}


def parse_command(
    program: str, description: str, commands: Mapping[str, Subcommand], argv: list[str] | None
) -> Callable[[], None]:
    """Returns the command that `argv` asks for, ready to run."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(program, description=description)
    parser.add_argument("--version", action="version", version=offenselab_lite.__version__)
    choices = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=MixingParser)
    for name, (summary, prepare) in commands.items():
        command = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:  # Only the chosen command pays for its imports.
            prepare(command)
    with exiting_cleanly():
        try:
            arguments = parser.parse_args(argv)
        finally:
            sys.stdout.flush()  # --help may have gone into a closed pipe.
    return lambda: arguments.run(arguments)
