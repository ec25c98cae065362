"""Finished runs with made-up answers, which need no training."""

import numpy as np
import pytest

from offenselab.data.examples import Example
from offenselab.data.tasks import find_task
from offenselab.evaluation.scoring import Scored
from offenselab.experiment.results import assess, scored_set
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import about_of
from offenselab.runs.record import Record

BEYOND_THE_RECIPE = ("folds", "fold", "source_task", "adaptation", "max_train_examples")


def made_up_scores(test, seed, posts):
    labels = find_task(test).labels
    count = len(labels.names)
    truth = np.eye(count, dtype=bool)[np.arange(posts) % count]
    if labels.multi_label:
        truth |= np.roll(truth, 2, axis=1) & (np.arange(posts) % 4 == 0)[:, None]
    noise = np.random.default_rng(seed).dirichlet(np.ones(count), posts)
    return Scored(labels, [f"00{n}" for n in range(posts)], truth, 0.3 * truth + 0.7 * noise)


@pytest.fixture
def write_run(tmp_path):
    """Writes a finished run with made-up answers. Other keywords are changes to its recipe."""

    def write(name, model="svm", task="davidson", *, tests=None, seed=1, posts=60, **options):
        notes, macro_f1 = options.pop("notes", []), options.pop("macro_f1", None)
        beyond = {key: options.pop(key, None) for key in BEYOND_THE_RECIPE}
        known = {"model": model, "task": task, "recipe": "thesis", "seed": seed}
        about = known | {"trained_on": task, "preprocessing": "none"}
        about = about_of(about | {"changes": options, "notes": notes})
        settings = known | {"learning_rate": 2e-5} | beyond | options
        kind = "scoring" if "trained_model" in options else "training"
        folder = RunFolder(tmp_path / name)
        with folder.claimed(Record(kind=kind, settings=settings), overwrite=False):
            sets = {}
            for test in tests or [task]:
                scored = made_up_scores(test, [seed, beyond["fold"] or 0, *name.encode()], posts)
                examples = [Example(post, "text", (1.0,)) for post in scored.ids]
                test_set = TestSet(test, examples, {}, [])
                sets[test] = scored_set(test_set, test_set, about, 0)
                metrics = assess(scored, test_set, about, sets[test])
                folder.add_results(
                    test, scored, metrics | ({"macro_f1": macro_f1} if macro_f1 else {})
                )
            folder.update_record(about=about, tests=sets)
        return folder.path

    return write
