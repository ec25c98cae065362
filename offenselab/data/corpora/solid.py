"""SOLID (Rosenthal et al. 2020): machine-labelled training tweets, and OffensEval 2020's tests."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.corpora import olid
from offenselab.data.corpora.davidson import THREE_CLASSES
from offenselab.data.corpus import Corpus
from offenselab.data.posts import (
    Post,
    PostSet,
    Published,
    Stream,
    read_by_id,
    read_labelled,
    read_recovered,
    relabel,
)
from offenselab.data.sources import Layout, SourceFile, on_github
from offenselab.data.splits import Split, Splits
from offenselab.data.tables import ID, TEXT, Column, label_column, probability

_CREDITS = olid.CREDIT, Credit("SOLID", "Rosenthal et al. 2020", "With citation")

_ADDRESS = "https://zenodo.org/record/3950379"
# The counts are from Zampieri et al. 2020.
_TRAINING_ROWS = {"a": 9_089_140, "b": 188_974, "c": 149_549}
_AVERAGES = {"a": ["average"], "b": ["average"], "c": ["average_ind", "average_grp", "average_oth"]}
_PUBLISHED_TESTS = {
    "a": Published(3_887, "43c06aa0 c8a7510e 926d5918"),
    "b": Published(1_422, "93c1e50f 1b9f31fa cf8c20ad"),
    "c": Published(850, "ff011a44 09a5bedf e077d83d"),
}


def _one_file_mirror(path: str, sha256: str) -> Layout:
    commit = "yaoyinnan/OffensEval@a7b27c90e2ea6c8968dfae650d010d6cd8bd1b51"
    return (on_github("solid", commit, f"data/OffensEval/2020/{path}", sha256),)


_MIRRORS = {
    "a": (
        on_github(
            "solid",
            "cozek/OffensEval2020-code@874b86f14112326c9ba09965174142bdb0acdfb0",
            "data/test_data/test_a_tweets.tsv",
            "ae60a2a7d493fb27271b462b472d6ef60d61551aa89ce5dcff41258bd45823ea",
        ),
        on_github(
            "solid",
            "uhh-lt/uhhlt-offenseval2020@de848f5f8effb7fd97adb6a89cd94481b9fb6185",
            "datasets/OffensEval20/englishA-goldlabels.csv",
            "1c5de13022a8ff6dff2c513efe144f7267ce9df9cf6edef1ef62dcd138f23658",
        ),
    ),
    "b": _one_file_mirror(
        "Task2English/test-goldlabels-b.tsv",
        "8ee73a73610bd42b9ac4228063519a4d3b359aa268b10d104b8e92179d5b0672",
    ),
    "c": _one_file_mirror(
        "Task3English/test-goldlabels-c.tsv",
        "2f6798e53619034a5a10109bc7ba15c98e4bc606fa908d7ac0dbc93b11ccd9b6",
    ),
}


def on_level(level: str) -> Corpus:
    labels = olid.labels_on(level)
    splits = Splits(
        train=Split((_training_set(level),)),
        dev=Split((olid.TRAINING,), lambda posts: relabel(posts, labels)),
        test=Split((_test_set(level),)),
        dev_is_trained_on_by=f"olid_{level}",
    )
    description = f"SOLID level {level.upper()}: {olid.QUESTIONS[level]}"
    return Corpus.published(
        f"solid_{level}", olid.SCHEMES[level], description, splits, *_CREDITS, from_olid=labels
    )


def three_classes(*, individuals_hateful: bool) -> Corpus:
    """Returns Bulukin's task, which trains on OLID (his O*) and tests on SOLID (his S)."""
    targets = ("GRP", "IND") if individuals_hateful else ("GRP",)
    labels = {full: "hateful" if full.endswith(targets) else "offensive" for full in olid.HIERARCHY}
    labels["NOT"] = "neither"
    test = Split(tuple(map(_test_set, olid.LABELS)), partial(_join_levels, targets))
    splits = Splits(*olid.train_and_dev(labels), test)
    description = "Three classes, trained on OLID (O*) and tested on SOLID (S)"
    return Corpus.published(
        "solid", THREE_CLASSES, description, splits, *_CREDITS, from_olid=labels
    )


def _join_levels(
    hateful_targets: tuple[str, ...], level_a: list[Post], level_b: list[Post], level_c: list[Post]
) -> list[Post]:
    # The same id means different tweets on different levels, so the levels join on text.
    posts = relabel(level_a, {"NOT": "neither"})
    harmless = {post.text for post in posts}
    taken_ids = {post.id for post in posts}
    hateful = {post.text for post in level_c if post.label in hateful_targets}
    for id_, text, _ in level_b:
        if text not in harmless:
            label = "hateful" if text in hateful else "offensive"
            posts.append(Post(f"{id_}/B" if id_ in taken_ids else id_, text, label))
    return posts


def _test_set(level: str) -> PostSet:
    organisers = (
        SourceFile("solid", f"test_{level}_tweets.tsv"),
        SourceFile(
            "solid",
            f"test_{level}_labels.csv",
            other_names=(f"english{level.upper()}-goldlabels.csv",),
        ),
    )
    return PostSet(
        f"SOLID's level {level.upper()} test set",
        (_MIRRORS[level], organisers),
        partial(_read_test, olid.LABELS[level]),
        _PUBLISHED_TESTS[level],
    )


def _read_test(labels: tuple[str, ...], path: Path, labels_path: Path | None = None) -> list[Post]:
    if labels_path:
        return read_labelled(labels, path, labels_path)
    rows = read_by_id(path, (ID, TEXT, label_column(("label",), labels)))
    return [Post(id_, *values) for id_, values in rows.items()]


def _training_set(level: str) -> PostSet:
    file = SourceFile(
        "solid",
        f"task_{level}_distant.tsv",
        f"{_ADDRESS} (tweet ids, to which you add a column named text)",
        other_names=(f"task_{level}_distant_ann.tsv",),
    )

    def read(path: Path) -> Stream[Post]:
        # Counting takes a pass, which also finds a bad row before hours of training do.
        start = partial(_stream_training, level, path)
        return Stream(start, rows=sum(1 for _ in start()))

    title = f"SOLID's level {level.upper()} training set"
    return PostSet(title, ((file,),), read, Published(_TRAINING_ROWS[level]))


def _stream_training(level: str, path: Path) -> Iterator[Post]:
    labels = olid.LABELS[level]
    columns = (TEXT, *(Column((name,), probability) for name in _AVERAGES[level]))
    advice = (
        f"SOLID is published without it ({_ADDRESS}): ask its authors, or look the ids up on X, "
        "and add a column named text."
    )
    for number, (text, *chances) in read_recovered(path, columns, advice):
        # A lone chance is that of the second label: OFF on level A, and UNT on level B.
        if len(chances) == 1:
            chances.insert(0, 1 - chances[0])
        yield Post(number, text, labels[chances.index(max(chances))])
