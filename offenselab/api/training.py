"""Training, pretraining and matching from Python."""

import dataclasses
import difflib
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.api import load
from offenselab.api.errors import flags_as_arguments
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.labels import escaped
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import pretraining
from offenselab.experiment.planning import plan_runs
from offenselab.experiment.run import run
from offenselab.models.families import model_for
from offenselab.operations.matching import match_scores
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import short_hash
from offenselab.settings.commands import Match, Pretrain
from offenselab.settings.fields import Setting
from offenselab.settings.request import RUNS_DIR, Request
from offenselab.settings.spec import DEFAULT_MODEL, FILE_FLAGS
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded, write_text
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.model import Model

KEYWORDS = Request.declared()


@dataclasses.dataclass(frozen=True)
class Run:
    """What `train` and `match` return.

    Attributes:
        model: The trained model, as `load` would open it.
        metrics: The scores by test set, where yours is "custom". Each has `macro_f1`, `interval`,
            `accuracy`, `per_class` and `confusion`, and is also its dictionary in metrics.json.
        folder: Where the run is saved.

    Example:
        >>> run = offenselab.train(task="demo", model="nb")
        >>> run.metrics["demo"].labels
        ('hateful', 'offensive', 'neither')
    """

    model: Model
    metrics: dict[str, Metrics]
    folder: Path


def train(
    data: Any = None,
    *,
    model: str | None = None,
    output_dir: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Run:
    """Trains a model, saves it and scores it. The same call again resumes, or opens the result.

    Args:
        data: Labelled posts, as a pandas DataFrame or the path of a file. Or else pass `task`.
        model: Such as "svm" or "minilm_l6". Default: that of `init_checkpoint`, or "albert_base".
        output_dir: The run's folder. Default: one in `runs_dir`, which is `runs/`.
        overwrite: Whether to replace another run in that folder.
        **settings: The flags of run_classifier, by name, that describe one run's data, recipe,
            machine and place. `dev_file` and `test_file` may be DataFrames too. A DataFrame is
            kept in the run's folder, under `inputs/`.

    Example:
        >>> run = offenselab.train(log, text_column="body", label_column="verdict", model="svm")
        >>> run.model.predict(["Shut up, you brainless idiot"])
        ['remove']
    """
    with flags_as_arguments([data, output_dir, *settings.values()]):
        request = request_of(data, model=model, output_dir=output_dir, **settings)
        [(folder, plan)] = plan_runs(request).items()
        metrics = run(plan, folder, dataclasses.replace(request, overwrite=overwrite))
        return Run(load(RunFolder(folder).model), metrics, folder)


def match(
    data: Any,
    score_column: str | Sequence[str] | Mapping[str, str] | None = None,
    *,
    output_dir: str | os.PathLike[str],
    model_dir: str | os.PathLike[str] = READY_MODEL,
    overwrite: bool = False,
    **file_options: Any,
) -> Run:
    """Makes a model that scores on the scale of your old service, and measures the agreement.

    Args:
        data: Posts with the old scores, as a pandas DataFrame or the path of a file.
        score_column: A column, several, or a dictionary from column to label. Default: all that
            are named after a label or one of Perspective's attributes.
        output_dir: The new model's folder.
        model_dir: A multi-label model to start from.
        overwrite: Whether to replace another run in that folder.
        **file_options: The flags that say how to read a file, such as `text_column`.

    Example:
        >>> run = offenselab.match(old_scores, "toxicity", output_dir="matched")
        >>> [each["level"] for each in run.metrics["old_scores"]["agreement"]]
        [0.5, 0.7, 0.9]
    """
    folder = expanded(output_dir)
    with flags_as_arguments([data, output_dir, model_dir]):
        given = _given("match", Match.options(), file_options | {"overwrite": overwrite})
        if not isinstance(file := _posts("data", data), str):
            file = _kept(folder, "old_scores", _as_lines("data", data))
        places = {"file": file, "model_dir": model_dir, "output_dir": folder}
        columns = {"score_column": ["" if score_column is None else _plain(score_column)]}
        metrics = match_scores(Match.from_dict(given | places | columns))
        return Run(load(RunFolder(folder).model), metrics, folder)


def pretrain(
    posts: str | os.PathLike[str] | Iterable[str] | None = None,
    *,
    output_dir: str | os.PathLike[str],
    overwrite: bool = False,
    **settings: Any,
) -> pretraining.Outcome:
    """Trains an encoder further on unlabelled posts. The same call again resumes.

    It returns the `folder`, which is an `init_checkpoint`, and the held-out `loss_before` and
    `loss_after`.

    Args:
        posts: The path of a file, or the texts, such as a DataFrame's column. Or else pass `task`.
        output_dir: The run's folder.
        overwrite: Whether to replace another run in that folder.
        **settings: The flags of `offenselab pretrain`, by name.

    Example:
        >>> posts = log["body"][:50]
        >>> offenselab.pretrain(posts, init_checkpoint=encoder, output_dir="ours").folder.name
        'ours'
    """
    if hasattr(posts, "columns"):
        raise TypeError("Pass the DataFrame's column of posts, and not the whole of it.")
    with flags_as_arguments([posts, output_dir, *settings.values()]):
        given = _given("pretrain", Pretrain.options(), settings | {"overwrite": overwrite})
        given["output_dir"] = output_dir
        if posts is None or isinstance(posts, str | os.PathLike):
            return pretraining.pretrain(Pretrain.from_dict(given | {"posts": posts}))
        texts = (post for post in posts if isinstance(post, str))  # An empty cell is NaN or None.
        return pretraining.pretrain(Pretrain.from_dict(given), texts)


def request_of(
    data: Any = None, *, model: str | None = None, output_dir: Any = None, **settings: Any
) -> Request:
    """Checks the arguments of `train`, and keeps each DataFrame as a file in the run's folder."""
    if data is not None:
        settings["train_file"] = _posts("train_file", data)
    given = _given("train", KEYWORDS, settings)
    frames = {name: _as_lines(name, v) for name, v in given.items() if hasattr(v, "columns")}
    if frames and not output_dir:
        identity = short_hash({name: str(value) for name, value in (given | frames).items()})
        name = model or model_for(given.get("init_checkpoint"), DEFAULT_MODEL)
        runs_dir = Path(given.get("runs_dir", RUNS_DIR))
        output_dir = runs_dir / f"{given.get('task', CUSTOM)}-{name}-{identity}"
    for name, lines in frames.items():
        given[name] = _kept(expanded(output_dir), name, lines)
    return Request.from_dict(given | {"model": model or None, "output_dir": output_dir or None})


def _given(
    function: str, keywords: Mapping[str, Setting], settings: dict[str, Any]
) -> dict[str, Any]:
    """Checks the arguments, and drops the empty ones, as the command line does."""
    given = {}
    for name, passed in settings.items():
        if name not in keywords:
            close = difflib.get_close_matches(name, keywords, 1)
            guess = f" Did you mean {close[0]}?" if close else ""
            raise TypeError(f"{function}() has no argument {name!r}.{guess}")
        value = passed if name in FILE_FLAGS else _plain(passed)
        if value is None or keywords[name].ignores(value):
            continue
        if name in FILE_FLAGS:
            given[name] = _posts(name, value)
        else:
            checked = keywords[name].checked(value)
            # Paths and lists stay as they were typed, since a DataFrame's run is named by them.
            given[name] = value if isinstance(checked, Path | tuple) else checked
    return given


def _posts(name: str, value: Any) -> Any:
    """Returns a DataFrame as it is, and a path as a string."""
    if hasattr(value, "columns"):
        return value
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"Pass posts as a DataFrame or a path, not as {type(value).__name__}.")
    if not value:
        raise UserError(f"--{name} is empty. Name a file, or leave it out.")
    return os.fspath(value)


def _plain(value: Any) -> Any:
    """Returns the value as it would be written in a flag."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict):
        return ",".join(f"{escaped(str(old))}={escaped(str(new))}" for old, new in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return value.item() if hasattr(value, "dtype") else value


def _as_lines(name: str, frame: Any) -> str:
    if not len(frame) or not frame.columns.is_unique:
        raise UserError(
            f"The DataFrame given as --{name} needs rows, and columns of different names."
        )
    return frame.to_json(orient="records", lines=True, date_format="iso", default_handler=str)


def _kept(folder: Path, name: str, lines: str) -> str:
    """Saves the posts under a hash of their content, so that they never replace other posts."""
    path = folder / "inputs" / f"{name}-{hashlib.sha256(lines.encode()).hexdigest()[:12]}.jsonl"
    if not path.exists():
        write_text(path, lines)
    return str(path)
