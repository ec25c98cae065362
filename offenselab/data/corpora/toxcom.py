"""Jigsaw's Toxic Comment corpus (2018): Wikipedia comments with six independent labels."""

from collections.abc import Collection
from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.corpus import Corpus
from offenselab.data.posts import Post, PostSet, Published, read_by_id
from offenselab.data.sources import SourceFile
from offenselab.data.splits import cut_60_20_20
from offenselab.data.tables import ID, TEXT, label_column
from offenselab_lite.labels import LabelScheme

_CREDIT = Credit("Toxic comments", "Jigsaw 2018", "CC0, text CC BY-SA 3.0")

LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")

ADDRESS = "https://www.kaggle.com/c/jigsaw-toxic-comment-classification-challenge/data (unzip it)"

_FILE = SourceFile("toxcom", "train.csv", ADDRESS)
_COLUMNS = (ID, TEXT, *(label_column((name,), {"0": "", "1": name}) for name in LABELS))


def _read(path: Path) -> list[Post]:
    rows = read_by_id(path, _COLUMNS).items()
    return [Post(id_, text, "/".join(filter(None, labels))) for id_, (text, *labels) in rows]


_POSTS = PostSet("The Toxcom corpus", ((_FILE,),), _read, Published(159_571))

CORPUS = Corpus.published(
    "toxcom",
    LabelScheme(LABELS, multi_label=True),
    "Wikipedia comments with six independent labels",
    cut_60_20_20(_POSTS),
    _CREDIT,
    whole_as_source=True,
)


def olid_label(labels: Collection[str]) -> str:
    """Returns the place in OLID's hierarchy of a comment with these labels (Singh's Table 5)."""
    if "identity_hate" in labels:
        return "OFF/TIN/GRP"
    if "insult" in labels or "threat" in labels:
        return "OFF/TIN/IND"
    return "OFF/UNT" if labels else "NOT"
