"""Detoxify's scores on the rows that the ready model is tested on, for the manual's table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.speed import batched
from benchmarks.turns import ROOT, contender
from offenselab.data import load_hatecheck, load_task
from offenselab.plain_tables import table
from offenselab_lite.cores import available_cores
from offenselab_lite.files import read_json, write_json

_KEPT = ROOT / "results" / "peers.json"
_TOXIC, _IDENTITY_HATE = 0, 5  # It has the ready model's first six labels, in their order.
_LABELS = {"dynahate": [_IDENTITY_HATE], "civil_comments": [_TOXIC], "jigsaw2018": list(range(6))}


def accuracy(peers: str, _: Path) -> str:
    with contender(peers, "peers", "detoxify_scorer", available_cores()) as take_turn:

        def scores(posts: Sequence[str]) -> np.ndarray:
            order = np.argsort(list(map(len, posts)))
            batches = batched([{"text": posts[place]} for place in order])
            return np.array(take_turn({"grouped": batches}).result)[order.argsort()]

        cases = load_hatecheck().cases
        is_hateful = np.array([case.hateful for case in cases])
        is_right = (scores([case.text for case in cases])[:, _TOXIC] > 0.5) == is_hateful
        found = {
            "hatecheck": is_right.mean(),
            "hatecheck_not_hateful": is_right[~is_hateful].mean(),
        }
        for task, labels in _LABELS.items():
            _ids, posts, targets = zip(*load_task(task, test_only=True).test, strict=True)
            truth = np.array(targets)[:, labels] >= 0.5
            found[task] = roc_auc_score(truth.squeeze(), scores(posts)[:, labels].squeeze())
    kept = read_json(_KEPT)
    kept["Detoxify"] |= {name: round(float(figure), 3) for name, figure in found.items()}
    write_json(_KEPT, kept)
    return table(list(map(list, found.items())))
