import numpy as np
import pytest

from offenselab.data.tasks import TASKS
from offenselab.evaluation.scoring import Scored
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import FORMAT_VERSION
from offenselab_lite.files import write_json


@pytest.fixture
def make_run(tmp_path):
    """Writes a finished run of a model that guesses. Returns its folder and its posts."""

    def make(name="run", *, labels=None, tests=("demo",), ids=None, model="svm", **entries):
        labels = labels or TASKS["demo"].labels
        ids = ids or [f"post{number}" for number in range(60)]
        extra = {"notes": [], "interval": [0.25, 0.5], "signature": f"test:same|made-for:{name}"}
        extra |= entries.pop("metrics", {})
        task = tests[0]
        about = {"model": model, "task": task, "trained_on": task, "recipe": "tuned"}
        folder = RunFolder(tmp_path / name)
        run = {
            "format_version": FORMAT_VERSION,
            "settings": {"task": task, "model": model, "seed": 42},
            "about": about | {"changes": {}, "notes": []},
        }
        write_json(folder.path / "run.json", run | entries)
        random, shape = np.random.default_rng(list(name.encode())), (len(ids), len(labels.names))
        for test in tests:
            if labels.multi_label:
                truth, probabilities = random.random(shape) > 0.7, random.random(shape)
            else:
                truth = np.eye(shape[1], dtype=bool)[np.arange(len(ids)) % shape[1]]
                probabilities = random.dirichlet(np.ones(shape[1]), len(ids))
            scored = Scored(labels, ids, truth, probabilities)
            folder.add_results(test, scored, scored.measured() | extra)
        return folder.path, {test: {id_: f"Text of {id_}." for id_ in ids} for test in tests}

    return make


@pytest.fixture
def two_stages():
    curves = {
        "rows": {"train": 390, "dev": 90, "test": 60},
        "losses": [[step, 1.1 * 0.99**step] for step in range(4, 204, 4)],
        "dev_scores": [[50, 0.52], [100, 0.61], [150, 0.66], [200, 0.65]],
    }
    source = {"task": "davidson", "metrics": {"davidson": {"macro_f1": 0.9}}}
    return [source | curves, {"task": "demo"} | curves]
