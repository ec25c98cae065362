"""Davidson et al. 2017: tweets that are hateful, offensive or neither."""

import dataclasses
from pathlib import Path

from core_tf.credit import Credit
from offenselab.console import log
from offenselab.data.corpus import Corpus
from offenselab.data.examples import Example, TaskData
from offenselab.data.posts import Post, PostSet, Published, mapped, read_by_id
from offenselab.data.sources import locate, on_github
from offenselab.data.splits import cut_60_20_20
from offenselab.data.tables import (
    TEXT,
    Column,
    MissingColumnsError,
    identifier,
    label_column,
    read_table,
)
from offenselab.tabular.names import keyword
from offenselab_lite.labels import LabelScheme

_CREDIT = Credit("Davidson's tweets", "Davidson et al. 2017", "MIT")

LABELS = ("hateful", "offensive", "neither")
THREE_CLASSES = LabelScheme(LABELS, harmless="neither")

_FILE = on_github(
    "davidson",
    "t-davidson/hate-speech-and-offensive-language@cb50f7e9eb855a99abc51423bf40df0e26d6fe30",
    "data/labeled_data.csv",
    "fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281",
)
_COLUMNS = (
    # The published column has no name, and pandas gives it one.
    Column(("id", "unnamed:_0", ""), identifier),
    TEXT,
    label_column(("class",), dict(zip("012", LABELS, strict=True))),
)
_CHECKSUM_NAME = f"{_FILE.corpus}/{_FILE.name}"


def _read(path: Path) -> list[Post]:
    return [Post(id_, *values) for id_, values in read_by_id(path, _COLUMNS).items()]


def _read_votes(data_dir: Path | None) -> dict[tuple[str, str], tuple[float, ...]]:
    """Returns the share of the votes for each label, by id and text."""
    [path] = locate([((_FILE,),)], data_dir)[0].values()
    counts = [Column((name,), _count) for name in ("hate_speech", "offensive_language", "neither")]
    try:
        return {
            (id_, text): tuple(count / sum(votes) for count in votes)
            for id_, text, *votes in read_table(path, (*_COLUMNS[:2], *counts))
            if any(votes)
        }
    except MissingColumnsError:
        log.warning(f"{path} lacks the columns of votes, so its labels are taken as they are.")
        return {}


def _count(cell: str) -> int:
    if not (digits := keyword(cell)).isdecimal():
        raise ValueError("a number of votes")
    return int(digits)


def with_votes(data: TaskData, data_dir: Path | None) -> TaskData:
    """Gives Davidson's train and dev posts soft targets, which are the annotators' votes."""
    if data.labels.names != LABELS or _CHECKSUM_NAME not in data.checksums:
        return data
    votes = _read_votes(data_dir)

    def voted(post: Example) -> Example:
        # A merge puts the task before the id, and another corpus may have the same id.
        shares = votes.get((post.id.rpartition(":")[2], post.text), post.target)
        return post._replace(target=shares)

    return dataclasses.replace(data, train=mapped(voted, data.train), dev=mapped(voted, data.dev))


_POSTS = PostSet(
    "Davidson's corpus", ((_FILE,),), _read, Published(24_783, "7261e0c3 475720c3 64991f0b")
)
CORPUS = Corpus.published(
    "davidson", THREE_CLASSES, "Davidson's tweets (D)", cut_60_20_20(_POSTS), _CREDIT
)
