"""Records, the largest batches, and growth with the number of rows."""

import csv
import random
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.speed import US, posts, standings
from benchmarks.turns import Turn, contender
from offenselab.data import load_task
from offenselab.data.sources import data_root
from offenselab.plain_tables import table

SIZES = (100_000, 1_000_000)


def records(_: str, scratch: Path) -> str:
    """Each turn is a new process, so that no cache is warm."""
    turns: dict[str, list[Turn]] = {US: [], "plain loop, cleaning alone": []}
    for number in range(3):
        for own, work in zip(turns.values(), ("olid_records", "plain_loop"), strict=True):
            own.append(_once(str(scratch / f"records{number}"), "pipelines", work))
    same = _once(None, "pipelines", "same_text").result
    return f"{standings(turns, [turn.result for turn in turns[US]])}\n  Identical text: {same}."


def memory(_: str, scratch: Path) -> str:
    """A step, and then a checkpoint with early stopping's copy of the weights."""
    rows = [["", "peak GB"]]
    for size, batch in (("base", 128), ("xlarge", 32)):
        task = {"shuffled": [posts()[:batch]], "checkpoint": str(scratch / size)}
        turn = _once(task, "ours", "trainer", size)
        rows.append([f"ALBERT {size}, batch {batch}", f"{turn.peak_gb:.1f}"])
    return table(rows)


def growth(_: str, scratch: Path) -> str:
    folders = [str(_solid_stand_in(scratch / str(size), size)) for size in SIZES]
    turns = {
        work.replace("_", " "): [_once(folder, "pipelines", work) for folder in folders]
        for work in ("records", "input_pipeline", "linear")
    }
    return growth_table(turns)


def growth_table(turns: Mapping[str, Sequence[Turn]]) -> str:
    """From each piece of work's turns at the two `SIZES`."""
    rows = [["", *(f"{size:,} rows" for size in SIZES), "time ratio", "memory ratio"]]
    for name, (small, large) in turns.items():
        cells = [f"{turn.seconds:.1f} s, {turn.peak_gb:.2f} GB" for turn in (small, large)]
        ratios = large.seconds / small.seconds, large.peak_gb / small.peak_gb
        rows.append([name, *cells, *(f"{ratio:.2f}" for ratio in ratios)])
    return table(rows)


def _once(task: Any, module: str, *arguments: str) -> Turn:
    with contender(sys.executable, module, *arguments) as take_turn:
        return take_turn(task)


def _solid_stand_in(folder: Path, size: int) -> Path:
    """A data folder whose SOLID training file joins halves of OLID's tweets, so that few repeat."""
    tweets = [(post.text.split(), post.target[1]) for post in load_task("olid_a").train]
    load_task("solid_a", test_only=True)  # Downloads the test set if need be.
    for corpus in ("olid", "solid"):
        (folder / corpus).mkdir(parents=True)
        for path in (data_root(None) / corpus).iterdir():
            if path.is_file() and "distant" not in path.name:
                shutil.copyfile(path, folder / corpus / path.name)
    draw = random.Random(0)
    with (folder / "solid/task_a_distant.tsv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerow(["id", "text", "average", "std"])
        for number in range(size):
            (first, offensive), (second, _) = draw.choice(tweets), draw.choice(tweets)
            words = first[: len(first) // 2 + 1] + second[len(second) // 2 + 1 :]
            writer.writerow([number, " ".join(words), 0.1 + 0.8 * offensive, 0.1])
    return folder
