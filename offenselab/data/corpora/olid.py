"""OLID (Zampieri et al. 2019): is a tweet offensive (A), is it targeted (B), and at whom (C)?"""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.corpus import Corpus
from offenselab.data.posts import Post, PostSet, Published, read_by_id, read_labelled, relabel
from offenselab.data.sources import SourceFile, on_github
from offenselab.data.splits import Split, Splits
from offenselab.data.tables import ID, TEXT, label_column
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

CREDIT = Credit("OLID", "Zampieri et al. 2019", "Research use, with citation; no licence stated")

LABELS = {"a": ("NOT", "OFF"), "b": ("TIN", "UNT"), "c": ("IND", "GRP", "OTH")}
SCHEMES = {
    "a": LabelScheme(LABELS["a"], harmless="NOT"),
    "b": LabelScheme(LABELS["b"]),
    "c": LabelScheme(LABELS["c"]),
}
QUESTIONS = {
    "a": "is a tweet offensive?",
    "b": "is the offence targeted?",
    "c": "is the target an individual, a group or other?",
}
HIERARCHY = ("NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH")

_SHA256 = {
    "olid-training-v1.0.tsv": "d976bd6faf7800571d06aa4fda00c11c1d39e6fd139747067f683d0c6e76d31f",
    "testset-levela.tsv": "5fff16b4fc474b859540200ef7befd42883fc42810e0a18d3bd621ba90b9cb9e",
    "testset-levelb.tsv": "41abbafc96f7ec364ce3570b0a788f93cd18066dcfb1ccaa5337641264a26097",
    "testset-levelc.tsv": "a115ebe69cc9aefc69027dca83c69b813c0cc82f02c13d4ba1162a80ec9fd235",
    "labels-levela.csv": "81849bbbfbe8ce5a9d1b903e8a51605d8eff3c05f0bfa225da6f109a4333d7e7",
    "labels-levelb.csv": "78925adab0d6b233f4a6566cab906eed39174cf627e037b613405dc65acb0c96",
    "labels-levelc.csv": "2686c83b2bbec0f7e3628b43d3d5aa004927e1e528056693bd2f6c5f0061771a",
}
_PUBLISHED_TESTS = {
    "a": Published(860, "fb68bcda 55bdc146 ccecbc1c"),
    "b": Published(240, "b3934c60 6090eee9 4f456935"),
    "c": Published(213, "94c78417 e9acec92 d9a860d2"),
}
_LEVEL_COLUMNS = [
    label_column((f"subtask_{level}",), {name: name for name in names} | {"NULL": "", "": ""})
    for level, names in LABELS.items()
]


def source_file(name: str) -> SourceFile:
    commit = "ollema/nlp_offenseeval@82a60f343ee155dc782900fadc42469277aaca31"
    return on_github("olid", commit, f"OLIDv1.0/{name}", _SHA256[name])


def _read_training(path: Path) -> list[Post]:
    posts = []
    for id_, (text, *levels) in read_by_id(path, (ID, TEXT, *_LEVEL_COLUMNS)).items():
        label = "/".join(filter(None, levels))
        if label not in HIERARCHY:
            raise UserError(
                f"{path}: the post with id {id_} is labelled {label!r}, "
                f"but should be one of {', '.join(HIERARCHY)}."
            )
        posts.append(Post(id_, text, label))
    return posts


TRAINING_FILE = source_file("olid-training-v1.0.tsv")
TRAINING = PostSet(
    "OLID's training set",
    ((TRAINING_FILE,),),
    _read_training,
    Published(13_240, "f6b399e9 67de761e c6a26a7c"),
)


def labels_on(level: str) -> dict[str, str]:
    """Maps each full label that reaches a level to its name there."""
    return {full: name for full in HIERARCHY for name in full.split("/") if name in LABELS[level]}


def _dev_ids(training: list[Post]) -> set[str]:
    """Chooses a tenth of each label by a hash of the id, so that all tasks hold out the same."""
    chosen: set[str] = set()
    for label in HIERARCHY:
        ids = [post.id for post in training if post.label == label]
        ids.sort(key=lambda id_: hashlib.sha256(id_.encode()).digest())
        chosen.update(ids[: round(len(ids) / 10)])
    return chosen


def hold_out(posts: list[Post], training: list[Post], *, dev: bool) -> list[Post]:
    """Returns the posts that are in OLID's dev set, or without `dev` those that are not."""
    ids = _dev_ids(training)
    return [post for post in posts if (post.id in ids) == dev]


def train_and_dev(labels: Mapping[str, str]) -> tuple[Split, Split]:
    def select(training: list[Post], dev: bool) -> list[Post]:
        return hold_out(relabel(training, labels), training, dev=dev)

    return (
        Split((TRAINING,), partial(select, dev=False)),
        Split((TRAINING,), partial(select, dev=True)),
    )


def _test_set(level: str) -> PostSet:
    return PostSet(
        f"OLID's level {level.upper()} test set",
        ((source_file(f"testset-level{level}.tsv"), source_file(f"labels-level{level}.csv")),),
        partial(read_labelled, LABELS[level]),
        _PUBLISHED_TESTS[level],
    )


def on_level(level: str) -> Corpus:
    labels = labels_on(level)
    splits = Splits(*train_and_dev(labels), Split((_test_set(level),)))
    about = f"OLID level {level.upper()}: {QUESTIONS[level]}"
    return Corpus.published(
        f"olid_{level}", SCHEMES[level], about, splits, CREDIT, from_olid=labels
    )


def _with_full_labels(level_a: list[Post], *lower_levels: list[Post]) -> list[Post]:
    """Joins the three test sets by id. A post is left out if its levels reach no leaf."""
    found = {(post.id, post.label) for level in (level_a, *lower_levels) for post in level}
    return [
        post._replace(label=full)
        for post in level_a
        for full in HIERARCHY
        if all((post.id, name) in found for name in full.split("/"))
    ]


# Its classes are the hierarchy's leaves. Their loss is the sum of the three levels' losses.
JOINT = Corpus.published(
    "olid",
    LabelScheme(tuple(full.rpartition("/")[2] for full in HIERARCHY), harmless="NOT"),
    "OLID's three levels at once",
    Splits(
        *train_and_dev({full: full for full in HIERARCHY}),
        Split(tuple(map(_test_set, LABELS)), _with_full_labels),
    ),
    CREDIT,
)
