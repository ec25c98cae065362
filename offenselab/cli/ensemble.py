"""`offenselab ensemble`"""

import argparse

from offenselab.cli.arguments import add_overwrite, add_setting
from offenselab.operations.ensemble import build_ensemble
from offenselab_lite.manifests import model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=model_path,
        metavar="RUN",
        help="A run's folder, or a folder of runs.",
    )
    add_setting(parser, "output_dir", "The ensemble's own folder.", required=True)
    add_setting(
        parser,
        "task",
        "Calibrate it and fit its offsets for this task, on the members' pooled held-out "
        "answers. Runs of olid can also take olid_a, olid_b, olid_c, solid and solid's levels.",
    )
    scored = parser.add_mutually_exclusive_group()
    scored.add_argument(
        "--dev_only", action="store_true", help="Give its score on dev, and leave the tests alone."
    )
    add_setting(
        scored, "eval_tasks", "The test sets to score. Default: those of the members' tasks."
    )
    add_setting(parser, "data_dir")
    add_setting(parser, "max_eval_examples", "Score a sample of each test set.")
    add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    build_ensemble(
        arguments.runs,
        arguments.output_dir,
        arguments.eval_tasks,
        data_dir=arguments.data_dir,
        max_eval_examples=arguments.max_eval_examples,
        overwrite=arguments.overwrite,
        dev_only=arguments.dev_only,
        task=arguments.task,
    )
