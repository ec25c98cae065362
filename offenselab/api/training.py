"""Training from Python."""

import dataclasses
import difflib
import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

from offenselab.api import load
from offenselab.api.errors import flags_as_arguments
from offenselab.data.own.description import CUSTOM, FILE_FLAGS, HELP, OwnData
from offenselab.data.own.labels import escaped
from offenselab.data.own.tasks import has_custom, require_known_names
from offenselab.evaluation.figures import Metrics
from offenselab.experiment.older_runs import default_folder
from offenselab.experiment.plan import Plan
from offenselab.experiment.planning import Transfer, make_plan
from offenselab.experiment.run import run
from offenselab.models.families import model_for
from offenselab.runs.folder import RUNS_DIR, RunFolder
from offenselab.runs.identity import short_hash
from offenselab.tabular import FileOptions
from offenselab.training.bounds import as_parsed
from offenselab.training.job import Resources
from offenselab.training.recipes import SETTINGS, CnnRecipe, TransformerRecipe
from offenselab_lite.errors import UserError
from offenselab_lite.files import write_text
from offenselab_lite.model import Model

_OF_THE_PLAN = ("seed", "max_train_examples", "max_eval_examples", "individuals_hateful")
_OF_THE_FILES = (*HELP, *(name for name in vars(FileOptions()) if name != "keeps_guards"))
_OF_THE_MACHINE = tuple(field.name for field in dataclasses.fields(Resources))
_OTHERS = ("task", "recipe", "eval_tasks", "source_task", "adaptation", "source_learning_rate")
ARGUMENTS = (*SETTINGS, *_OF_THE_PLAN, *_OF_THE_FILES, *_OF_THE_MACHINE, *_OTHERS, "runs_dir")
TEXT_ARGUMENTS = frozenset(HELP) | {
    field.name
    for kind in (TransformerRecipe, CnnRecipe, FileOptions, Resources)
    for field in dataclasses.fields(kind)
    if field.type in (str, str | None, Path | None)
}


@dataclasses.dataclass(frozen=True)
class Run:
    """What `train` returns.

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
        plan, folder, resources, tests = prepare(
            data, model=model, output_dir=output_dir, **settings
        )
        metrics = run(plan, folder, resources, eval_tasks=tests, overwrite=overwrite)
        return Run(load(RunFolder(folder).model), metrics, folder)


class Prepared(NamedTuple):
    plan: Plan
    folder: Path
    resources: Resources
    eval_tasks: list[str] | None


def prepare(
    data: Any = None, *, model: str | None = None, output_dir: Any = None, **settings: Any
) -> Prepared:
    """Checks the arguments of `train`, and trains nothing."""
    given = _given(settings if data is None else settings | {"train_file": data})

    def those(names: Any) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    if not those(("task", "train_file")):
        raise UserError("Pass labelled posts as `data`, or name a --task.")
    task, model = (
        given.get("task", CUSTOM),
        model or model_for(given.get("init_checkpoint"), "albert_base"),
    )
    folder = Path(output_dir).expanduser() if output_dir else None
    runs_dir = Path(given.get("runs_dir", RUNS_DIR)).expanduser()
    if frames := {name: _as_lines(name, v) for name, v in given.items() if hasattr(v, "to_json")}:
        identity = short_hash({name: str(value) for name, value in (given | frames).items()})
        folder = folder or runs_dir / f"{task}-{model}-{identity}"
        given |= {name: _kept(folder, name, lines) for name, lines in frames.items()}

    own, sources = OwnData.from_settings(given), _listed(given.get("source_task"))
    eval_tasks = _listed(given["eval_tasks"]) if "eval_tasks" in given else None
    if own.train_file and not has_custom([task, *sources]):
        raise UserError(f"--task={task} leaves your posts unused. Pass --task={CUSTOM}+{task}.")
    require_known_names(own, [task, *sources, *(eval_tasks or ())])
    transfer = Transfer.if_any(sources, given.get("adaptation"), given.get("source_learning_rate"))
    plan = make_plan(
        task,
        model,
        given.get("recipe"),
        those(sorted(SETTINGS)),
        transfer=transfer,
        own=own,
        **those(_OF_THE_PLAN),
    )
    folder = folder or default_folder(plan, runs_dir)
    given |= {name: Path(given[name]).expanduser() for name in those(("data_dir", "records_dir"))}
    return Prepared(plan, folder, Resources(**those(_OF_THE_MACHINE)), eval_tasks)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that are set. As with the flags, an empty one does nothing."""
    for name in settings.keys() - set(ARGUMENTS):
        close = difflib.get_close_matches(name, ARGUMENTS, 1)
        guess = f" Did you mean {close[0]}?" if close else ""
        raise TypeError(f"train() has no argument {name!r}.{guess}")
    given = {name: _plain(name, value) for name, value in settings.items() if value is not None}
    for name in [name for name, value in given.items() if isinstance(value, str) and not value]:
        if name in FILE_FLAGS:
            raise UserError(f"--{name} is empty. Name a file, or leave it out.")
        if name not in ("harmless_label", "eval_tasks"):
            del given[name]
    return as_parsed(given)


def _plain(name: str, value: Any) -> Any:
    """As the flag would have it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name.endswith("_file") and not (isinstance(value, str) or hasattr(value, "columns")):
        raise TypeError(f"Pass posts as a DataFrame or a path, not as {type(value).__name__}.")
    if isinstance(value, dict):
        return ",".join(f"{escaped(str(old))}={escaped(str(new))}" for old, new in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    is_a_name = name.endswith(("_column", "_label")) or name == "freeze"
    return str(value) if is_a_name else value.item() if hasattr(value, "dtype") else value


def _listed(names: str | None) -> list[str]:
    return list(filter(None, (names or "").split(",")))


def _as_lines(name: str, frame: Any) -> str:
    if not len(frame) or not frame.columns.is_unique:
        raise UserError(
            f"The DataFrame given as --{name} needs rows, and columns of different names."
        )
    return frame.to_json(orient="records", lines=True, date_format="iso", default_handler=str)


def _kept(folder: Path, name: str, lines: str) -> str:
    """Named after its content, so that other posts never replace those of a stored run."""
    path = folder / "inputs" / f"{name}-{hashlib.sha256(lines.encode()).hexdigest()[:12]}.jsonl"
    if not path.exists():
        write_text(path, lines)
    return str(path)
