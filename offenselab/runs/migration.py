"""Brings what earlier versions stored up to date, in memory, whenever it is read.

Those versions kept some facts only in the names of keys, or in text for people. This is the one
place that recovers such facts.
"""

import contextlib
import re
from collections.abc import Callable, Mapping
from typing import Any

from offenselab.runs.record import AFTER_TRAINING, Kind
from offenselab_lite.errors import UserError

# The first of these settings that a run has tells its kind.
_KINDS: dict[str, Kind] = {
    **{kind: kind for kind in reversed(AFTER_TRAINING)},
    "trained_models": "ensemble",
    "trained_model": "scoring",
}


def upgraded_run(
    stored: Mapping[str, Any], read_metrics: Callable[[], Mapping[str, Any]]
) -> dict[str, Any]:
    """Returns the fields of the record that a run.json of any version stands for."""
    run = {key: value for key, value in stored.items() if key != "format_version"}
    if "kind" in run:
        return run
    run["kind"] = next((kind for key, kind in _KINDS.items() if key in run["settings"]), "training")
    if "about" in run:
        run["about"] = upgraded_about(run["about"])
    with contextlib.suppress(UserError):  # A run whose scores are damaged can still be replaced.
        tests = run.get("tests", {})
        run["tests"] = tests | {
            name: _scored_set(metrics) | tests.get(name, {})
            for name, metrics in read_metrics().items()
        }
    return run


def upgraded_about(about: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a model's manifest, or a run's `about`, with its `tasks` and `sampled`."""
    if "tasks" in about:
        return dict(about)
    route = re.sub(r" \(.*?\)", "", about.get("trained_on", ""))
    return {
        **about,
        "tasks": list(filter(None, re.split(" [→&] ", route))),
        "sampled": _has_note(about, "Trained on a sample"),
    }


def _scored_set(metrics: Mapping[str, Any]) -> dict[str, Any]:
    mark = metrics.get("signature", "").partition("|")[0].removeprefix("test:")
    return {"mark": mark or None, "sampled": _has_note(metrics, "Scored on a sample")}


def _has_note(entry: Mapping[str, Any], opening: str) -> bool:
    return any(note.startswith(opening) for note in entry.get("notes", ()))
