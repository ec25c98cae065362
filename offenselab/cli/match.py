"""`offenselab match`"""

import argparse

from offenselab.cli.arguments import add_overwrite, add_setting, add_settings, path
from offenselab.operations.matching import match_scores
from offenselab.settings.files import FileOptions
from offenselab_lite.manifests import READY_MODEL, model_path

_FILE_OPTIONS = [name for name in FileOptions.declared() if "label" not in name]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("file", type=path, metavar="FILE", help="Posts, with the old service's scores.")
    flag(
        "--score_column",
        action="append",
        default=[],
        metavar="NAMES",
        help="The scores to match, as in toxicity,threat or rudeness=insult. Default: all that "
        "are named after a label or one of Perspective's attributes.",
    )
    add_setting(parser, "output_dir", "The new model's folder.", required=True)
    flag(
        "--model_dir",
        type=model_path,
        default=READY_MODEL,
        metavar="MODEL",
        help="A multi-label model to start from. Default: the ready model.",
    )
    add_overwrite(parser)
    add_settings(parser, *_FILE_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    match_scores(
        arguments.file,
        arguments.output_dir,
        ",".join(arguments.score_column),
        model_dir=arguments.model_dir,
        options=FileOptions(**{name: getattr(arguments, name) for name in _FILE_OPTIONS}),
        overwrite=arguments.overwrite,
    )
