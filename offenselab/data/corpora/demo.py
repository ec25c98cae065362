"""The posts that ship with the package. They are model-written and model-labelled."""

from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.corpora.davidson import LABELS, THREE_CLASSES
from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS
from offenselab.data.posts import Post, PostSet, read_by_id, relabel
from offenselab.data.sources import SourceFile
from offenselab.data.splits import Split, Splits
from offenselab.data.tables import ID, TEXT, label_column

_CREDIT = Credit(
    "The demo posts", "Model-written and model-labelled", "Apache-2.0. They are no benchmark"
)

_FILE = SourceFile("demo", "demo_posts.tsv", shipped=True)
_COLUMNS = (ID, TEXT, label_column(("split",), SPLITS), label_column(("label",), LABELS))


def _read(path: Path) -> list[Post]:
    rows = read_by_id(path, _COLUMNS).items()
    return [Post(id_, text, f"{split}/{label}") for id_, (text, split, label) in rows]


_POSTS = PostSet("The demo", ((_FILE,),), _read)


def _split(name: str) -> Split:
    labels = {f"{name}/{label}": label for label in LABELS}
    return Split((_POSTS,), lambda posts: relabel(posts, labels))


CORPUS = Corpus.published(
    "demo",
    THREE_CLASSES,
    "Model-written posts that ship with the package",
    Splits(*map(_split, SPLITS)),
    _CREDIT,
)
