"""Whom a model owes credit to, and on what terms. docs/data.md says the same."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from core_tf.credit import Credit
from offenselab.data import TASKS
from offenselab.models.catalog import MODELS
from offenselab.runs.origins import Origin, origins
from offenselab_lite.manifests import READY_MODEL

_OWN = Credit("The maker's own posts", "Not recorded", "Ask whoever made this model")

# What training, dev and test sets are drawn from.
CORPORA = {name: task.credits for name, task in TASKS.items()}
PRETRAINED = {
    credit.name.split()[0].lower(): credit
    for model in MODELS.values()
    if (credit := model.preset.builds_on)
}


def data_credits(routes: Iterable[str]) -> list[Credit]:
    """A route is a task, a merge, or a manifest's `trained_on`: "toxcom → olid_b (SA)"."""
    tasks = (task for route in routes for task in re.split("[+&→]", re.sub(r"\(.*?\)", "", route)))
    credits = (credit for task in tasks for credit in CORPORA.get(task.strip(), (_OWN,)))
    return list(dict.fromkeys(credits))


def pretrained_credits(manifest: Mapping[str, Any]) -> list[Credit]:
    starts = [_start(origin) for origin in origins(manifest) if has_known_start(origin)]
    credits = {MODELS[start].preset.builds_on for start in starts if start in MODELS}
    return [credit for credit in PRETRAINED.values() if credit in credits]


def has_known_start(origin: Origin) -> bool:
    return origin["changes"].get("init_checkpoint") in (None, "None", READY_MODEL)


def _start(origin: Origin) -> str:
    """Word vectors may be another model's, or nobody's."""
    vectors = origin["changes"].get("embeddings", "glove")
    return origin["model"] if vectors == "glove" else vectors
