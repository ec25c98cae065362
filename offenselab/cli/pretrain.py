"""`offenselab pretrain`"""

import argparse

from offenselab.cli.arguments import add_overwrite, add_setting, path
from offenselab.experiment.pretraining import pretrain
from offenselab.settings.request import PRETRAINING_SETTINGS, Request

_OWN_HELP = {
    "model": "The encoder. Default: that of --init_checkpoint, or else albert_base.",
    "init_checkpoint": "Other weights to start from: a hub id, a folder or an earlier pretraining.",
    "task": "Clean the posts as for this public task. Without FILE, use its training posts.",
    "recipe": "The recipe of --task whose cleaning is used.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "posts", nargs="?", type=path, metavar="FILE", help="Posts, as for --predict_file."
    )
    add_setting(parser, "output_dir", "The same command resumes.", required=True)
    add_overwrite(parser, "the pretraining that is in --output_dir")
    for name in dict.fromkeys([*_OWN_HELP, *PRETRAINING_SETTINGS]):
        add_setting(parser, name, _OWN_HELP.get(name, ""))


def run(arguments: argparse.Namespace) -> None:
    pretrain(arguments.posts, arguments.output_dir, Request.from_dict(vars(arguments)))
