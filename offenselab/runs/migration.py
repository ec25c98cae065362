"""Brings what earlier versions stored up to date, in memory, whenever it is read.

Those versions kept some facts only in the names of keys, or in text for people, and some not at
all. This is the one place that recovers such facts.
"""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pydantic

from offenselab.data import SPLITS, Corpus
from offenselab.data.own.description import OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.runs.record import AFTER_TRAINING, About, FileFacts, Kind, Record
from offenselab.settings.files import FileOptions
from offenselab.tabular.decoding import is_utf_8
from offenselab_lite.errors import UserError

# The first of these settings that a run has tells its kind.
_KINDS: dict[str, Kind] = {
    **{kind: kind for kind in reversed(AFTER_TRAINING)},
    "trained_models": "ensemble",
    "trained_model": "scoring",
}
# These values stand in for the entries that a model's manifest lacks.
_UNSAID: dict[str, Any] = {
    **dict.fromkeys(("model", "task", "trained_on", "recipe"), ""),
    **dict.fromkeys(("preprocessing", "seed")),
    "individuals_hateful": False,
    "changes": {},
    "notes": [],
}
_OLDER_DEFAULTS = {"preprocessing": "tuned", "long_posts": "windows"}  # For the user's own files.
_DEV_SCORE_SETTINGS = ("stop_on_offsets", "equal_tasks")
# A default folder's name tells how its run departs from its recipe. The theses' recipes all had
# these values, where Singh's now has others.
FORMER_RECIPE_VALUES = {"bias_correction": False}


def upgraded_run(
    stored: Mapping[str, Any], read_metrics: Callable[[], Mapping[str, Any]]
) -> Record:
    """Returns the record that a run.json of any version stands for."""
    run = {key: value for key, value in stored.items() if key != "format_version"}
    if "kind" in run:
        return Record(**run)
    run["kind"] = next((kind for key, kind in _KINDS.items() if key in run["settings"]), "training")
    run["older_reader"] = run["kind"] == "ensemble" or any(
        "encoding" not in facts for facts in run.get("files", ())
    )
    if "about" in run:
        run["about"] = _upgraded_about(run["about"])
    with contextlib.suppress(UserError):  # A run whose scores are damaged can still be replaced.
        tests = run.get("tests", {})
        run["tests"] = tests | {
            name: _scored_set(metrics) | tests.get(name, {})
            for name, metrics in read_metrics().items()
        }
    return Record(**run)


def about_of(manifest: Mapping[str, Any]) -> About:
    """Returns what a model.json of any version says of how its model came to be."""
    try:
        return About(
            **_upgraded_about({k: manifest[k] for k in About.model_fields if k in manifest})
        )
    except (pydantic.ValidationError, TypeError, AttributeError) as error:
        raise UserError(
            "The model's manifest is damaged where it says how the model was trained. Copy the "
            "model again."
        ) from error


def older_defaults(record: Record, *, own_files: bool, is_midway: bool) -> dict[str, Any]:
    """Returns the defaults of an earlier version that a run must keep, if it began with them.

    They are the cleaning and the windows of the user's files, and the measure of the dev scores.
    """
    then = record.settings
    kept: dict[str, Any] = {}
    if own_files:
        kept |= {n: then.get(n) for n, old in _OLDER_DEFAULTS.items() if then.get(n) in (old, None)}
    if is_midway:
        kept |= {name: False for name in _DEV_SCORE_SETTINGS if name not in then}
    return kept


def splits_learnt_as_source(record: Record, source: Corpus) -> tuple[str, ...]:
    """Returns the splits of a source that a run learnt. Version 0.1.0 kept no hashes of them."""
    changes = record.about.changes if record.about else {}
    took_dev = changes.get("train_on_dev", record.spec.recipe != "tuned")
    return SPLITS if source.whole_as_source else SPLITS[: 1 + took_dev]


def recorded_own_data(record: Record, settings: Mapping[str, Any]) -> OwnData:
    """Returns the files in `settings`, with the options that read them as this run did.

    Version 0.1.0 took every legacy encoding for Windows-1252, kept the apostrophes before formulas,
    and among classes left out the rows with an empty list. It read no replies and no titles.
    """
    own = OwnData.from_settings(settings)
    facts = {f"{each.split}_file": each for each in record.files}
    for flag, path in own.files.items() if record.older_reader else ():
        with contextlib.suppress(UserError):  # Whoever needs the file reports what is wrong.
            if flag == next(iter(own.files)) and not own.options.encoding:
                own = _with(own, encoding=_older_encoding(path, own.options))
            if flag in facts:  # An ensemble kept no counts.
                own = _with_counts_of(facts[flag], own, flag)
            if _has_guards(path, own.options_for(flag)):
                own = _with(own, keeps_guards=True)
    return own


def _upgraded_about(about: Mapping[str, Any]) -> dict[str, Any]:
    route = re.sub(r" \(.*?\)", "", about.get("trained_on", ""))
    tasks = list(filter(None, re.split(" [→&] ", route)))
    return {**_UNSAID, "tasks": tasks, "sampled": _has_note(about, "Trained on a sample"), **about}


def _scored_set(metrics: Mapping[str, Any]) -> dict[str, Any]:
    mark = metrics.get("signature", "").partition("|")[0].removeprefix("test:")
    return {"mark": mark or None, "sampled": _has_note(metrics, "Scored on a sample")}


def _has_note(entry: Mapping[str, Any], opening: str) -> bool:
    return any(note.startswith(opening) for note in entry.get("notes", ()))


def _with_counts_of(facts: FileFacts, own: OwnData, flag: str) -> OwnData:
    """Sets the options without which the file would now give more posts than it did then."""
    file = read_labelled_file(own.files[flag], own.options_for(flag))
    rows = len(file.has_text) + file.without_label
    if rows > facts.rows or (~file.has_text).sum() < facts.without_text:
        own = _with(own, text_column=facts.text_column)
        file = read_labelled_file(own.files[flag], own.options_for(flag))
    return _with(own, missing_labels="[]") if file.without_label < facts.without_label else own


def _has_guards(path: Path, options: FileOptions) -> bool:
    """Tells whether taking off the apostrophes before formulas changes any post or label."""
    plain = read_labelled_file(path, options)
    exact = read_labelled_file(path, dataclasses.replace(options, keeps_guards=True))
    return exact.names != plain.names or exact.repeat_keys.tobytes() != plain.repeat_keys.tobytes()


def _older_encoding(path: Path, options: FileOptions) -> str | None:
    """Returns the encoding that was used then. A mixed file gets UTF-8, and so an error."""
    with contextlib.suppress(UserError):
        if (read_labelled_file(path, options).encoding or "utf").startswith("utf"):
            return None
    with contextlib.suppress(UserError):
        file = read_labelled_file(path, dataclasses.replace(options, encoding="cp1252"))
        posts = (text for _, text, _ in file.posts(range(len(file.repeat_keys))))
        if not any(
            is_utf_8(post.encode("cp1252", "replace")) for post in posts if not post.isascii()
        ):
            return "cp1252"
    return "utf-8"


def _with(own: OwnData, **options: Any) -> OwnData:
    return dataclasses.replace(own, options=dataclasses.replace(own.options, **options))
