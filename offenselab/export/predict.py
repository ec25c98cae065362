"""Labels raw posts with the model in this folder, and writes one line of JSON for each.

python predict.py "a post" "another post"
python predict.py < posts.txt
"""

import argparse
import io
import itertools
import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from offenselab.export.served import load_export
from offenselab_lite.errors import UserError
from offenselab_lite.model import Model

_HERE = Path(__file__).resolve().parent


def load(folder: str | os.PathLike[str] = _HERE) -> Model:
    """The model, with `labels`, `predict(texts)` and `predict_proba(texts)`."""
    return load_export(Path(folder).expanduser())


def main() -> None:
    arguments = _parse_arguments()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # Faster, but off by default on AMD.
    if hasattr(signal, "SIGPIPE"):  # Ends quietly when a reader such as `head` has had enough.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    posts = iter(arguments.posts or _read_posts(arguments.json))
    try:
        model = load()
        while batch := list(itertools.islice(posts, arguments.batch_size)):
            print(*_answers(model, batch), sep="\n", flush=True)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("posts", nargs="*", help="Default: each line of standard input, in UTF-8.")
    parser.add_argument(
        "--json",
        action="store_true",
        help="Each line of input is a JSON string, so that a post can hold line breaks.",
    )
    parser.add_argument(
        "--batch_size",
        type=int,
        help="Posts to read before answering. Default: 256, or 1 at a terminal.",
    )
    arguments = parser.parse_args()
    if arguments.batch_size is None:
        arguments.batch_size = 1 if not arguments.posts and sys.stdin.isatty() else 256
    if arguments.batch_size < 1:
        parser.error("--batch_size must be 1 or more.")
    if arguments.json and arguments.posts:
        parser.error("--json is for standard input. Leave out either it or the posts.")
    return arguments


def _read_posts(as_json: bool) -> Iterator[str]:
    lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace", newline="\n")
    for number, line in enumerate(lines, 1):
        yield _from_json(line, number) if as_json else line.removesuffix("\n").removesuffix("\r")


def _from_json(line: str, number: int) -> str:
    try:
        post = json.loads(line)
    except ValueError:
        post = None
    if not isinstance(post, str):
        raise UserError(f'Line {number} is not a JSON string. With --json, write "a\\npost".')
    return post


def _answers(model: Model, posts: Iterable[str]) -> Iterator[str]:
    probabilities = model.predict_proba(posts)
    for prediction, row in zip(model.decide(probabilities), probabilities.tolist(), strict=True):
        by_label = dict(zip(model.labels, row, strict=True))
        yield json.dumps({"prediction": prediction, "probabilities": by_label})


if __name__ == "__main__":
    main()
