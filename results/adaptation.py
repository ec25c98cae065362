"""Keeps seeds with and without a source task: python -m results.adaptation RUN…

Each adaptation's gain is worked out here, since it needs the predictions, which are not kept.
"""

import argparse
import dataclasses
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from offenselab.cli.entry import guarded
from offenselab.comparison.comparing import compare
from offenselab.runs.saved import SavedRun, find_runs
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, remove, write_json
from results.keep import keep
from results.tables import FOLDER, GAINS_FILE

_WITHIN_THE_RECIPE = {
    "bias_correction",
    "source_seed",
    "held_out_tasks",
    "bfloat16",
    "mixed_precision",
}
_OF_THE_DATA = ("max_train_examples", "max_eval_examples", "folds")


def keep_seeds(paths: Iterable[Path], folder: Path) -> None:
    """Replaces what `folder` keeps of these runs' tasks."""
    runs, unusable = find_runs(paths)
    if unusable:
        raise UserError("\n".join(unusable))
    seeds: dict[str, list[Path]] = defaultdict(list)
    for run in runs:
        _require_the_recipe(run)
        seeds[_name(run)].append(run.path)
    gains = read_json(folder / GAINS_FILE) if (folder / GAINS_FILE).exists() else {}
    for name, plain in {_name(run): _plain_name(run) for run in runs}.items():
        # Every gain must be on the plain seeds that are kept.
        for needed in (plain, *(kept for kept in gains if kept.startswith(f"{plain}-"))):
            if needed not in seeds:
                raise UserError(f"Pass the seeds of {needed} beside those of {name}.")
        if name != plain:
            both = compare([*seeds[name], *seeds[plain]], bootstrap=True)
            overall = next(each for each in both.bootstraps if each.test == both.rows[0].about.task)
            gains[name] = dataclasses.asdict(overall)
    destinations = [folder / f"{_name(run)}-seed{run.about.seed}" for run in runs]
    for run, destination in zip(runs, destinations, strict=True):
        keep(run.path, destination)
    for name in seeds:
        for earlier in set(folder.glob(f"{name}-seed*")).difference(destinations):
            remove(earlier)
    write_json(folder / GAINS_FILE, gains)


def _require_the_recipe(run: SavedRun) -> None:
    """Any gain is credited to the adaptation, so all else must be alike: the recipe, corrected."""
    changed = [*run.about.changes, *filter(run.settings.get, _OF_THE_DATA)]
    if flags := [flag for flag in changed if flag not in _WITHIN_THE_RECIPE]:
        raise UserError(f"{run.path} departs from its recipe in {', '.join(flags)}.")
    if not run.settings.get("bias_correction"):
        raise UserError(f"{run.path} lacks --bias_correction, which every kept seed has.")


def _plain_name(run: SavedRun) -> str:
    return "{task}-{model}-{recipe}".format_map(dict(run.about))


def _name(run: SavedRun) -> str:
    adaptation = f"-{run.settings['adaptation']}" if run.settings.get("source_task") else ""
    return _plain_name(run) + adaptation


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="run")
    guarded(lambda: keep_seeds(parser.parse_args().runs, FOLDER))
