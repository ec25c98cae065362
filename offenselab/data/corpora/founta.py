"""Founta et al. 2018: tweets that are abusive, hateful, normal or spam."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.corpora.davidson import THREE_CLASSES
from offenselab.data.corpus import Corpus
from offenselab.data.posts import Post, PostSet, read_recovered
from offenselab.data.sources import SourceFile
from offenselab.data.splits import cut_60_20_20
from offenselab.data.tables import TEXT, label_column
from offenselab_lite.labels import LabelScheme

_CREDIT = Credit("Founta's tweets", "Founta et al. 2018", "The text may not be passed on")

LABELS = ("abusive", "hateful", "normal", "spam")

_ADDRESS = "https://zenodo.org/record/3706866"
_FILE = SourceFile(
    "founta",
    "hatespeech_text_label_vote.csv",
    f"{_ADDRESS} (on request)",
    other_names=("hatespeech_text_label_vote_RESTRICTED_100K.csv", "hatespeech_labels.csv"),
)
_COLUMNS = (TEXT, label_column(("label", "class"), LABELS))
_BULUKINS_COPY = {"abusive": 14_202, "hateful": 2_941, "normal": 41_784, "spam": 9_372}


def _read(path: Path) -> list[Post]:
    advice = f"Request the text at {_ADDRESS}, and put {_FILE.name} in the same folder."
    rows = read_recovered(path, _COLUMNS, advice, header_optional=True)
    return [Post(number, *row) for number, row in rows]


def _compare(posts: list[Post]) -> str | None:
    counts = Counter(post.label for post in posts)
    if counts == _BULUKINS_COPY:
        return None
    return (
        f"has {_describe(counts)} here, where Bulukin had {_describe(_BULUKINS_COPY)}, "
        "so scores are not comparable with his"
    )


def _describe(counts: Mapping[str, int]) -> str:
    classes = ", ".join(f"{counts[label]:,} {label}" for label in LABELS)
    return f"{sum(counts.values()):,} posts with text ({classes})"


_POSTS = PostSet("Founta's corpus", ((_FILE,),), _read, _compare)

CORPUS = Corpus.published(
    "founta", LabelScheme(LABELS, "normal"), "Founta's tweets (F)", cut_60_20_20(_POSTS), _CREDIT
)
WITHOUT_SPAM = Corpus.published(
    "founta_star",
    THREE_CLASSES,
    "Founta's tweets without spam (F*)",
    cut_60_20_20(_POSTS, {"hateful": "hateful", "abusive": "offensive", "normal": "neither"}),
    _CREDIT,
)
