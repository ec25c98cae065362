"""Finds the data and the weights that a model's card must credit, with their terms."""

from collections.abc import Iterable

from core_tf.credit import Credit
from offenselab.data.own.tasks import parts_of
from offenselab.data.tasks import TASKS
from offenselab.models.catalog import MODELS
from offenselab.models.parts import Parts
from offenselab.runs.record import About, Origin
from offenselab_lite.manifests import READY_MODEL

_OWN = Credit("The maker's own posts", "Not recorded", "Ask whoever made this model")
_SECOND_OPINION = "minilm_l6"  # The ready model's English network began as this preset.


def data_credits(tasks: Iterable[str]) -> list[Credit]:
    """Each of `tasks` is the name of a task, or of a merge such as "davidson+solid"."""
    parts = (part for task in tasks for part in parts_of(task))
    by_part = (TASKS[part].credits if part in TASKS else (_OWN,) for part in parts)
    return list(dict.fromkeys(credit for credits in by_part for credit in credits))


def pretrained_credits(about: About, parts: Parts) -> list[Credit]:
    starts = [_start(origin) for origin in about.all_origins if has_known_start(origin)]
    starts += [_SECOND_OPINION] if parts.has_second_opinion else []
    credits = (model.preset.builds_on for name, model in MODELS.items() if name in starts)
    return list(dict.fromkeys(filter(None, credits)))


def has_known_start(origin: Origin) -> bool:
    """Tells whether the model began with a preset or the ready model, whose terms we know."""
    return origin.changes.get("init_checkpoint") in (None, READY_MODEL)


def _start(origin: Origin) -> str:
    """Returns the model whose weights it began with. A CNN may take another's word vectors."""
    vectors = origin.changes.get("embeddings", "glove")
    return origin.model if vectors == "glove" else vectors
