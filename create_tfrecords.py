"""Writes a task's train, dev and test sets as TFRecords with the five features of Google's ALBERT.

Training builds its own records, so this is for building them ahead of time or for other programs.

  python create_tfrecords.py --task=solid --model=albert_base --output_dir=records
  python create_tfrecords.py --train_file=posts.csv --model=albert_base --output_dir=records
  python create_tfrecords.py --task=davidson --model=ernie_base --output_dir=paddle --format=tsv
"""

from collections.abc import Mapping
from typing import Any

from offenselab.cli import entry
from offenselab.cli.flags import define_flags
from offenselab.experiment.export_records import export_records, export_tsv
from offenselab.experiment.planning import plan_request
from offenselab.settings.request import RecordsCommand, Request
from offenselab_lite.errors import UserError

SETTINGS = RecordsCommand.declared()
define_flags(SETTINGS)


def create(given: Mapping[str, Any]) -> None:
    command, request = RecordsCommand.from_dict(given), Request.from_dict(given)
    if command.shard_index >= command.num_shards:
        raise UserError(f"--shard_index counts from 0, so it must be below {command.num_shards}.")
    plan, data_dir = plan_request(request), request.resources.data_dir
    if command.format == "tfrecord":
        export_records(plan, command, data_dir)
    elif command.num_shards == 1:
        export_tsv(plan, command, data_dir)
    else:
        raise UserError("--format=tsv writes one file a split. Leave out --num_shards.")


def main() -> None:
    entry.start(create, __doc__, SETTINGS)


if __name__ == "__main__":
    main()
