"""`offenselab pretrain`"""

import argparse

from offenselab.cli.arguments import add_overwrite, add_settings, path
from offenselab.experiment.pretraining import pretrain
from offenselab.settings.request import PRETRAINING_SETTINGS, Request

_OWN_HELP = {
    "model": "The encoder. Default: that of --init_checkpoint, or else albert_base.",
    "init_checkpoint": "Other weights to start from: a hub id, a folder or an earlier pretraining.",
    "task": "Clean the posts as for this public task. Without FILE, use its training posts.",
    "recipe": "The recipe of --task whose cleaning is used.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("posts", nargs="?", type=path, metavar="FILE", help="Posts, as for --predict_file.")
    flag("--output_dir", required=True, type=path, metavar="DIR", help="The same command resumes.")
    add_overwrite(parser, "the pretraining that is in --output_dir")
    for name, text in _OWN_HELP.items():
        flag(f"--{name}", metavar="NAME", help=text)
    add_settings(parser, *(name for name in PRETRAINING_SETTINGS if name not in _OWN_HELP))


def run(arguments: argparse.Namespace) -> None:
    pretrain(arguments.posts, arguments.output_dir, Request.from_dict(vars(arguments)))
