"""Soft labels: the share of the annotators who chose each label. Only Davidson's posts have any."""

import dataclasses
from pathlib import Path

from offenselab.data.corpora import davidson
from offenselab.data.examples import Example, TaskData
from offenselab.data.posts import mapped


def with_votes(data: TaskData, data_dir: Path | None) -> TaskData:
    """Train and dev with the votes as their targets. Other posts keep theirs."""
    if data.labels.names != davidson.LABELS or davidson.CHECKSUM_NAME not in data.checksums:
        return data
    votes = davidson.read_votes(data_dir)

    def voted(post: Example) -> Example:
        # A merge puts the task before the id, and another corpus may have the same id.
        shares = votes.get((post.id.rpartition(":")[2], post.text), post.target)
        return post._replace(target=shares)

    return dataclasses.replace(data, train=mapped(voted, data.train), dev=mapped(voted, data.dev))
