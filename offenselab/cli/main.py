"""The `offenselab` command: everything but training. Its options are made from the settings."""

import argparse
import inspect
import pkgutil

import offenselab
from offenselab.cli.entry import collect_garbage_seldom, guarded
from offenselab.settings import commands
from offenselab_lite.cli.main import Subcommand, parse_command, scoring_commands
from offenselab_lite.cli.parsing import add_options, parsed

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
        checked = parsed(command, arguments)
        collect_garbage_seldom()
        pkgutil.resolve_name(f"offenselab.{function}")(checked)

    def prepare(parser: argparse.ArgumentParser) -> None:
        parser.epilog = " ".join(epilog.split())
        parser.set_defaults(run=run)
        add_options(parser, command.options())

    return Subcommand(summary, prepare)


def _add_audits(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")
    for name, command in _AUDITS.items():
        summary, prepare = _made_from(command, "cli.audit:run")
        prepare(kinds.add_parser(name, help=summary, description=summary, allow_abbrev=False))
