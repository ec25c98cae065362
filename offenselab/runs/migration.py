"""Brings what earlier versions stored up to date, in memory, whenever it is read.

Those versions kept some facts only in the names of keys, or in text for people, and some not at
all. This is the one place that recovers such facts. Its parts are, in order: records and manifests,
runs that go on under newer defaults, the user's files, and the posts that a model has learnt.
"""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import pydantic

from offenselab.console import log
from offenselab.data import held_out
from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS, TaskData
from offenselab.data.own.description import OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.data.posts import wording_hashes
from offenselab.data.tasks import TASKS
from offenselab.models.catalog import MODELS
from offenselab.recipes.theses import thesis_recipes
from offenselab.runs.contents import METRICS_FILE
from offenselab.runs.learnt import Learnt
from offenselab.runs.plan import Plan, Stage
from offenselab.runs.record import AFTER_TRAINING, FORMAT_VERSION, About, FileFacts, Kind, Record
from offenselab.settings.files import FileOptions
from offenselab.settings.recipe import RECIPE_SETTINGS
from offenselab.settings.spec import Spec
from offenselab.tabular.decoding import is_utf_8
from offenselab.training.job import CHECKPOINT_FILE
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.manifests import RUN_FILE
from offenselab_lite.options import as_json

# These are the settings that a stored run may lack, with the value that it then had.
ADDED_SETTINGS = {
    name: as_json(declared.older)
    for name, declared in Spec.declared().items()
    if declared.older is not dataclasses.MISSING
}
# Version 0.1.0 did not record a run's kind. The first of these settings that a run has tells it.
_KINDS: dict[str, Kind] = {
    **{kind: kind for kind in reversed(AFTER_TRAINING)},
    "trained_models": "ensemble",
    "trained_model": "scoring",
}
# These values stand in for the entries that a model's manifest lacks.
_UNSAID: dict[str, Any] = {
    **dict.fromkeys(("model", "task", "trained_on", "recipe"), ""),
    **dict.fromkeys(("preprocessing", "seed")),
    "individuals_hateful": False,
    "changes": {},
    "notes": [],
}
# The ready model of version 0.1.0 learnt these corpora, and its manifest does not name them.
_FIRST_CORPORA = (
    *("jigsaw2018", "dynahate", "civil_comments", "toxic_spans", "hatemoji"),
    *("measuring_hate_speech", "hatexplain", "cad", "edos", "convabuse", "sbic"),
    *("identity_sentences", "davidson_toxic"),
)
# Every thesis's recipe had these values in version 0.1.0. Singh's now has others.
_FORMER_THESIS_VALUES = {"bias_correction": False}
_FORMER_OWN_FILE_VALUES = {"preprocessing": "tuned", "long_posts": "windows"}
_DEV_SCORE_SETTINGS = ("stop_on_offsets", "equal_tasks")
_SIGNS_OF_DAMAGE = (pydantic.ValidationError, TypeError, AttributeError, KeyError)


def read_record(folder: Path) -> Record:
    """Returns the record that the folder's run.json stands for, whichever version wrote it."""
    path = folder / RUN_FILE
    run = read_json(path)
    if run.pop("format_version", None) != FORMAT_VERSION or "settings" not in run:
        raise UserError(
            f"{path} is not in run format {FORMAT_VERSION}. If a newer "
            "offenselab wrote it, upgrade; otherwise pass another --output_dir."
        )
    try:
        return Record(**_upgraded_run(run, folder))
    except _SIGNS_OF_DAMAGE as error:
        raise UserError(
            f"{path} is damaged, or a newer offenselab wrote it. Copy the run again, or upgrade."
        ) from error


def about_of(manifest: Mapping[str, Any]) -> About:
    """Returns what a model.json of any version says of how its model came to be."""
    entries = {name: manifest[name] for name in About.model_fields if name in manifest}
    try:
        return About(**_upgraded_about(entries))
    except _SIGNS_OF_DAMAGE as error:
        raise UserError(
            "The model's manifest is damaged where it says how the model was trained. Copy the "
            "model again."
        ) from error


def _upgraded_run(run: dict[str, Any], folder: Path) -> dict[str, Any]:
    settings = run["settings"] = _with_file_options(run["settings"])
    if "mixed_precision" in settings:  # No recipe turns bfloat16 on, so a run never takes it up.
        settings.setdefault("bfloat16", False)
    if "kind" not in run:
        run["kind"] = next((kind for key, kind in _KINDS.items() if key in settings), "training")
        run["older_reader"] = run["kind"] == "ensemble" or any(
            "encoding" not in facts for facts in run.get("files", ())
        )
    if "about" in run:
        run["about"] = _upgraded_about(run["about"])
    tests = run.setdefault("tests", {})
    with contextlib.suppress(UserError):  # A run may have no scores, or damaged ones.
        for name, metrics in read_json(folder / METRICS_FILE).items():
            if "signature" not in tests.get(name, {}):
                tests[name] = _scored_set(metrics) | tests.get(name, {})
    for facts in tests.values():
        if facts.get("own_data"):
            facts["own_data"] = _with_file_options(facts["own_data"])
    return run


def _with_file_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Adds the newer options for the user's files, which were recorded only if they were set."""
    added = ADDED_SETTINGS.keys() & FileOptions.declared() if "train_file" in settings else ()
    return settings | {name: None for name in sorted(added) if name not in settings}


def _scored_set(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Reads from a score's signature and notes what was recorded nowhere else."""
    fields = (field.partition(":") for field in metrics.get("signature", "").split("|"))
    signature = {name: value for name, _, value in fields if name}
    sampled = _has_note(metrics, "Scored on a sample")
    return {"signature": signature, "mark": signature.get("test"), "sampled": sampled}


def _upgraded_about(stored: Mapping[str, Any]) -> dict[str, Any]:
    about = {**_UNSAID, **stored}
    route = about["trained_on"]  # Such as "toxcom → olid_b (SA)", once the only list of the stages.
    if "tasks" not in about:
        about["tasks"] = list(filter(None, re.split(" [→&] ", re.sub(r" \(.*?\)", "", route))))
        about["changes"] = _changes_to_todays_recipe(about)
    if "method" not in about:
        about["method"] = "".join(re.findall(r"^[^&]* \((SA|LA)\)$", route))
    if "sampled" not in about:
        about["sampled"] = _has_note(about, "Trained on a sample")
    if about.get("members") or about.get("origins"):
        about["origins"] = _origins_of_members(about)
    if "learnt_from" not in about and _builds_on_the_ready_model(about):
        about["learnt_from"] = {name: ["train"] for name in _FIRST_CORPORA}
    return about


def _changes_to_todays_recipe(about: Mapping[str, Any]) -> dict[str, Any]:
    """Returns how the run differs from its thesis's recipe as that recipe is now."""
    changes, model = about["changes"], MODELS.get(about["model"])
    recipe = model and thesis_recipes(about["task"], model).get(about["recipe"])
    now = vars(recipe) if recipe else {}
    moved = {name: was for name, was in _FORMER_THESIS_VALUES.items() if now.get(name, was) != was}
    return {k: v for k, v in (moved | changes).items() if k not in moved or v != now[k]}


def _origins_of_members(about: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The first ensembles kept only the changes that their members shared, with None as text."""
    origins = about.get("origins") or [
        {"model": model, "changes": about["changes"]} for model in about["members"]
    ]
    return [
        each | {"changes": {name: v for name, v in each["changes"].items() if v != "None"}}
        for each in origins
    ]


def _builds_on_the_ready_model(about: Mapping[str, Any]) -> bool:
    starts = (each["changes"].get("init_checkpoint") for each in (about, *about.get("origins", ())))
    parts = (part for task in about["tasks"] for part in task.split("+"))
    return manifests.READY_MODEL in (*starts, *parts)


def _has_note(entry: Mapping[str, Any], opening: str) -> bool:
    return any(note.startswith(opening) for note in entry.get("notes", ()))


def for_naming(settings: Mapping[str, Any], recipe_changes: Container[str] = ()) -> dict[str, Any]:
    """Returns the settings whose hash names a folder, so that stored folders are still found.

    A newer setting counts only if the user chose it: it is among `recipe_changes`, or it is no
    part of a recipe and differs from its older value.
    """
    chosen = for_comparing(settings).keys() - RECIPE_SETTINGS.keys()
    return {
        name: value
        for name, value in settings.items()
        if name not in ADDED_SETTINGS or name in recipe_changes or name in chosen
    }


def for_comparing(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Drops the newer settings that have their older value, so that old and new runs are equal."""
    return {name: v for name, v in settings.items() if (name, v) not in ADDED_SETTINGS.items()}


def default_folder(plan: Plan, runs_dir: Path) -> Path:
    """Returns the plan's folder in `runs_dir`, under its former name if the run was begun there.

    The name tells how a run differs from its recipe, so it changed when Singh's recipe did.
    """

    def as_it_was(stage: Stage) -> Stage:
        former = {} if stage.recipe_name == "tuned" else _FORMER_THESIS_VALUES
        return dataclasses.replace(stage, named_recipe=stage.named_recipe.with_applicable(former))

    then = dataclasses.replace(plan, stages=tuple(map(as_it_was, plan.stages)))
    folder = runs_dir / then.folder_name
    is_there = then.stages != plan.stages and _begun(plan, folder, _FORMER_THESIS_VALUES)
    return folder if is_there else runs_dir / plan.folder_name


def as_begun_in(folder: Path, plan: Plan) -> Plan:
    """Gives the plan the former defaults that its run began with, where they cannot change midway.

    They are the cleaning and the windows of the user's files, and the measure of the dev scores.
    """
    is_midway = (folder / CHECKPOINT_FILE).exists()
    if not (record := (plan.own_files or is_midway) and _begun(plan, folder, ("model", "recipe"))):
        return plan
    stage, then = plan.target, record.settings
    former: dict[str, Any] = {}
    if plan.own_files:
        values = _FORMER_OWN_FILE_VALUES.items()
        former |= {name: then.get(name) for name, was in values if then.get(name) in (was, None)}
    if is_midway:
        former |= {name: False for name in _DEV_SCORE_SETTINGS if name not in then}
    kept = {name: value for name, value in former.items() if name not in stage.changes}
    named, recipe = (each.with_applicable(kept) for each in (stage.named_recipe, stage.recipe))
    target = dataclasses.replace(stage, named_recipe=named, recipe=recipe)
    return dataclasses.replace(plan, stages=(*plan.sources, target))


def settings_to_take_up(folder: Path, record: Record, *, is_trained: bool) -> dict[str, Any]:
    """Warns of the settings of `record` that are newer than the run in `folder`.

    It returns those that the run is to train with from here on.
    """
    then, now = read_record(folder).settings, for_comparing(record.settings)
    added = {name: now[name] for name in ADDED_SETTINGS if name in now and name not in then}
    flags = ", ".join(f"--{name}" for name in added)
    if added and is_trained:
        log.warning(
            f"{folder} was trained by an earlier offenselab, without {flags}. It is kept as it is. "
            "To train it again, delete it."
        )
    elif added:
        log.warning(
            f"{folder} was begun by an earlier offenselab. From here on, it trains with {flags}; "
            "deleting it starts again."
        )
    return {} if is_trained else added


def _begun(plan: Plan, folder: Path, names: Iterable[str]) -> Record | None:
    """Returns the record of the run in `folder`, if it has the plan's values for these settings."""
    if not (folder / RUN_FILE).is_file():
        return None
    record = read_record(folder)
    return record if all(record.settings.get(n) == plan.settings[n] for n in names) else None


def recorded_own_data(record: Record, settings: Mapping[str, Any]) -> OwnData:
    """Returns the files in `settings`, with the options that read them as this run did.

    Version 0.1.0 took every legacy encoding for Windows-1252, kept the apostrophes before formulas,
    and among classes left out the rows with an empty list. It read no replies and no titles.
    """
    own = OwnData.from_settings(settings)
    facts = {f"{each.split}_file": each for each in record.files}
    for flag, path in own.files.items() if record.older_reader else ():
        with contextlib.suppress(UserError):  # Whoever needs the file reports what is wrong.
            if flag == next(iter(own.files)) and not own.options.encoding:
                own = _with(own, encoding=_older_encoding(path, own.options))
            if flag in facts:  # An ensemble kept no counts.
                own = _with_counts_of(facts[flag], own, flag)
            if _has_guards(path, own.options_for(flag)):
                own = _with(own, keeps_guards=True)
    return own


def require_readable(own: OwnData) -> None:
    """Refuses files of a run that are unchanged, but that only an earlier version could read."""
    for flag, path in own.files.items():
        try:
            read_labelled_file(path, own.options_for(flag))
        except UserError as error:
            raise UserError(
                f"The run's posts cannot be rebuilt, since an earlier offenselab read {path} in "
                "another way. Its model still scores posts, and any other --test_file. For more, "
                f"mend the file and train again. {error}"
            ) from error


def _with_counts_of(facts: FileFacts, own: OwnData, flag: str) -> OwnData:
    """Sets the options without which the file would now give more posts than it did then."""
    file = read_labelled_file(own.files[flag], own.options_for(flag))
    rows = len(file.has_text) + file.without_label
    if rows > facts.rows or (~file.has_text).sum() < facts.without_text:
        own = _with(own, text_column=facts.text_column)
        file = read_labelled_file(own.files[flag], own.options_for(flag))
    return _with(own, missing_labels="[]") if file.without_label < facts.without_label else own


def _has_guards(path: Path, options: FileOptions) -> bool:
    """Tells whether taking off the apostrophes before formulas changes any post or label."""
    plain = read_labelled_file(path, options)
    exact = read_labelled_file(path, dataclasses.replace(options, keeps_guards=True))
    return exact.names != plain.names or exact.repeat_keys.tobytes() != plain.repeat_keys.tobytes()


def _older_encoding(path: Path, options: FileOptions) -> str | None:
    """Returns the encoding that was used then. A mixed file gets UTF-8, and so an error."""
    with contextlib.suppress(UserError):
        if (read_labelled_file(path, options).encoding or "utf").startswith("utf"):
            return None
    with contextlib.suppress(UserError):
        file = read_labelled_file(path, dataclasses.replace(options, encoding="cp1252"))
        posts = (text for _, text, _ in file.posts(range(len(file.repeat_keys))))
        if not any(
            is_utf_8(post.encode("cp1252", "replace")) for post in posts if not post.isascii()
        ):
            return "cp1252"
    return "utf-8"


def _with(own: OwnData, **options: Any) -> OwnData:
    return dataclasses.replace(own, options=dataclasses.replace(own.options, **options))


class StoredPosts(Protocol):
    """Reads the posts of a finished run again. `experiment.reloading.RunPosts` does so."""

    record: Record
    data_dir: Path | None

    @property
    def last_stage(self) -> tuple[Corpus, TaskData]: ...

    def task(self, name: str) -> tuple[Corpus, TaskData]: ...


def recovered_learnt(
    run: StoredPosts, learnt: Learnt, learnt_by: Callable[[Path, Path | None], Learnt]
) -> Learnt:
    """Adds the posts of a run's stages, and of its starting model, to those in `learnt`.

    Version 0.1.0 kept no hashes of them, so the only way is to read every stage's posts again. A
    source counts whole, even if it was sampled. `learnt_by` tells what another model has learnt.
    """
    record, spec, data_dir = run.record, run.record.spec, run.data_dir
    start = Path(spec.overrides.get("init_checkpoint", ""))
    if start.is_absolute() and (model := manifests.find_folder(start)):
        now = manifests.fingerprint(model)
        if record.lineage.get("starting model", now) == now:
            learnt |= learnt_by(model, data_dir).inherited()
    if _is_mixture(str(spec.task)):
        return learnt
    if not record.has_training_posts:
        raise UserError("Its run trained no model. Pass a run that run_classifier trained.")
    target, last = run.last_stage
    unseen = held_out.named(spec)
    changes = record.about.changes if record.about else {}
    took_dev = changes.get("train_on_dev", spec.recipe != "tuned")
    for name in spec.source_task:
        if _is_mixture(name):
            spared = held_out.posts((*unseen, target), data_dir)
            learnt = dataclasses.replace(learnt, spared=wording_hashes(p.text for p in spared))
            continue
        task, data = run.task(name)
        splits = SPLITS if task.whole_as_source else SPLITS[: 1 + took_dev]
        others = unseen + held_out.implied(task, target)
        data, _ = held_out.take_out(others, task, data, splits, data_dir)
        learnt = learnt.after(task, splits, data.posts_in(splits))
    return learnt.after(target, record.training_splits, last.posts_in(record.training_splits))


def _is_mixture(name: str) -> bool:
    """A mixture is not read again, since the manifest tells which corpora it had at the time."""
    return name in TASKS and TASKS[name].is_mixture
