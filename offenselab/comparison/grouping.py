"""Finds which runs repeat one experiment, and names each experiment and each test set."""

import dataclasses
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offenselab.comparison.scores import Score, score_of
from offenselab.data.own.description import NO_OWN_DATA
from offenselab.runs import migration
from offenselab.runs.record import About, short_hash
from offenselab.runs.saved import SavedRun
from offenselab.settings.spec import Spec
from offenselab_lite.files import sha256
from offenselab_lite.manifests import MANIFEST_FILE

_REPEATS = ("seed", "fold")
_CHECKSUMS = ("trained_model", "trained_models", "test_file_sha256")
_NOT_IN_NAMES = ("task", "model", "recipe", "harmless_label", *_CHECKSUMS)
_OWN_DATA = (*NO_OWN_DATA.settings, "test_file_sha256")
_PATHS = [name for name, setting in Spec.declared().items() if setting.is_path]


@dataclasses.dataclass
class Group:
    """Holds the runs of one experiment, which differ only in seed or fold."""

    settings: dict[str, Any]  # They leave out the seed and the fold.
    runs: list[SavedRun] = dataclasses.field(default_factory=list)
    is_copy: bool = False  # Another group has these runs' settings and seeds.
    name: str = ""  # It sets the group apart from the others that it is shown with.

    @functools.cached_property
    def scores(self) -> dict[str, Score]:
        """Maps each test set to the group's score on it."""
        tests = dict.fromkeys(test for run in self.runs for test in run.metrics)
        return {t: score_of([run for run in self.runs if t in run.metrics], t) for t in tests}

    @property
    def about(self) -> About:
        return self.runs[0].about

    @property
    def origin(self) -> tuple[str, str, str]:
        return self.about.model, self.about.trained_on, self.about.recipe


def group_runs(runs: Sequence[SavedRun]) -> list[Group]:
    """Groups the repeats. A `--model_dir` scoring joins the run that trained its model."""
    manifests = ((run.path / "model" / MANIFEST_FILE, run) for run in runs)
    trainers = {sha256(manifest): run for manifest, run in manifests if manifest.is_file()}
    groups: dict[tuple[str, int], Group] = {}
    scored: set[tuple[object, ...]] = set()
    for run in runs:
        is_scoring = run.record.kind == "scoring"
        trainer = trainers.get(run.settings.get("trained_model", ""), run) if is_scoring else run
        settings = trainer.settings | run.settings
        if trainer is not run or not is_scoring:  # The other settings say how it was trained.
            settings.pop("trained_model", None)
        if trainer is not run:
            # A file that the model was only scored on is a test set, and no other experiment.
            settings = {n: v for n, v in settings.items() if n not in _OWN_DATA}
            settings |= {n: v for n, v in trainer.settings.items() if n in _OWN_DATA}
        repeat = tuple(settings.pop(name, None) for name in _REPEATS)
        key = json.dumps(
            [migration.for_comparing(settings), trainer.record.checksums], sort_keys=True
        )
        # A second copy of a run is no new evidence, so it gets a row of its own.
        copy = 0
        while any((key, copy, repeat, test) in scored for test in run.metrics):
            copy += 1
        scored.update((key, copy, repeat, test) for test in run.metrics)
        groups.setdefault((key, copy), Group(settings, is_copy=copy > 0)).runs.append(run)
    return sorted(groups.values(), key=lambda group: _order(group, list(groups.values())))


def name_groups(groups: Sequence[Group]) -> tuple[list[Group], str]:
    """Names each group by what differs, and also returns the part that they share."""
    described = [_describe(group, groups) for group in groups]
    shared = [part for part in described[0] if all(part in parts for parts in described)]
    if len(groups) == 1:
        return _named(groups, [", ".join(shared)]), ""
    names = [", ".join(part for part in parts if part not in shared) for parts in described]
    return _named(groups, names), ", ".join(shared)


def name_training(groups: Sequence[Group]) -> list[Group]:
    """Names each group of one model by what it was trained on, and by whatever else differs."""
    described = [_describe(group, groups)[2:] for group in groups]
    shared = set(described[0]).intersection(*described)
    names = [
        ", ".join([group.about.trained_on, *(part for part in parts if part not in shared)])
        for group, parts in zip(groups, described, strict=True)
    ]
    return _named(groups, names)


def _describe(group: Group, groups: Sequence[Group]) -> list[str]:
    model, trained_on, recipe = group.origin
    flags = [_flag(name, value) for name, value in _chosen(group, groups).items()]
    return [model, f"on {trained_on}", f"{recipe} recipe", *flags]


def _chosen(group: Group, groups: Sequence[Group]) -> dict[str, Any]:
    """Returns the settings that a person chose, and not those that the recipe or task implies."""
    peers = [other.settings for other in groups if other.origin == group.origin]
    changes = group.about.changes
    return {
        name: value
        for name, value in (changes | group.settings).items()
        if name not in _NOT_IN_NAMES
        and value not in (None, "")
        and (
            name in (*changes, "folds", "members")
            or any(peer.get(name, value) != value for peer in peers)
        )
    }


def _order(group: Group, groups: Sequence[Group]) -> tuple[object, ...]:
    """Sorts by model, task and recipe in the order given, and then by the settings' values."""
    places = [
        [other.origin[:length] for other in groups].index(group.origin[:length])
        for length in (1, 2, 3)
    ]
    values = [
        (name, value, "") if isinstance(value, int | float) else (name, 0, str(value))
        for name, value in _chosen(group, groups).items()
    ]
    return places, values


def _flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return name if value else f"no{name}"
    if isinstance(value, float):
        return f"{name}={value:g}"
    if isinstance(value, list):
        return f"{name}={'+'.join(map(str, value))}"
    return f"{name}={Path(value).name if name in _PATHS else value}"


def _named(groups: Sequence[Group], names: Sequence[str]) -> list[Group]:
    """Adds the run's folder to each name that does not tell its group from the others."""
    firsts, named = [group.runs[0] for group in groups], []
    for group, name, run in zip(groups, names, firsts, strict=True):
        if not name or names.count(name) > 1:
            folder = run.name_among(each for each in firsts if each.name == run.name)
            name = f"{name} ({folder})" if name else folder
        named.append(dataclasses.replace(group, name=name))
    return named


def tell_tests_apart(runs: Sequence[SavedRun]) -> list[SavedRun]:
    """Renames the user's test sets that have the same name, but other posts or labels."""
    names: list[dict[str, str]] = [{} for _ in runs]
    for test in {test for run in runs for test in run.metrics}:
        contents = {n: _content(run, test) for n, run in enumerate(runs) if test in run.metrics}
        if len(set(contents.values())) == 1:
            continue
        titles = {content: _title(runs[n], test) for n, content in contents.items() if content}
        for n, content in contents.items():
            if content:
                is_unique = list(titles.values()).count(titles[content]) == 1
                names[n][test] = f"{test} ({titles[content]}{'' if is_unique else f' {content}'})"
    return [
        dataclasses.replace(
            run,
            metrics={new.get(test, test): each for test, each in run.metrics.items()},
            renamed={name: test for test, name in new.items()},
        )
        for run, new in zip(runs, names, strict=True)
    ]


def _content(run: SavedRun, test: str) -> str | None:
    """Returns a hash of a test set's posts and labels, or None for an unchanged public set."""
    facts = run.scored_set(test)
    if not facts.own_data:
        return None
    if run.settings.get("folds") and test == run.about.task:  # All folds count as one test.
        return short_hash([sorted(facts.checksums.values()), facts.own_data])
    return short_hash([f"test:{run.whole_test(test)}", run.metrics[test]["labels"]])


def _title(run: SavedRun, test: str) -> str:
    own = run.scored_set(test).own_data or {}
    path = own["test_file"] or own["train_file"]
    return Path(path).name if path else "/".join(own["labels"])
