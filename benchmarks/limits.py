"""Time and memory below each limit on files, and the time to the refusal past it."""

import gzip
import json
import logging
import resource
import sys
import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from benchmarks.turns import Turn, Work, contender, serve
from offenselab.plain_tables import table
from offenselab_lite import limits
from offenselab_lite.errors import UserError

_MEMORY_CAP = 2 * 10**9
_WORDS = "what a lovely day for you and that utter clown next door "


class Dimension(NamedTuple):
    write: Callable[[Path, int], None]
    file_name: str
    usual: int
    past_limit: int | None
    trains: bool = False


def _write(path: Path, pieces: Iterable[str]) -> None:
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
        file.writelines(pieces)


def _words(length: int) -> str:
    return (_WORDS * (length // len(_WORDS) + 1))[:length]


def _rows(path: Path, size: int) -> None:
    _write(path, ["id,text\n", *(f"{n},{n} {_WORDS}\n" for n in range(size))])


def _long_posts(path: Path, size: int) -> None:
    rows = (f"{f'{chr(97 + n) * 2} {_words(size)}'[:size]},kind{n % 2}\n" for n in range(12))
    _write(path, ["text,label\n", *rows])


def _long_line(path: Path, size: int) -> None:
    _write(path, ["text,notes\nhello,", *repeat(_words(1000), size // 1000), "\n"])


def _columns(path: Path, size: int) -> None:
    header = "text" + "".join(f",c{n}" for n in range(size - 1))
    _write(path, [header, *repeat("\nhello" + ",1" * (size - 1), 100)])


def _document(path: Path, size: int) -> None:
    post = json.dumps({"text": "hello", "notes": _words(968)})
    _write(path, ["[\n", *repeat(f"{post},\n", size // 1000), post, "]"])


def _keys(path: Path, size: int) -> None:
    _write(
        path, (f'{{"text": "hello", "key{n % (size - 1)}": 1}}\n' for n in range(max(size, 2000)))
    )


def _nesting(path: Path, size: int) -> None:
    nested = "[" * (size - 1) + "]" * (size - 1)
    _write(path, repeat(f'{{"text": "hello", "thread": {nested}}}\n', 1000))


def _sheet(path: Path, size: int) -> None:
    """Past the limit, it has one row with that number."""
    import openpyxl

    book, is_past = openpyxl.Workbook(), size > limits.MAX_SHEET_ROWS
    for row in chain([["id", "text"]], ([n, f"{n} {_WORDS}"] for n in range(is_past or size))):
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    with zipfile.ZipFile(path, "w") as edited:
        for name, part in parts.items():
            edited.writestr(name, part.replace(b'r="2"', b'r="%d"' % size) if is_past else part)


def _labels(path: Path, size: int) -> None:
    words = ("".join(chr(97 + int(digit)) for digit in str(n)) for n in range(1000))
    _write(path, ["text,label\n", *(f"{w} {_WORDS},kind{n % size}\n" for n, w in enumerate(words))])


_DIMENSIONS = {
    "rows": Dimension(_rows, "posts.csv", 3000, None),
    "characters in a post, to score": Dimension(_long_posts, "posts.csv", 10_000, None),
    "characters in a post, to train": Dimension(_long_posts, "posts.csv", 10_000, 10**6, True),
    "characters in a line": Dimension(_long_line, "posts.csv.gz", 4 * 10**6, 5 * 10**8),
    "columns": Dimension(_columns, "posts.csv.gz", 500, 200_000),
    "characters in a JSON document": Dimension(_document, "posts.json.gz", 5 * 10**6, 3 * 10**8),
    "JSON keys": Dimension(_keys, "posts.jsonl", 200, 4000),
    "JSON nesting": Dimension(_nesting, "posts.jsonl", 10, 500),
    "rows in a sheet": Dimension(_sheet, "posts.xlsx", 1000, 2 * 10**9),
    "labels, to train": Dimension(_labels, "posts.csv", 10, 500, True),
}


def growth(peers: str, scratch: Path) -> str:
    """Each dimension has a process under a cap on memory, warmed up on a smaller file."""
    import offenselab

    model = offenselab.train(task="demo", model="nb", output_dir=scratch / "model").folder
    rows = [["", "usual", "its cost", "at 10 ×", "time", "memory", "past the limit", "refused in"]]
    for name, dimension in _DIMENSIONS.items():
        usual, past = dimension.usual, dimension.past_limit
        turns = []
        with contender(
            sys.executable, "limits", "train" if dimension.trains else "score", model
        ) as go:
            for size in filter(None, (max(usual // 10, 2), usual, 10 * usual, past)):
                dimension.write(path := scratch / dimension.file_name, size)
                turns.append(go(str(path)))
                if bool(turns[-1].result) != (size == past):
                    raise RuntimeError(f"{size:,} {name}: {turns[-1].result or 'not refused'}")
        _, small, large, *refused = turns
        ratios = large.seconds / small.seconds, large.peak_gb / small.peak_gb
        rows.append(
            [name, f"{usual:,}", _cost(small), _cost(large), *(f"{r:.1f} ×" for r in ratios)]
            + ([f"{past:,}", _cost(refused[0])] if past else ["", ""])
        )
    return (
        f"{table(rows)}\n  Memory is the process's peak so far, capped at {_MEMORY_CAP / 1e9:g} GB."
    )


def _cost(turn: Turn) -> str:
    return f"{turn.seconds:.2f} s, {turn.peak_gb:.2f} GB"


def _capped(work: Callable[[Path], object]) -> Work:
    """A turn's result is the refusal, if there was one."""
    logging.disable()
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))

    def attempt(name: str) -> str | None:
        try:
            work(Path(name))
        except UserError as error:
            return str(error)
        return None

    return attempt


def score(model: str) -> Work:
    from offenselab.prediction.job import PredictionJob
    from offenselab.prediction.running import predict_file

    return _capped(
        lambda path: predict_file(
            Path(model), PredictionJob(path, path.with_name("out.csv")), overwrite=True
        )
    )


def train(model: str) -> Work:
    import offenselab

    folder = Path(model).with_name("run")
    return _capped(
        lambda path: offenselab.train(path, model="nb", output_dir=folder, overwrite=True)
    )


if __name__ == "__main__":
    serve({"score": score, "train": train})
