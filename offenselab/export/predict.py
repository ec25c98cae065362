"""Labels raw posts with the model in this folder, and writes one line of JSON for each.

python predict.py "a post" "another post"
python predict.py < posts.txt
"""

import argparse
import os
from pathlib import Path

from offenselab.models.served import load_export
from offenselab_lite.cli import score
from offenselab_lite.cli.exits import exiting_cleanly
from offenselab_lite.cli.parsing import MixingParser, add_options, parsed
from offenselab_lite.files import expanded
from offenselab_lite.model import Model

_HERE = Path(__file__).resolve().parent


def load(folder: str | os.PathLike[str] = _HERE) -> Model:
    """Opens the model, which has `labels`, `predict(texts)` and `predict_proba(texts)`."""
    return load_export(expanded(folder))


def main() -> None:
    parser = MixingParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser, score.Input.declared())
    with exiting_cleanly():
        batches, model = parsed(score.Input, parser.parse_args()).batches(), load()
        for posts in batches:
            score.print_answers(model, posts)


if __name__ == "__main__":
    main()
