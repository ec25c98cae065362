"""The settings that say where and how a run is made, and what is then done with its model."""

import dataclasses
from pathlib import Path

from offenselab.settings.fields import ONE_FILE, Mode, Settings, setting, shared
from offenselab.settings.spec import Spec
from offenselab_lite.errors import UserError
from offenselab_lite.model_options import ModelOptions
from offenselab_lite.options import Empty, Range

RUNS_DIR = Path("runs")

_TRAIN_OR_EVALUATE = Mode.TRAIN | Mode.EVALUATE
_OF_A_MODEL = ModelOptions.declared()


def parse_seed(text: str) -> int:
    if not text.isdecimal():
        raise UserError("Write --seeds as in 1,2,3.")
    return int(text)


@dataclasses.dataclass(frozen=True)
class Resources(Settings):
    """Where things are kept and how the machine is used. A run may be resumed with others."""

    data_dir: Path | None = setting(
        None,
        "One folder per corpus. Default: $OFFENSELAB_DATA_DIR, else your cache.",
        acts_in=Mode.PUBLIC_TASK | Mode.NETWORK | Mode.EVALUATE | Mode.ONNX,
        shapes_records=True,
    )
    records_dir: Path | None = setting(
        None, "Where the TFRecords are. Default: in the run's folder.", acts_in=Mode.NETWORK
    )
    tokens_per_pass: int | None = setting(
        None,
        "Gradients are accumulated over passes of this size. Default: what fits in about 2 GB.",
        Range(1),
        acts_in=Mode.NETWORK,
    )
    save_checkpoints_steps: int = setting(
        1000, "Steps between checkpoints.", Range(1), acts_in=Mode.NETWORK
    )
    save_checkpoints_secs: float = setting(
        300.0, "Seconds between checkpoints.", Range(0), acts_in=Mode.NETWORK
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Request(Settings):
    """One run, as a command or a program asks for it. Its settings are the keywords of `train`."""

    spec: Spec = dataclasses.field(default_factory=Spec)
    eval_tasks: tuple[str, ...] | None = setting(
        None,
        "The test sets to score. Default: that of --task.",
        acts_in=_TRAIN_OR_EVALUATE,
        if_empty=Empty.MEANT,
    )
    output_dir: Path | None = setting(
        None, "The run's folder. Default: runs/<task>-<model>.", acts_in=_TRAIN_OR_EVALUATE
    )
    runs_dir: Path = setting(RUNS_DIR, "Where default folders go.", acts_in=_TRAIN_OR_EVALUATE)
    overwrite: bool = setting(
        False,
        "Start again, and replace the run, predictions or export.",
        acts_in=_TRAIN_OR_EVALUATE | Mode.PREDICT_FILE | Mode.EXPORT,
    )
    resources: Resources = dataclasses.field(default_factory=Resources)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scoring(Settings):
    """How posts are scored, and what is written beside their scores."""

    explain: bool = setting(
        False,
        "Add a column with the words that drove each prediction.",
        acts_in=Mode.PREDICT_FILE | Mode.TEXT,
    )
    mask: bool = setting(
        False,
        "Add a column in which the words behind each post's labels are starred out.",
        acts_in=Mode.PREDICT_FILE | Mode.TEXT,
    )
    rules: Path | None = shared(_OF_A_MODEL["rules"], Mode.PREDICT_FILE | Mode.TEXT | Mode.EXPORT)
    early_exit: bool = shared(_OF_A_MODEL["early_exit"], Mode.PREDICT_FILE | Mode.TEXT)
    num_shards: int = setting(
        1, "How many jobs share the --predict_file.", Range(1), acts_in=Mode.PREDICT_FILE
    )
    shard_index: int = setting(
        0, "Which of those jobs this is, from 0.", Range(0), acts_in=Mode.PREDICT_FILE
    )
    spreadsheet_safe: bool | None = setting(
        None,
        "By default, CSV and TSV get an apostrophe before each formula. The flag also adds the "
        "byte-order mark by which Excel tells UTF-8, and its negation writes the exact text.",
        acts_in=_TRAIN_OR_EVALUATE | Mode.PREDICT_FILE,
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClassifierCommand(Request):
    """The flags of run_classifier: a request, and what only the command can do around it."""

    model_dir: str | None = setting(
        None, "A trained model to use, in place of training one.", acts_in=Mode.ANY
    )
    do_train: bool | None = setting(
        None, "Train. With no --do_ flag, a run trains and then scores.", asks_to_train=True
    )
    do_eval: bool | None = setting(None, "Score the test sets.", acts_in=Mode.ANY)
    do_predict: bool | None = setting(
        None, "Score --predict_file or --text, or else the test sets.", acts_in=Mode.ANY
    )
    seeds: tuple[int, ...] = setting(
        (),
        "Run once with each of these seeds, and compare the runs.",
        asks_to_train=True,
        parse=parse_seed,
    )
    folds: int | None = setting(
        None, "Cross-validate on train and dev in this many folds.", Range(2), asks_to_train=True
    )
    dry_run: bool = setting(False, "Print the run's folder, and train nothing.", asks_to_train=True)
    skip_foreign_flags: bool = setting(False, "Pass over flags that are for other kinds of run.")

    predict_file: str | None = setting(
        None,
        "Posts to score: CSV, TSV, JSON Lines, xlsx, Parquet or plain lines. - is standard input.",
        takes_one=ONE_FILE,
        if_empty=Empty.REFUSED,
        acts_in=Mode.PREDICT_FILE,
    )
    predictions_file: str | None = setting(
        None,
        "Where the scored rows go, in the format of its suffix. - is standard output. Default: "
        "posts.predictions.csv beside posts.csv, or standard output for a pipe.",
        acts_in=Mode.PREDICT_FILE,
    )
    # A tuple's flag is split at commas. A list's flag is repeated, so each text stays whole.
    text: list[str] | None = setting(
        None, "A text to score. Repeat the flag for more texts.", acts_in=Mode.TEXT
    )
    scoring: Scoring = dataclasses.field(default_factory=Scoring)

    export_dir: Path | None = setting(
        None, "Write the model there, to run without offenselab.", acts_in=Mode.EXPORT
    )
    export_format: str = setting(
        "saved_model",
        "onnx needs no TensorFlow. transformers holds the encoder alone, for that library.",
        choices=("saved_model", "onnx", "transformers"),
        acts_in=Mode.EXPORT,
    )
    quantize: bool = setting(
        True, "Let an ONNX export use int8, as far as the dev set allows.", acts_in=Mode.ONNX
    )
