"""Finds this process's place among the machines of `TF_CONFIG`, without starting TensorFlow."""

import json
import os

from offenselab_lite.errors import UserError


def worker_count() -> int:
    return len(_place()[0])


def is_chief() -> bool:
    """Tells whether this is the one process that locks, builds records, scores and writes."""
    members, this = _place()
    return this == members[0]


def _place() -> tuple[list[tuple[str, int]], tuple[str, int]]:
    alone = [("worker", 0)], ("worker", 0)
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return alone
        members = [
            (kind, index)
            for kind in ("chief", "worker")
            for index in range(len(config["cluster"].get(kind, ())))
        ]
        return members, members[members.index((config["task"]["type"], config["task"]["index"]))]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            "TF_CONFIG does not name this process as one of a cluster's workers. Unset it, or give "
            'it the form {"cluster": {"worker": ["host1:2222", "host2:2222"]}, '
            '"task": {"type": "worker", "index": 0}}.'
        ) from error
