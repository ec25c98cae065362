"""The `offenselab` command: everything but training. Its options are made from the settings."""

import argparse
import collections
import inspect
import pkgutil
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import offenselab
from offenselab.cli.entry import guarded, without_empty
from offenselab.settings import commands
from offenselab.settings.fields import Setting
from offenselab_lite.cli.exits import fail
from offenselab_lite.cli.main import Subcommand, parse_command, scoring_commands
from offenselab_lite.errors import UserError

_METAVARS = {int: "N", float: "X", Path: "PATH", tuple: "A,B"}
_AUDITS: dict[str, type[commands.Audit]] = {
    "repeats": commands.AuditRepeats,
    "words": commands.AuditWords,
    "terms": commands.AuditTerms,
    "probe": commands.AuditProbe,
    "hatecheck": commands.AuditHateCheck,
    "implicit": commands.AuditImplicit,
}


def main(argv: list[str] | None = None) -> None:
    description = "Score posts, and compare, adjust and examine what run_classifier trained."
    guarded(parse_command("offenselab", description, subcommands(), argv))


def subcommands() -> dict[str, Subcommand]:
    return scoring_commands(offenselab.load) | {
        "match": _made_from(commands.Match, "operations.matching:match_scores"),
        "compare": _made_from(commands.Compare, "cli.compare:run"),
        "search": _made_from(commands.Search, "cli.search:run"),
        "pretrain": _made_from(commands.Pretrain, "experiment.pretraining:pretrain"),
        "ensemble": _made_from(commands.Ensemble, "operations.ensemble:build_ensemble"),
        "threshold": _made_from(commands.Threshold, "operations.thresholding:set_threshold"),
        "review": _made_from(commands.Review, "cli.sheets:review"),
        "diff": _made_from(commands.Diff, "cli.sheets:diff"),
        "cascade": _made_from(commands.Cascade, "operations.cascading:build_cascade"),
        "report": _made_from(commands.Report, "experiment.pipeline:report_again"),
        "audit": Subcommand(str(commands.Audit.__doc__), _add_audits),
    }


def _made_from(command: type[commands.Command], function: str) -> Subcommand:
    """`function` names what takes the command. It is imported only if it runs, to start quickly."""
    summary, _, epilog = str(inspect.getdoc(command)).partition("\n\n")

    def run(arguments: argparse.Namespace) -> None:
        try:
            checked = command.from_dict(without_empty(vars(arguments), command.options()))
        except UserError as error:
            fail(str(error), status=2)  # As argparse does for a wrong flag.
        pkgutil.resolve_name(f"offenselab.{function}")(checked)

    def prepare(parser: argparse.ArgumentParser) -> None:
        parser.epilog = " ".join(epilog.split())
        parser.set_defaults(run=run)
        rivals: dict[str, Any] = collections.defaultdict(parser.add_mutually_exclusive_group)
        for setting in command.options().values():
            _add_option(rivals[setting.one_of] if setting.one_of else parser, setting)

    return Subcommand(summary, prepare)


def _add_audits(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")
    for name, command in _AUDITS.items():
        summary, prepare = _made_from(command, "cli.audit:run")
        prepare(kinds.add_parser(name, help=summary, description=summary, allow_abbrev=False))


def _add_option(parser: argparse.ArgumentParser, setting: Setting) -> None:
    """An option that is not passed stays None, which `from_dict` takes for its default."""
    is_required = setting.default is MISSING
    how: dict[str, Any] = {"help": setting.help_with_default.replace("%", "%%")}
    if setting.positional:
        if setting.kind is list:
            how["nargs"] = "+" if is_required else "*"
        elif not is_required:
            how["nargs"] = "?"
        parser.add_argument(setting.name, metavar=setting.positional, **how)
    elif setting.kind is bool:
        parser.add_argument(f"--{setting.name}", action="store_true", default=None, **how)
    else:
        kind = Path if setting.is_path else setting.kind
        parser.add_argument(
            f"--{setting.name}",
            action="append" if kind is list else _Once if setting.takes_one else "store",
            type=kind if kind in (int, float) else str,
            choices=setting.choices or None,
            required=is_required,
            metavar=None if setting.choices else _METAVARS.get(kind, "NAME"),
            **how,
        )


class _Once(argparse.Action):
    """Refuses a repeat that would lose posts or labels."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _spelling: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            refusal = commands.Command.declared()[self.dest].refusal_of_a_repeat
            raise argparse.ArgumentError(None, refusal)
        setattr(namespace, self.dest, value)
