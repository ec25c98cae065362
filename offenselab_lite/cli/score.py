"""Implements `offenselab-lite score`. `offenselab score` and an export's script run it too."""

import io
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.model import Model
from offenselab_lite.model_options import MODEL_HELP, ModelOptions
from offenselab_lite.networks import sharing_passes
from offenselab_lite.options import Empty, Option, Options, Range, option
from offenselab_lite.verdicts import Verdict

Loader = Callable[[str, Path | None, bool], Model]  # It takes the arguments of `load`.

_LONGEST_LINE = 12 * MAX_POST_CHARACTERS + 8  # JSON may write a character as two \uXXXX.
_SHOWN_CHARACTERS = 60
_SHOWN_CAUSES = ("allow", "deny", "thresholds")  # The others are evident from a table's row.
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, kw_only=True)
class Input(Options[Option]):
    """Says where the posts come from. An export's script takes only these options."""

    posts: list[str] | None = option(
        None, "Default: each line of standard input, in UTF-8.", positional="POSTS"
    )
    json: bool = option(
        False, "Each line of input is a JSON string, so that a post can hold line breaks."
    )
    batch_size: int | None = option(
        None, "Posts to read before answering. Default: 256, or 1 at a terminal.", Range(1)
    )

    def __post_init__(self) -> None:
        if self.json and self.posts:
            raise UserError("--json is for standard input. Leave out either it or the posts.")

    def batches(self) -> Iterator[list[str]]:
        """Checks the given posts at once, and reads standard input only as batches are taken."""
        if any(len(post) > MAX_POST_CHARACTERS for post in self.posts or ()):
            raise UserError(f"A post is over {MAX_POST_CHARACTERS:,} characters. Split it.")
        size = self.batch_size or (1 if not self.posts and sys.stdin.isatty() else 256)
        posts = iter(self.posts or _read_posts(self.json))
        return iter(lambda: list(itertools.islice(posts, size)), [])


@dataclass(frozen=True, kw_only=True)
class Score(ModelOptions, Input):
    model_dir: str = option(READY_MODEL, MODEL_HELP, is_path=True, if_empty=Empty.REFUSED)
    mask: bool = option(False, "Star out the words behind each post's labels.")
    format: str | None = option(
        None,
        "Default: a table at a terminal, and elsewhere a line of JSON for each post.",
        choices=("table", "jsonl"),
    )

    def run(self, load: Loader) -> None:
        batches, model = self.batches(), load(self.model_dir, self.rules, self.early_exit)
        form = self.format or ("table" if sys.stdout.isatty() else "jsonl")
        if form == "table":
            print(*(f"{label:>4}" for label in model.labels), "answer and post", sep="  ")
        for posts in batches:
            print_answers(model, posts, form, mask=self.mask)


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
