"""`offenselab search`: tries settings, and prints their ranking on dev."""

import statistics
from typing import Any

from offenselab.api.searching import search
from offenselab.api.training import KEYWORDS
from offenselab.plain_tables import table
from offenselab.settings.commands import Search
from offenselab_lite.errors import UserError, choose

_SETTINGS = {name: KEYWORDS[name] for name in KEYWORDS if name not in ("output_dir", "overwrite")}


def run(command: Search) -> None:
    grid = {
        name: [_value(name, each) for each in values.split(",")]
        for name, values in map(_pair, command.vary)
    }
    trials = search(
        grid,
        command.output_dir,
        trials=command.trials,
        seeds=command.seeds,
        overwrite=command.overwrite,
        **{name: _value(name, value) for name, value in map(_pair, command.shared or ())},
    )
    rows = [
        [
            t.name,
            *map(str, t.settings.values()),
            t.mean,
            statistics.stdev(t.scores) if len(t.scores) > 1 else None,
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
