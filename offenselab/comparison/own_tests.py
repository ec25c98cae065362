"""Every user's file is the test set `custom`. In a comparison, different ones need other names."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from offenselab.runs.identity import short_hash
from offenselab.runs.saved import SavedRun


def tell_tests_apart(runs: Sequence[SavedRun]) -> list[SavedRun]:
    """Renames own or relabelled test sets that share a name with others, and not their posts."""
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
    """None for a public test set as it is published."""
    facts = run.scored_set(test)
    if not facts.own_data:
        return None
    if run.settings.get("folds") and test == run.about.task:  # Folds are one test between them.
        return short_hash([sorted(facts.checksums.values()), facts.own_data])
    return short_hash([f"test:{run.whole_test(test)}", run.metrics[test]["labels"]])


def _title(run: SavedRun, test: str) -> str:
    own = run.scored_set(test).own_data or {}
    path = own["test_file"] or own["train_file"]
    return Path(path).name if path else "/".join(own["labels"])
