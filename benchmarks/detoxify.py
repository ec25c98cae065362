"""Detoxify's scores on the rows that the ready model is tested on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.speed import batched
from benchmarks.turns import contender
from offenselab.data import load_hatecheck, load_task
from offenselab.plain_tables import table
from offenselab_lite.cores import available_cores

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
        rows = [
            ["HateCheck, by toxic", is_right.mean()],
            ["its cases that are not hateful", is_right[~is_hateful].mean()],
        ]
        for task, labels in _LABELS.items():
            _ids, posts, targets = zip(*load_task(task, test_only=True).test, strict=True)
            truth = np.array(targets)[:, labels] >= 0.5
            rows.append(
                [f"{task}, AUC", roc_auc_score(truth.squeeze(), scores(posts)[:, labels].squeeze())]
            )
    return table(rows)
