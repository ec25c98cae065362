"""`offenselab ensemble`"""

import argparse

from offenselab.cli.arguments import add_overwrite, add_settings, at_least, path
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
    parser.add_argument(
        "--output_dir", required=True, type=path, metavar="DIR", help="The ensemble's own folder."
    )
    parser.add_argument(
        "--task",
        help="Calibrate it and fit its offsets for this task, on the members' pooled held-out "
        "answers. Runs of olid can also take olid_a, olid_b, olid_c, solid and solid's levels.",
    )
    scored = parser.add_mutually_exclusive_group()
    scored.add_argument(
        "--dev_only", action="store_true", help="Give its score on dev, and leave the tests alone."
    )
    scored.add_argument(
        "--eval_tasks",
        type=lambda names: [name for name in names.split(",") if name],
        metavar="A,B",
        help="The test sets to score. Default: those of the members' tasks.",
    )
    add_settings(parser, "data_dir")
    parser.add_argument(
        "--max_eval_examples",
        type=at_least(1),
        metavar="N",
        help="Score a sample of each test set.",
    )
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
