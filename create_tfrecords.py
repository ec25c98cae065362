"""Writes a task's train, dev and test sets as TFRecords with the five features of Google's ALBERT.

Training builds its own records, so this is for building them ahead of time or for other programs.

  python create_tfrecords.py --task=solid --model=albert_base --output_dir=records
  python create_tfrecords.py --train_file=posts.csv --model=albert_base --output_dir=records
  python create_tfrecords.py --task=davidson --model=ernie_base --output_dir=paddle --format=tsv
"""

from offenselab.cli import entry
from offenselab.experiment.export_records import create_records
from offenselab.settings.commands import CreateRecords

SETTINGS = CreateRecords.options()
entry.define_flags(SETTINGS)


def main() -> None:
    entry.start(lambda given: create_records(CreateRecords.from_dict(given)), __doc__, SETTINGS)


if __name__ == "__main__":
    main()
