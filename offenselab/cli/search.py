"""`offenselab search`"""

import argparse
import statistics
from typing import Any

from offenselab.api.searching import search
from offenselab.api.training import KEYWORDS
from offenselab.cli.arguments import add_setting
from offenselab.plain_tables import table
from offenselab.settings.spec import DEFAULT_SEED
from offenselab_lite.errors import UserError, choose

_SETTINGS = {name: KEYWORDS[name] for name in KEYWORDS if name not in ("output_dir", "overwrite")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag(
        "settings", nargs="*", metavar="NAME=VALUE", help="Flags of run_classifier for every trial."
    )
    flag(
        "--vary",
        action="append",
        required=True,
        metavar="NAME=A,B",
        help="Values to try. Repeat it for a grid.",
    )
    flag("--trials", type=int, metavar="N", help="Take so many of the grid, at random.")
    flag("--seeds", default=str(DEFAULT_SEED), help="A trial's score is the mean over these.")
    add_setting(parser, "output_dir", "The same command resumes.", required=True)
    add_setting(parser, "overwrite", "Train every trial again.")


def run(arguments: argparse.Namespace) -> None:
    seeds = arguments.seeds.split(",")
    if not all(map(str.isdecimal, seeds)) or (
        arguments.trials is not None and arguments.trials < 1
    ):
        raise UserError("Write --seeds as in 1,2,3, and --trials as 1 or more.")
    grid = {
        name: [_value(name, each) for each in values.split(",")]
        for name, values in map(_pair, arguments.vary)
    }
    shared = {name: _value(name, value) for name, value in map(_pair, arguments.settings)}
    trials = search(
        grid,
        arguments.output_dir,
        trials=arguments.trials,
        seeds=list(map(int, seeds)),
        overwrite=arguments.overwrite,
        **shared,
    )
    rows = [
        [
            t.name,
            *map(str, t.settings.values()),
            t.mean,
            statistics.stdev(t.scores) if len(seeds) > 1 else None,
        ]
        for t in trials
    ]
    print(f"\n{table([['runs', *grid, 'dev macro-F1', 'deviation'], *rows], left=len(grid) + 1)}")


def _pair(setting: str) -> tuple[str, str]:
    name, _, value = setting.partition("=")
    if not value:
        raise UserError(f"{setting!r} has no value. Write it as in learning_rate=2e-5.")
    return choose("setting", name, _SETTINGS).name, value


def _value(name: str, text: str) -> Any:
    if _SETTINGS[name].kind not in (bool, int, float):  # A file may be called 2024.
        return text
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)
