"""Keeps the dev scores of searches: python -m results.searches NAME FOLDER…

Each FOLDER is the --output_dir of an `offenselab search`. Together they make one table.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from offenselab.cli.entry import guarded
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, without_folders, write_json

FOLDER = Path(__file__).parent / "searched"
_BESIDE_THE_RECIPE = ("model", "recipe", "source_task", "adaptation", "max_train_examples")


def keep(searches: Iterable[Path], destination: Path) -> None:
    trials = []
    for search in searches:
        if not (runs := sorted(search.glob("*-seed*"))):
            raise UserError(f"{search} holds no search's runs.")
        trials += [_trial(RunFolder(run)) for run in runs]
    tried = defaultdict(list)
    for trial in trials:
        tried[frozenset(_flags(trial))].append((trial["task"], trial["seed"]))
    if len({tuple(sorted(runs)) for runs in tried.values()}) > 1:
        raise UserError("Means would not be comparable: try each setting on each task and seed.")
    write_json(destination, without_folders({"trials": trials}))


def _trial(folder: RunFolder) -> dict[str, Any]:
    record = folder.read_record()
    settings = record.settings
    if not (record.about and record.stages) or record.stages[-1].task != settings["task"]:
        raise UserError(f"{folder.path} is not finished. Its search's command resumes it.")
    return {
        "task": settings["task"],
        "seed": settings["seed"],
        "flags": {name: settings[name] for name in _BESIDE_THE_RECIPE if settings.get(name)}
        | record.about.changes,
        "dev_macro_f1": record.dev_score,
        "hardware": record.hardware,
    }


def table(path: Path) -> list[list[str]]:
    """A row for each setting, the best first, with each seed's score on each task."""
    trials = sorted(read_json(path)["trials"], key=lambda trial: trial["seed"])
    tasks = sorted({trial["task"] for trial in trials})
    shared = set.intersection(*(set(_flags(trial)) for trial in trials))
    scores: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for trial in trials:
        own = " ".join(flag for flag in _flags(trial) if flag not in shared)
        scores[f"`{own}`" if own else "None"].append((trial["task"], trial["dev_macro_f1"]))
    rows = [
        [
            flags,
            *(", ".join(f"{score:.3f}" for on, score in found if on == task) for task in tasks),
            f"{statistics.fmean(score for _, score in found):.3f}",
        ]
        for flags, found in scores.items()
    ]
    rows.sort(key=lambda row: row[-1], reverse=True)
    return [["Change", *(f"On `{task}`'s dev" for task in tasks), "Mean"], *rows]


def _flags(trial: Mapping[str, Any]) -> list[str]:
    return [f"--{name}={value}" for name, value in trial["flags"].items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("searches", type=Path, nargs="+", metavar="folder")
    given = parser.parse_args()
    guarded(lambda: keep(given.searches, FOLDER / f"{given.name}.json"))
