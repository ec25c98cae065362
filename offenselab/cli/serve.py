"""`offenselab serve`"""

import argparse

import offenselab
from offenselab_lite.cli import serve

add_arguments = serve.add_arguments


def run(arguments: argparse.Namespace) -> None:
    serve.run(arguments, offenselab.load)
