"""The options of create_tfrecords and of each `offenselab` subcommand.

A subcommand's docstring is its help: the first line is its summary, and the rest follows the
options.
"""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field
from pathlib import Path
from typing import ClassVar

from offenselab.settings.aim import Aim
from offenselab.settings.fields import ONE_FILE, SHARE, Mode, Setting, setting
from offenselab.settings.files import FileOptions
from offenselab.settings.request import Request, parse_seed
from offenselab.settings.spec import DEFAULT_SEED, FILE_FLAGS
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import READY_MODEL, model_path
from offenselab_lite.options import Empty, Range

DEFAULT_TOLERANCE = 0.005
POSTS_TO_LABEL = 200

_FOR_LABELLED_FILES = ("label_map", *FileOptions.declared())
_FOR_UNLABELLED_FILES = tuple(
    name for name, each in FileOptions.declared().items() if Mode.PREDICT_FILE in each.acts_in
)
_RUNS = "A run's folder, or a folder of runs."
_REPLACES_A_RUN = "Replace the run that is in --output_dir."
_REPLACES_A_FILE = "Replace the file at --output."


@dataclass(frozen=True, kw_only=True)
class Command(Request):
    """A command takes the settings that it declares, and those of a request that `takes` names.

    To give a setting of a request other help or another default, it declares that setting again.
    """

    takes: ClassVar[Sequence[str]] = ()

    @classmethod
    def options(cls) -> dict[str, Setting]:
        declared, usual = cls.declared(), Request.declared()
        new = [name for name in declared if name not in usual]
        changed = [name for name in usual if declared[name] != usual[name]]
        return {name: declared[name] for name in (*new, *changed, *cls.takes)}


@dataclass(frozen=True, kw_only=True)
class CreateRecords(Command):
    takes = tuple(name for name, each in Request.declared().items() if each.shapes_records)

    output_dir: Path = setting(Path("records"), "Where the files go.")
    format: str = setting("tfrecord", "tsv is for Paddle's ERNIE.", choices=("tfrecord", "tsv"))
    num_shards: int = setting(1, "How many jobs of an array share the work.", Range(1))
    shard_index: int = setting(0, "Which of those jobs this is, from 0.", Range(0))
    overwrite: bool = setting(False, "Replace TSV files, or other records.")
    spreadsheet_safe: bool | None = setting(
        None, "Its negation writes TSV with no apostrophe before a formula."
    )

    def __post_init__(self) -> None:
        if self.shard_index >= self.num_shards:
            raise UserError(f"--shard_index counts from 0, so it must be below {self.num_shards}.")
        if self.format == "tsv" and self.num_shards > 1:
            raise UserError("--format=tsv writes one file a split. Leave out --num_shards.")


@dataclass(frozen=True, kw_only=True)
class Match(Command):
    """Make a model that scores on the scale of your old service."""

    takes = _FOR_UNLABELLED_FILES

    file: Path = setting(MISSING, "Posts, with the old service's scores.", positional="FILE")
    score_column: list[str] | None = setting(
        None,
        "The scores to match, as in toxicity,threat or rudeness=insult. Default: all that are "
        "named after a label or one of Perspective's attributes.",
    )
    model_dir: Path = setting(
        Path(READY_MODEL), "A multi-label model to start from.", parse=model_path
    )
    output_dir: Path = setting(MISSING, "The new model's folder.")
    overwrite: bool = setting(False, _REPLACES_A_RUN)


@dataclass(frozen=True, kw_only=True)
class Compare(Command):
    """Tables, matrices and significance tests over finished runs."""

    runs: list[Path] = setting(MISSING, _RUNS, positional="RUN")
    matrix: bool = setting(False, "Training sets against test sets.", one_of="views")
    bootstrap: bool = setting(
        False,
        "A paired bootstrap between two runs, or the seeds of two experiments.",
        one_of="views",
    )
    t_test: tuple[str, ...] | None = setting(
        None,
        "A paired t-test between two models, across the datasets that both were trained on.",
        one_of="views",
    )
    per_class: bool = setting(False, "Each class's F1 too.")
    format: str | None = setting(
        None,
        "Default: what --output's ending implies, else terminal.",
        choices=("terminal", "markdown", "csv", "latex"),
    )
    output: Path | None = setting(None, "Default: standard output.")
    html: Path | None = setting(None, "Also write a page with charts.")
    overwrite: bool = setting(False, "Replace the files at --output and --html.")

    def __post_init__(self) -> None:
        if self.t_test is not None and len(self.t_test) != 2:
            raise UserError("Name two models, as in --t_test=ernie_base,albert_large.")
        if self.output and self.html and self.output.resolve() == self.html.resolve():
            raise UserError(
                f"--output and --html are both {self.output}. Pass two different files."
            )


@dataclass(frozen=True, kw_only=True)
class Search(Command):
    """Try settings in a grid or at random, and rank them on dev."""

    shared: list[str] | None = setting(
        None, "Flags of run_classifier for every trial.", positional="NAME=VALUE"
    )
    vary: list[str] = setting(MISSING, "Values to try, as in model=svm,nb. Repeat it for a grid.")
    trials: int | None = setting(None, "Take so many of the grid, at random.", Range(1))
    seeds: tuple[int, ...] = setting(
        (DEFAULT_SEED,), "A trial's score is the mean over these.", parse=parse_seed
    )
    output_dir: Path = setting(MISSING, "The same command resumes.")
    overwrite: bool = setting(False, "Train every trial again.")


@dataclass(frozen=True, kw_only=True)
class Pretrain(Command):
    """Train an encoder further on your unlabelled posts, by masking words."""

    takes = (
        *("seed", "preprocessing", "max_seq_length", "num_hidden_layers", "learning_rate"),
        *("train_batch_size", "num_train_epochs", "train_step", "warmup_proportion"),
        *("mixed_precision", "bfloat16", "data_dir", "tokens_per_pass"),
        *("save_checkpoints_steps", "save_checkpoints_secs", *_FOR_UNLABELLED_FILES),
    )

    posts: Path | None = setting(
        None, "Posts, as for --predict_file.", positional="FILE", if_empty=Empty.REFUSED
    )
    model: str | None = setting(
        None, "The encoder. Default: that of --init_checkpoint, or else albert_base."
    )
    init_checkpoint: str | None = setting(
        None, "Other weights to start from: a hub id, a folder or an earlier pretraining."
    )
    task: str | None = setting(
        None, "Clean the posts as for this public task. Without FILE, use its training posts."
    )
    recipe: str | None = setting(None, "The recipe of --task whose cleaning is used.")
    output_dir: Path = setting(MISSING, "The same command resumes.")
    overwrite: bool = setting(False, _REPLACES_A_RUN)


@dataclass(frozen=True, kw_only=True)
class Ensemble(Command):
    """Average the models of several runs into one, and score it."""

    takes = ("max_eval_examples", "data_dir")

    runs: list[Path] = setting(MISSING, _RUNS, positional="RUN", parse=model_path)
    task: str | None = setting(
        None,
        "Calibrate it and fit its offsets for this task, on the members' pooled held-out "
        "answers. Runs of olid can also take olid_a, olid_b, olid_c, solid and solid's levels.",
    )
    dev_only: bool = setting(
        False, "Give its score on dev, and leave the tests alone.", one_of="scorings"
    )
    eval_tasks: tuple[str, ...] | None = setting(
        None, "The test sets to score. Default: those of the members' tasks.", one_of="scorings"
    )
    output_dir: Path = setting(MISSING, "The ensemble's own folder.")
    overwrite: bool = setting(False, _REPLACES_A_RUN)


@dataclass(frozen=True, kw_only=True)
class Derive(Command):
    """The options of a command that makes a run from a finished one."""

    takes = ("data_dir",)

    source: Path = setting(
        MISSING, "A run that held its dev set out.", positional="RUN", parse=model_path
    )
    output_dir: Path | None = setting(None, "The new run's folder. Default: beside RUN.")
    overwrite: bool = setting(False, _REPLACES_A_RUN)


@dataclass(frozen=True, kw_only=True)
class Threshold(Derive):
    """Set a threshold on a label, or a policy of keep, review and remove.

    --label with one of --precision and --recall moves that label's threshold. Anything else sets
    a policy, which says of each post: keep, review or remove.
    """

    aim: Aim = field(default_factory=Aim)
    base_rate_file: Path | None = setting(
        None,
        "Unlabelled traffic to estimate the base rate from.",
        one_of="base rates",
        if_empty=Empty.REFUSED,
    )
    text_column: str | None = setting(None, "The column of --base_rate_file that holds the posts.")


@dataclass(frozen=True, kw_only=True)
class Cascade(Derive):
    """Speed a run's network up, with a linear model for the easy posts."""

    tolerance: float = setting(DEFAULT_TOLERANCE, "The macro-F1 that speed may cost.", SHARE)


@dataclass(frozen=True, kw_only=True)
class WriteSheet(Command):
    """The options of a command that writes a sheet of posts."""

    takes = _FOR_LABELLED_FILES

    nospreadsheet_safe: bool = setting(
        False, "Write the exact text to CSV or TSV, with no apostrophe before a formula."
    )
    overwrite: bool = setting(False, _REPLACES_A_FILE)


@dataclass(frozen=True, kw_only=True)
class Review(WriteSheet):
    """Write a sheet of doubtful labels, or of posts worth labelling."""

    train_file: Path = setting(
        MISSING, "With labels, they are checked. Without, posts are chosen.", positional="FILE"
    )
    output: Path | None = setting(None, "Default: FILE.review.xlsx, beside FILE.")
    model_dir: Path | None = setting(
        None, "The model that chooses unlabelled posts. Default: the ready one.", parse=model_path
    )
    top: int | None = setting(
        None,
        f"Default: every row of a labelled file, or {POSTS_TO_LABEL} of an unlabelled one.",
        Range(1),
    )


@dataclass(frozen=True, kw_only=True)
class Diff(WriteSheet):
    """Score a model and its replacement on one labelled file."""

    takes = ("harmless_label", *_FOR_LABELLED_FILES)

    old: Path = setting(
        MISSING,
        "The model in use: a run, an export or moderation.",
        positional="OLD",
        parse=model_path,
    )
    new: Path = setting(
        MISSING, "The one that is to replace it.", positional="NEW", parse=model_path
    )
    test_file: Path = setting(
        MISSING, "Labelled posts that neither was trained on.", takes_one=ONE_FILE
    )
    output: Path | None = setting(None, "Write every post whose decision changed.")


@dataclass(frozen=True, kw_only=True)
class Report(Command):
    """Write a run's report.html again."""

    takes = ("data_dir",)

    folder: Path = setting(MISSING, "A finished run's folder.", positional="RUN")


@dataclass(frozen=True, kw_only=True)
class Audit(Command):
    """Examine datasets and models for leaks, shortcuts and bias."""

    takes = ("data_dir", *FILE_FLAGS, *_FOR_LABELLED_FILES)

    output: Path | None = setting(None, "Also write the figures as JSON.")
    overwrite: bool = setting(False, _REPLACES_A_FILE)


_TASK, _TASKS = "A task, or a merge such as davidson+solid.", "Tasks, with commas between them."
_SPLITS = "The splits to read."


@dataclass(frozen=True, kw_only=True)
class AuditRepeats(Audit):
    """Repeats, conflicting labels and overlap."""

    task: str | None = setting(None, _TASK)
    top: int = setting(3, "Groups to list of each kind.", Range(0))
    show_text: bool = setting(False, "Include the posts, which may be offensive.")


@dataclass(frozen=True, kw_only=True)
class AuditWords(Audit):
    """The words most tied to each class."""

    task: str | None = setting(None, _TASK)
    splits: tuple[str, ...] = setting(("train",), _SPLITS, if_empty=Empty.REFUSED)
    min_count: int = setting(20, "Skip rarer words.", Range(1))
    top: int = setting(10, "Words to list a class.", Range(1))


@dataclass(frozen=True, kw_only=True)
class AuditTerms(Audit):
    """Counts of given terms by dataset and class."""

    tasks: tuple[str, ...] = setting((), _TASKS)
    terms: tuple[str, ...] = setting(MISSING, "Words or phrases, with commas between them.")
    splits: tuple[str, ...] = setting(("train", "dev", "test"), _SPLITS, if_empty=Empty.REFUSED)


@dataclass(frozen=True, kw_only=True)
class AuditProbe(Audit):
    """How easily a model guesses a post's dataset."""

    tasks: tuple[str, ...] = setting((), _TASKS)
    max_examples: int = setting(5000, "Posts a split.", Range(1))
    seed: int = setting(0, "Decides the samples and the training. Default: 0.", Range(0))


@dataclass(frozen=True, kw_only=True)
class AuditModel(Audit):
    """The options of an audit that scores a model on a public test set."""

    takes = ("data_dir",)

    model_dir: Path = setting(MISSING, "A finished run, or its model folder.", parse=model_path)
    labels: tuple[str, ...] | None = setting(
        None,
        "The model's labels that count as hateful, or for implicit as abusive.",
        if_empty=Empty.REFUSED,
    )


class AuditHateCheck(AuditModel):
    """HateCheck by test and by group."""


class AuditImplicit(AuditModel):
    """Recall on implicit and explicit abuse."""
