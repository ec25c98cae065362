"""`offenselab score`"""

import argparse

import offenselab
from offenselab_lite.cli import score

add_arguments = score.add_arguments


def run(arguments: argparse.Namespace) -> None:
    score.run(arguments, offenselab.load)
