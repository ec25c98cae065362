"""Checks a run before anything is written to its folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from core_tf import weights
from offenselab.data.corpus import Corpus
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.tasks import (
    has_custom,
    original_labels,
    parts_of,
    require_matched,
)
from offenselab.data.tasks import default_tests
from offenselab.experiment.label_matching import require_answerable, resolve_tasks
from offenselab.experiment.test_sets import TestSet
from offenselab.models import families
from offenselab.runs.folder import RunFolder
from offenselab.runs.plan import Plan
from offenselab.runs.record import Record
from offenselab.settings.recipe import TransformerRecipe
from offenselab.settings.spec import FILE_FLAGS
from offenselab.training import freezing
from offenselab.training.job import CHECKPOINT_FILE
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme


def tasks_to_score(plan: Plan, names: Sequence[str] | None) -> list[Corpus]:
    """Returns the tasks to score the run on. Each must have the labels of some stage."""
    target, own = plan.target, plan.own
    if names is None:
        alike = [s.task.name for s in plan.sources if s.task.labels == target.labels]
        own_tests = [target.task.name] if plan.fold else default_tests(target.task.name)
        names = [*own_tests, *alike, *[CUSTOM] * (CUSTOM in parts_of(target.task.name))]
    if names and own.test_file and not has_custom(names):
        names = [*names, CUSTOM]
    if target.task.is_own and not target.task.own.files and CUSTOM in names:
        for part in parts_of(target.task.name):
            require_matched(original_labels(part, own), part, own)
    tasks = resolve_tasks(names, own, target.labels, plan.settings["individuals_hateful"])
    of_sources = [source.labels for source in plan.sources]
    require_answerable((task for task in tasks if task.labels not in of_sources), target.labels)
    return tasks


def check_same_files(folder: RunFolder, record: Record, tests: Iterable[TestSet]) -> None:
    """Refuses to go on with a run if the user's files are not those that it began with."""
    if not folder.holds_a_run or not (
        folder.model.exists() or (folder.path / CHECKPOINT_FILE).exists()
    ):
        return
    earlier, now = folder.read_record(), record.settings
    cure = "Pass another --output_dir, or --overwrite to replace that run."
    for name in (*FILE_FLAGS, "label_map"):
        if earlier.settings.get(name) != now.get(name):
            was, is_now = (
                f"--{name}={each[name]}" if each.get(name) else f"no --{name}"
                for each in (earlier.settings, now)
            )
            raise UserError(f"{folder.path} holds a run with {was}, and this has {is_now}. {cure}")
    for name, checksum in record.checksums.items():
        flag = name.partition("/")[0]
        if flag in FILE_FLAGS and earlier.checksums.get(name, checksum) != checksum:
            raise UserError(
                f"{now[flag]} has changed since the run in {folder.path} read it. {cure}"
            )
    for test in tests:
        own, scored = test.own_data or {}, earlier.tests.get(test.name)
        file = own.get("test_file") or own.get("train_file")
        if file and scored and scored.checksums != test.checksums:
            raise UserError(
                f"{folder.path} holds scores on another file than {file}, or on an earlier version "
                f"of it. To score this one too, pass --model_dir={folder.model} --test_file={file}."
            )


def check_start(plan: Plan, folder: RunFolder, overwrite: bool) -> None:
    """Finds mistakes in the starting weights and the teacher, before anything is trained."""
    recipe = vars(plan.target.recipe)
    start = recipe.get("init_checkpoint")
    for flag in filter(recipe.get, ("init_checkpoint", "teacher")):
        path = Path(recipe[flag])  # The plan has made it absolute, if it is on disk.
        places = (path.resolve(), (path / "model").resolve()) if path.is_absolute() else ()
        if folder.model.exists() and folder.model.resolve() in places:
            raise UserError(
                f"A run in {folder.path} would replace its own --{flag}. Pass another --output_dir."
            )
    if recipe.get("teacher") and (overwrite or not folder.model.exists()):
        _check_teacher(Path(recipe["teacher"]), plan.target.labels)
    if not plan.model.is_network or not (overwrite or (plan.sources and recipe["freeze"])):
        return
    names = ["tuned_embeddings/", "filters/"]
    if isinstance(plan.target.recipe, TransformerRecipe):
        config = families.load_pretrained(plan.model, start).config
        names = list(weights.layout(config.with_layers(recipe["num_hidden_layers"])))
    freezing.frozen_names(recipe["freeze"], names)


def _check_teacher(teacher: Path, labels: LabelScheme) -> None:
    if not labels.multi_label:
        raise UserError(
            "Each post of this task has one label, so a --teacher has no unknown labels to fill in."
        )
    taught = manifests.read_labels(manifests.require_folder(teacher))
    if not taught.multi_label:
        raise UserError(
            f"The --teacher {teacher} gives one label a post. Pass a multi-label model."
        )
    if set(taught.names).isdisjoint(labels.names):
        raise UserError(
            f"The --teacher gives {', '.join(taught.names)}, and the posts have "
            f"{', '.join(labels.names)}. Give yours the teacher's names with --label_map."
        )
