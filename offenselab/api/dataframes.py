"""Scores DataFrames. On a cluster, Dask or Spark moves the rows and repeats lost work."""

import os
from pathlib import Path
from typing import Any

from offenselab.api import load
from offenselab.prediction.answers import PostScorer
from offenselab.tabular.cells import cell_text
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded, version_of
from offenselab_lite.model import Model
from offenselab_lite.once import once


def score_dask(
    frame: Any,
    model_dir: str | os.PathLike[str] = "moderation",
    text_column: str = "text",
    rules: str | os.PathLike[str] | None = None,
    early_exit: bool = True,
) -> Any:
    """Adds the columns of a scored file to a Dask DataFrame. Nothing is computed yet.

    Args:
        frame: A Dask DataFrame.
        model_dir: A path that every worker can read, or "moderation". Each loads it once.
        text_column: The column with the posts.
        rules: A file of rules that every worker can read.
        early_exit: With False, plainly harmless posts pass through all layers too.

    Example:
        >>> posts = dask.dataframe.from_dict({"text": ["you absolute clown"]}, npartitions=1)
        >>> offenselab.score_dask(posts).compute()["prediction"].tolist()
        ['toxic, insult']
    """
    path = manifests.model_path(model_dir)
    folder, is_ready = manifests.require_folder(path), path == Path(manifests.READY_MODEL)
    # The ready model is passed by name, since a worker's copy of the package may lie elsewhere.
    place = manifests.READY_MODEL if is_ready else str(folder.resolve())
    rules = None if rules is None else expanded(rules).resolve()
    arguments = place, text_column, manifests.fingerprint(folder), rules, early_exit
    return frame.map_partitions(score_frame, *arguments, meta=score_frame(frame._meta, *arguments))


def score_frame(
    frame: Any,
    model_dir: str = "moderation",
    text_column: str = "text",
    version: str = "",
    rules: str | os.PathLike[str] | None = None,
    early_exit: bool = True,
) -> Any:
    """Adds the columns of a scored file to a copy of a pandas DataFrame.

    Args:
        frame: A pandas DataFrame, such as Spark's `mapInPandas` hands over.
        model_dir: A model's path, or "moderation". A process loads it once.
        text_column: The column with the posts.
        version: Change it to have a replaced model loaded again.
        rules: A file of rules. It is read again when it has changed.
        early_exit: With False, plainly harmless posts pass through all layers too.

    Example:
        >>> posts = pandas.DataFrame({"body": ["you absolute clown"]})
        >>> offenselab.score_frame(posts, text_column="body")["prediction"].tolist()
        ['toxic, insult']
    """
    import pandas as pd

    if text_column not in frame.columns:
        raise UserError(
            f"There is no column {text_column!r}. Pass text_column, from {list(frame.columns)}."
        )
    edition = version_of(expanded(rules)) if rules else None
    scorer = PostScorer(_loaded(model_dir, rules, early_exit, (version, edition)), explain=False)
    posts = frame[text_column].astype(object).where(frame[text_column].notna(), None)
    answers = scorer.answer(list(map(cell_text, posts)))
    names = scorer.columns(list(map(str, frame.columns)))
    kinds = {
        n: "float64" if k is float else "string" for n, k in zip(names, scorer.kinds, strict=True)
    }
    added = pd.DataFrame(answers, frame.index, names).astype(kinds)
    return frame.assign(**{name: added[name].array for name in names})


@once
def _loaded(
    model_dir: str, rules: str | os.PathLike[str] | None, early_exit: bool, _version: object
) -> Model:
    return load(model_dir, rules, early_exit)
