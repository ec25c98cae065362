"""The flags that score a file or a few texts with a trained model."""

from collections.abc import Sequence
from pathlib import Path

from absl import flags

from offenselab import console
from offenselab.cli import file_flags
from offenselab.data.own.description import FILE_FLAGS
from offenselab.data.own.labels import LabelMap
from offenselab.experiment.input_protection import protect_inputs
from offenselab.prediction import (
    PredictionJob,
    check_job,
    default_destination,
    predict_file,
    predict_texts,
)
from offenselab.runs.contents import written_files
from offenselab.tabular.borrowing import options_that_fit
from offenselab_lite.cli.exits import silence_stdout
from offenselab_lite.errors import UserError

FLAGS = flags.FLAGS

_FOR_FILES = ("predict_file", "predictions_file", "num_shards", "shard_index")

flags.DEFINE_string(
    "predict_file",
    None,
    "Posts to score: CSV, TSV, JSON Lines, xlsx, Parquet or plain lines. - is standard input.",
)
flags.DEFINE_string(
    "predictions_file",
    None,
    "Where the scored rows go, in the format of its suffix. - is standard output. Default: "
    "posts.predictions.csv beside posts.csv, or standard output for a pipe.",
)
flags.DEFINE_multi_string("text", None, "A text to score")
flags.DEFINE_bool(
    "spreadsheet_safe",
    None,
    "By default, CSV and TSV get an apostrophe before each formula. The flag also adds the "
    "byte-order mark by which Excel tells UTF-8, and its negation writes the exact text.",
)
flags.DEFINE_bool("explain", False, "Add a column with the words that drove each prediction.")
# create_tfrecords.py has flags of the same names and meaning.
flags.DEFINE_integer(
    "num_shards", 1, "How many jobs share the --predict_file.", lower_bound=1, allow_override=True
)
flags.DEFINE_integer(
    "shard_index", 0, "Which of those jobs this is, from 0.", lower_bound=0, allow_override=True
)


def wanted() -> bool:
    """True for a stray --predictions_file too, so that `check` gets to say what is missing."""
    return any(map(_is_given, ("text", "explain", *_flags_for_a_file())))


def check() -> None:
    """Finds what it can before a model is trained or loaded, and leaves standard input unread."""
    if FLAGS.text:
        for name in _flags_for_a_file():
            if _is_given(name):
                raise UserError(f"--text prints a table, and does not go with --{name}.")
    elif not FLAGS.predict_file:
        raise UserError("Pass the posts to score, as --predict_file or --text.")
    else:
        inputs = {
            name: _path(str(FLAGS[name].value))
            for name in FILE_FLAGS
            if name in FLAGS and FLAGS[name].value
        }
        protect_inputs(inputs, [_job().destination])
        check_job(_job(), overwrite="overwrite" in FLAGS and FLAGS.overwrite)
    if FLAGS.text or _job().destination is None:
        console.show_messages(spare_stdout=True)


def require_model_untouched(model_dir: Path) -> None:
    if FLAGS.predict_file:
        protect_inputs({"model_dir": model_dir}, [_job().destination])


def require_outside(run: Path, tests: Sequence[str]) -> None:
    """The files that a run is about to write are no place for the posts, nor for the answers."""
    if not FLAGS.predict_file:
        return
    job, own = _job(), [run / "run.json", *written_files(run, tests)]
    protect_inputs({"predict_file": job.source}, own)
    protect_inputs({"output_dir": own}, [job.destination])


def predict(model_dir: Path, *, overwrite: bool) -> None:
    try:
        if FLAGS.text:
            table = predict_texts(
                model_dir, FLAGS.text, explain=FLAGS.explain, label_map=_label_map()
            )
            print(table, flush=True)
        else:
            predict_file(model_dir, _job(), overwrite=overwrite)
    except BrokenPipeError:
        silence_stdout()  # The reader has had enough, which is no failure of the job.


def _flags_for_a_file() -> tuple[str, ...]:
    """Where there is a run, --spreadsheet_safe may be meant for the tables in its folder."""
    has_run = _any_set(*FILE_FLAGS, "task", "eval_tasks")
    return (
        (*_FOR_FILES, "spreadsheet_safe") if FLAGS.spreadsheet_safe and not has_run else _FOR_FILES
    )


def _any_set(*names: str) -> bool:
    return any(name in FLAGS and FLAGS[name].value for name in names)


def _is_given(name: str) -> bool:
    return FLAGS[name].value != FLAGS[name].default


def _job() -> PredictionJob:
    source, shards = _path(FLAGS.predict_file), (FLAGS.num_shards, FLAGS.shard_index)
    named = FLAGS.predictions_file
    destination = _path(named) if named else default_destination(source, *shards)
    options = file_flags.options_from_flags()
    if _any_set(*FILE_FLAGS):
        options = options_that_fit(options, source, labelled=False)
    return PredictionJob(
        source, destination, options, FLAGS.spreadsheet_safe, FLAGS.explain, *shards, _label_map()
    )


def _label_map() -> LabelMap:
    """Beside labelled files, the map is for their labels."""
    has_labels = _any_set(*FILE_FLAGS, "task")
    return LabelMap.parse(None if has_labels or "label_map" not in FLAGS else FLAGS.label_map)


def _path(value: str) -> Path | None:
    return None if value == "-" else Path(value).expanduser()
