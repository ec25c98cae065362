"""`offenselab threshold`"""

import argparse

from offenselab.cli.arguments import add_derived_run, add_setting, path
from offenselab.console import log
from offenselab.evaluation.policies import PolicyAim
from offenselab.evaluation.promises import Aim
from offenselab.operations.policy_setting import set_policy
from offenselab.operations.thresholding import set_threshold
from offenselab.settings.files import FileOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "--label with one of --precision and --recall moves that label's threshold. Anything else "
        "sets a policy, which says of each post: keep, review or remove."
    )
    flag = parser.add_argument
    flag("--label", help="The label to act on. In a policy, by default any but the harmless one.")
    flag(
        "--precision",
        type=float,
        metavar="P",
        help="The share of flags or removals that must be right.",
    )
    flag("--recall", type=float, metavar="R", help="The share of abuse that must not be kept.")
    flag(
        "--review_share",
        type=float,
        metavar="S",
        help="The share of all posts that people can review.",
    )
    rate = parser.add_mutually_exclusive_group().add_argument
    rate("--base_rate", type=float, metavar="B", help="The share of real traffic that is abusive.")
    rate(
        "--base_rate_file",
        type=path,
        metavar="FILE",
        help="Unlabelled traffic to estimate it from.",
    )
    add_setting(parser, "text_column", "The column of --base_rate_file that holds the posts.")
    add_derived_run(parser)


def run(arguments: argparse.Namespace) -> None:
    levels = {
        name: getattr(arguments, name)
        for name in ("precision", "recall", "review_share", "base_rate")
    }
    given = {name: level for name, level in levels.items() if level is not None}
    if arguments.text_column and not arguments.base_rate_file:
        log.warning("--text_column does nothing here. It acts with a --base_rate_file.")
    common = {"data_dir": arguments.data_dir, "overwrite": arguments.overwrite}
    if (
        arguments.label
        and list(given) in (["precision"], ["recall"])
        and not arguments.base_rate_file
    ):
        set_threshold(
            arguments.source, Aim(arguments.label, *given.popitem()), arguments.output_dir, **common
        )
        return
    set_policy(
        arguments.source,
        PolicyAim(**levels, label=arguments.label),
        arguments.output_dir,
        traffic_file=arguments.base_rate_file,
        options=FileOptions(text_column=arguments.text_column),
        **common,
    )
