"""Tells the user about the plan, the posts, their own files and the time that is left."""

import textwrap
from pathlib import Path

from offenselab.console import duration, log
from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS
from offenselab.data.own.labelled_file import LabelledFile
from offenselab.data.own.labels import listed
from offenselab.data.own.loading import read_files
from offenselab.data.summary import DataSummary
from offenselab.experiment.stage_data import StageData
from offenselab.models import further_trained
from offenselab.plain_tables import table
from offenselab.runs.plan import Plan, Stage
from offenselab.runs.record import FileFacts
from offenselab.training.job import Pace
from offenselab_lite.plurals import counted

_SCORING_SPEEDUP = 3  # A training step is a forward pass, and a backward pass of twice the work.
_LONG_RUN_SECONDS = 20 * 60
_SHORT_RUN_SECONDS = 10 * 60

_FEW_TEST_POSTS = 10


def show_plan(plan: Plan, folder: Path) -> None:
    stage = plan.target
    changed = f", with {as_flags(stage.changes)}" if stage.changes else ""
    log.info(f"{plan.model.description} on {stage.task.name}: {stage.task.description}")
    if len(plan.stages) > 1:
        head = "keeps the head" if plan.adaptation == "labels" else "gets a new head"
        log.info(f"Stages: {plan.trained_on}. This one {head}.")
    log.info(f"Recipe: {stage.recipe_name}{changed}")
    shown = {
        name: value for name, value in vars(stage.recipe).items() if value or name in stage.changes
    }
    if "warmup_step" in shown or shown.get("schedule") == "constant":
        shown.pop("warmup_proportion", None)
    if "train_step" in shown:
        del shown["num_train_epochs"]
    if not shown.get("early_stopping"):
        shown.pop("patience", None)
    settings = as_flags(shown | {"seed": plan.seed})
    log.info(
        textwrap.fill(
            settings, 98, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
    )
    cleaning = further_trained.cleaning_of(shown.get("init_checkpoint"))
    if cleaning not in (None, stage.recipe.preprocessing):
        log.warning(
            f"The encoder was pretrained on posts that were cleaned by --preprocessing={cleaning}. "
            "Pass that, or pretrain with this run's --task and --recipe."
        )
    log.info(f"Folder: {folder}")


def show_data(stage: Stage, posts: StageData) -> None:
    summary, trained_on = posts.summary, stage.recipe.training_splits
    names = {"dev": "dev (trained on)"} if "dev" in trained_on else {}
    rows = [[names.get(s, s), summary.rows[s], *summary.label_counts[s]] for s in SPLITS]
    show_own_files(stage.task)
    log.info(f"\n{table([[stage.task.name, 'posts', *stage.labels.names], *rows])}\n")
    log.info(
        f"Test posts that are also in train or dev: {summary.shared_with_test:,}. "
        f"Texts with conflicting labels: {summary.conflicting:,}."
    )
    if stage.task.is_own:
        _show_labels(stage.task, summary)
    for note in posts.notes:
        log.info(f"Note: {note}")


def show_estimate(pace: Pace, dev_posts: int, test_posts: int) -> None:
    scoring = (
        (pace.dev_scorings * dev_posts + test_posts) * pace.seconds_per_post / _SCORING_SPEEDUP
    )
    total = pace.seconds_left + scoring
    log.info(
        f"About {duration(total)} to go, scoring included, at {1 / pace.seconds_per_post:.1f} "
        "posts a second. Ctrl-C saves a checkpoint."
    )
    if pace.on_cpu and total > _LONG_RUN_SECONDS:
        log.info(f"For a run of about 10 minutes on this CPU, add:\n  {short_run_flags(pace)}")


def short_run_flags(pace: Pace) -> str:
    """Suggests the tuned recipe, since the theses' slow warm-ups and low rates need a full run."""
    posts = _SHORT_RUN_SECONDS / pace.seconds_per_post
    scored = posts * _SCORING_SPEEDUP / 8  # Dev and test share a quarter of the time.
    return as_flags(
        {
            "recipe": "tuned",
            "num_train_epochs": 1,
            "max_train_examples": max(100, int(round(posts * 3 / 4, -2))),
            "max_eval_examples": max(100, int(round(scored, -2))),
        }
    )


def as_flags(settings: dict[str, object]) -> str:
    def flag(name: str, value: object) -> str:
        if isinstance(value, bool):
            return f"--{name}" if value else f"--no{name}"
        return f"--{name}={value:g}" if isinstance(value, float) else f"--{name}={value}"

    return " ".join(flag(name, value) for name, value in settings.items() if value is not None)


def file_facts(*tasks: Corpus, test_only: bool = False) -> list[FileFacts]:
    files: dict[str, LabelledFile] = {}
    for task in tasks:
        files |= read_files(task, test_only=test_only)
    return [
        FileFacts(
            split=split,
            name=file.path.name,
            text_column=file.text_column,
            label_column=file.label_column,
            encoding=file.encoding,
            rows=len(file.has_text) + file.without_label,
            without_label=file.without_label,
            without_text=int((~file.has_text).sum()),
        )
        for split, file in files.items()
    ]


def show_own_files(task: Corpus, *, test_only: bool = False) -> None:
    for facts in file_facts(task, test_only=test_only):
        log.info(
            f"{facts.name}: {counted(facts.rows, 'row')}, "
            f"with the text in {facts.text_column!r} "
            f"and the label in {facts.label_column!r}."
        )
        if count := facts.without_label:
            log.info(f"  {counted(count, 'row')} without a label: left out.")
        if count := facts.without_text:
            fate = "scored like any other" if facts.split == "test" else "left out"
            log.info(f"  {counted(count, 'row')} without text: {fate}.")
    if task.own.label_map:
        log.info(f"Labels of {task.name} are mapped: {task.own.label_map}.")


def _show_labels(task: Corpus, summary: DataSummary) -> None:
    """Says which splits were made and which label is harmless, and warns of rare labels."""
    files = read_files(task)
    if missing := [split for split in ("dev", "test") if files and split not in files]:
        log.info(f"Split off {files['train'].path.name}, by label: {' and '.join(missing)}.")
    if harmless := task.labels.harmless:
        log.info(f"The harmless label is {harmless!r}. --harmless_label names another.")
    elif not task.labels.multi_label:
        log.info("No label is known to be the harmless one. If one is, pass --harmless_label.")
    if files:
        _warn_of_rare_labels(task, summary)


def _warn_of_rare_labels(task: Corpus, summary: DataSummary) -> None:
    counts = summary.label_counts
    for split in filter(summary.rows.get, counts):
        pairs = zip(task.labels.names, counts[split], strict=True)
        if lacking := [name for name, count in pairs if not count]:
            log.warning(
                f"No {split} post has the label {listed(lacking)}. A label needs posts in every "
                "split. Add some, or join it to another label with --label_map."
            )
    pairs = zip(task.labels.names, counts["test"], strict=False)
    if rare := [name for name, count in pairs if 0 < count < _FEW_TEST_POSTS]:
        log.warning(
            f"Fewer than {_FEW_TEST_POSTS} test posts have the label {listed(rare)}, so the scores "
            "will be rough. --folds=5 scores every post of train and dev."
        )
