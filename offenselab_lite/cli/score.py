"""Implements `offenselab-lite score`. `offenselab score` and an export's script run it too."""

import argparse
import io
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.model import Model
from offenselab_lite.networks import sharing_passes
from offenselab_lite.verdicts import Verdict

Loader = Callable[[str, str | None, bool], Model]  # It takes the arguments of `load`.

RULES_HELP = "A TOML file of allowed phrases, denied words, thresholds and a policy."
_LONGEST_LINE = 12 * MAX_POST_CHARACTERS + 8  # JSON may write a character as two \uXXXX.
_SHOWN_CHARACTERS = 60
_SHOWN_CAUSES = ("allow", "deny", "thresholds")  # The others are evident from a table's row.
_UNDECODED = re.compile("[\udc80-\udcff]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--model_dir",
        default=READY_MODEL,
        help="A run, a model or an export. Default: %(default)s, the ready model.",
    )
    parser.add_argument("--rules", help=RULES_HELP)
    add_exit_argument(parser)
    parser.add_argument(
        "--mask", action="store_true", help="Star out the words behind each post's labels."
    )
    parser.add_argument(
        "--format",
        choices=["table", "jsonl"],
        default="table" if sys.stdout.isatty() else "jsonl",
        help="Default: a table at a terminal, and elsewhere a line of JSON for each post.",
    )


def add_exit_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--noearly_exit",
        dest="early_exit",
        action="store_false",
        help="Send plainly harmless posts through all layers too. It is slower.",
    )


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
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
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace, load: Loader) -> None:
    batches = read_batches(arguments)
    model = load(arguments.model_dir, arguments.rules, arguments.early_exit)
    if arguments.format == "table":
        print(*(f"{label:>4}" for label in model.labels), "answer and post", sep="  ")
    for posts in batches:
        print_answers(model, posts, arguments.format, mask=arguments.mask)


def read_batches(arguments: argparse.Namespace) -> Iterator[list[str]]:
    """Checks the arguments at once, and reads standard input only as the batches are taken."""
    batch_size = arguments.batch_size
    if batch_size is None:
        batch_size = 1 if not arguments.posts and sys.stdin.isatty() else 256
    if batch_size < 1:
        arguments.refuse("--batch_size must be 1 or more.")
    if arguments.json and arguments.posts:
        arguments.refuse("--json is for standard input. Leave out either it or the posts.")
    if any(len(post) > MAX_POST_CHARACTERS for post in arguments.posts):
        raise UserError(f"A post is over {MAX_POST_CHARACTERS:,} characters. Split it.")
    posts = iter(arguments.posts or _read_posts(arguments.json))
    return iter(lambda: list(itertools.islice(posts, batch_size)), [])


@sharing_passes()  # Masking then need not score the posts again.
def print_answers(
    model: Model, posts: Sequence[str], form: str = "jsonl", *, mask: bool = False
) -> None:
    lines = []
    for verdict, post in zip(model.judge(posts), model.mask(posts) if mask else posts, strict=True):
        if form == "table":
            lines.append(_table_row(post, verdict, len(post) if mask else _SHOWN_CHARACTERS))
        else:
            masked = {"masked": post} if mask else {}
            lines.append(json.dumps(_answer(verdict, model.multi_label) | masked))
    print(*lines, sep="\n", flush=True)


def _read_posts(as_json: bool) -> Iterator[str]:
    stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="surrogateescape", newline="\n")
    for number, line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), 1):
        post = line.removesuffix("\n").removesuffix("\r")
        if "\0" in post:
            raise UserError(f"Line {number} holds a zero byte, as UTF-16 does. Save it as UTF-8.")
        if _UNDECODED.search(post):
            raise UserError(f"Line {number} is not UTF-8. Save it as UTF-8.")
        if as_json and len(line) < _LONGEST_LINE:
            post = _from_json(line, number)
        if len(post) > MAX_POST_CHARACTERS:
            raise UserError(f"Line {number} is over {MAX_POST_CHARACTERS:,} characters. Split it.")
        yield post


def _from_json(line: str, number: int) -> str:
    try:
        post = json.loads(line)
    except (ValueError, RecursionError):
        post = None
    if not isinstance(post, str):
        raise UserError(f'Line {number} is not a JSON string. With --json, write "a\\npost".')
    return post


def _answer(verdict: Verdict, multi_label: bool) -> dict[str, Any]:
    fields = {
        "prediction": verdict.labels if multi_label else verdict.labels[0],
        "flagged": verdict.flagged,
        "outcome": verdict.outcome,
        "decided_by": verdict.decided_by,
        "unsupported_language": verdict.unsupported_language,
        "probabilities": verdict.scores,
        "base_labels": verdict.base_labels,
        "base_probabilities": verdict.base_scores,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _table_row(post: str, verdict: Verdict, most: int) -> str:
    cells = [f"{share:{len(label)}.2f}" for label, share in verdict.scores.items()]
    named = ", ".join(verdict.labels) or "none"
    if verdict.outcome:
        named = f"{verdict.outcome} ({named})"
    if verdict.base_labels:
        named += f" ({', '.join(verdict.base_labels)})"
    if rules := [cause for cause in verdict.decided_by if cause.startswith(_SHOWN_CAUSES)]:
        named += f" [{'; '.join(rules)}]"
    # `repr` keeps a post's control characters away from the terminal.
    shown = repr(post[:most]) + "..." * (len(post) > most)
    return "  ".join([*cells, f"{named}: {shown}"])
