"""Writes a task's train, dev and test sets as TFRecords with the five features of Google's ALBERT.

Training builds its own records, so this is for building them ahead of time or for other programs.

  python create_tfrecords.py --task=solid --model=albert_base --output_dir=records
  python create_tfrecords.py --train_file=posts.csv --model=albert_base --output_dir=records
  python create_tfrecords.py --task=davidson --model=ernie_base --output_dir=paddle --format=tsv
"""

from pathlib import Path

from absl import flags

from offenselab.cli import entry, file_flags, own_data_flags, plan_flags
from offenselab.cli.plan_flags import path_flag
from offenselab.experiment.export_records import export_records, export_tsv
from offenselab_lite.errors import UserError

FLAGS = flags.FLAGS

flags.DEFINE_string("output_dir", "records", "Where the files go.")
flags.DEFINE_enum("format", "tfrecord", ["tfrecord", "tsv"], "tsv is for Paddle's ERNIE.")
flags.DEFINE_integer("num_shards", 1, "How many jobs of an array share the work.", lower_bound=1)
flags.DEFINE_integer("shard_index", 0, "Which of those jobs this is, from 0.", lower_bound=0)
flags.DEFINE_bool("overwrite", False, "Replace TSV files, or other records.", allow_override=True)
flags.DEFINE_bool(
    "spreadsheet_safe",
    None,
    "Its negation writes TSV with no apostrophe before a formula.",
    allow_override=True,
)


def create() -> None:
    if FLAGS.shard_index >= FLAGS.num_shards:
        raise UserError(f"--shard_index counts from 0, so it must be below {FLAGS.num_shards}.")
    plan, folder = plan_flags.plan_from_flags(), Path(FLAGS.output_dir).expanduser()
    if FLAGS.format == "tfrecord":
        export_records(
            plan,
            folder,
            path_flag("data_dir"),
            FLAGS.num_shards,
            FLAGS.shard_index,
            overwrite=FLAGS.overwrite,
        )
    elif FLAGS.num_shards == 1:
        export_tsv(
            plan,
            folder,
            path_flag("data_dir"),
            overwrite=FLAGS.overwrite,
            spreadsheet_safe=FLAGS.spreadsheet_safe is not False,
        )
    else:
        raise UserError("--format=tsv writes one file a split. Leave out --num_shards.")


def main() -> None:
    modules = [plan_flags.__name__, own_data_flags.__name__, file_flags.__name__, __name__]
    entry.start(create, __doc__, modules)


if __name__ == "__main__":
    main()
