"""Keeps seeds with and without a source task: python -m results.adaptation RUN…

Each adaptation's gain is worked out here, since it needs the predictions, which are not kept.
"""

import argparse
import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from offenselab.cli.entry import guarded
from offenselab.comparison import SavedRun, compare, find_runs
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, remove, write_json
from results.keep import keep
from results.tables import FOLDER, GAINS_FILE

_OF_TRANSFER = {
    "source_task",
    "adaptation",
    "source_seed",
    "source_learning_rate",
    "max_source_examples",
    "held_out_tasks",
}


def keep_seeds(paths: Iterable[Path], folder: Path) -> None:
    runs, unusable = find_runs(paths)
    if unusable:
        raise UserError("\n".join(unusable))
    seeds: dict[str, list[Path]] = defaultdict(list)
    for run in runs:
        seeds[_name(run)].append(run.path)
    _check_alike(runs)
    gains = read_json(folder / GAINS_FILE) if (folder / GAINS_FILE).exists() else {}
    for name, plain in {_name(run): _plain_name(run) for run in runs}.items():
        if plain not in seeds:
            raise UserError(f"{name} has nothing to gain on. Pass the runs without a source too.")
        if name != plain:
            both = compare([*seeds[name], *seeds[plain]], bootstrap=True)
            overall = next(each for each in both.bootstraps if each.test == both.rows[0].task)
            gains[name] = dataclasses.asdict(overall)
    for plain in set(map(_plain_name, runs)):  # An earlier gain was on other plain seeds.
        for name in (plain, f"{plain}-standard", f"{plain}-labels"):
            for earlier in folder.glob(f"{name}-seed*"):
                remove(earlier)
            if name not in seeds:
                gains.pop(name, None)
    for run in runs:
        keep(run.path, folder / f"{_name(run)}-seed{run.about['seed']}")
    write_json(folder / GAINS_FILE, gains)


def _check_alike(runs: Sequence[SavedRun]) -> None:
    """Otherwise the adaptation would be credited with another flag's gain."""
    firsts: dict[str, SavedRun] = {}
    for run in runs:
        first = firsts.setdefault(_plain_name(run), run)
        ours, theirs = run.about["changes"], first.about["changes"]
        for flag in sorted({*ours, *theirs} - _OF_TRANSFER):
            if ours.get(flag) != theirs.get(flag):
                raise UserError(f"{first.path} and {run.path} differ in --{flag} too.")


def _plain_name(run: SavedRun) -> str:
    return "{task}-{model}-{recipe}".format_map(run.about)


def _name(run: SavedRun) -> str:
    adaptation = f"-{run.settings['adaptation']}" if run.settings.get("source_task") else ""
    return _plain_name(run) + adaptation


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="run")
    guarded(lambda: keep_seeds(parser.parse_args().runs, FOLDER))
