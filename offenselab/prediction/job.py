"""Describes what is scored and where the answers go, and makes the checks that need no model."""

import os
import stat
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from offenselab.data.own.labels import LabelMap
from offenselab.prediction.workspace import Workspace
from offenselab.settings.files import FileOptions
from offenselab.settings.request import Scoring
from offenselab.tabular.posts import open_posts
from offenselab.tabular.source import format_by_name, is_gzip_name, is_pipe, unpacked_name
from offenselab_lite.errors import UserError
from offenselab_lite.files import check_output


@dataclass(frozen=True)
class PredictionJob(Scoring):
    source: Path | None = None  # None is standard input.
    destination: Path | None = None  # None is standard output.
    options: FileOptions = field(default_factory=FileOptions)
    label_map: LabelMap = field(default_factory=LabelMap)

    def output_format(self, input_format: str) -> str:
        if self.destination is not None:
            return _format_to_write(self.destination)
        if input_format == "jsonl" and not self.spreadsheet_safe:
            return "jsonl"
        return "tsv" if input_format in ("tsv", "lines") else "csv"

    def shard(self, rows: int) -> range:
        """Returns this shard's rows. Shards are consecutive, so together they keep the order."""
        index, count = self.shard_index, self.num_shards
        return range(rows * index // count, rows * (index + 1) // count)


def default_destination(source: Path | None, num_shards: int, shard_index: int) -> Path | None:
    """Returns `posts.predictions.csv.gz` for `posts.csv.gz`, and None for a pipe."""
    if source is None or is_pipe(source):
        return None
    name = unpacked_name(source)
    suffix = name.suffix if format_by_name(source) else ".tsv"
    shard = f"-{shard_index:05}-of-{num_shards:05}" if num_shards > 1 else ""
    packing = source.suffix if _may_be_gzipped(source) else ""
    return source.parent / f"{name.stem}.predictions{shard}{suffix}{packing}"


def check_job(job: PredictionJob, *, overwrite: bool) -> None:
    """Checks the flags, the destination and the input's first rows. It never reads a pipe."""
    if not 0 <= job.shard_index < job.num_shards:
        raise UserError(f"--shard_index counts from 0, so it must be below {job.num_shards}.")
    if not is_pipe(job.source):
        with open_posts(job.source, job.options, labelled=False):
            pass
    elif job.num_shards > 1 and job.destination is None:
        raise UserError("To split a pipe into shards, pass a --predictions_file for each.")
    read, written = _file_id(job.source, sys.stdin), _file_id(job.destination, sys.stdout)
    if read is not None and read == written:
        raise UserError(
            f"{job.destination or 'Standard output'} is the input itself, which is never written "
            "to. Pass another --predictions_file."
        )
    if job.destination is not None:
        _check_destination(job, job.destination, overwrite)


def _check_destination(job: PredictionJob, path: Path, overwrite: bool) -> None:
    if path.is_file() and not (overwrite or Workspace(path).may_replace()):
        raise UserError(
            f"{path} exists already. Remove it, pass another --predictions_file, or pass "
            "--overwrite (which also starts any training again)."
        )
    check_output(path, overwrite=True)
    if _format_to_write(path) in ("jsonl", "parquet") and job.spreadsheet_safe:
        raise UserError(f"--spreadsheet_safe is for CSV and TSV, and {path} is neither.")


def _format_to_write(path: Path) -> str:
    file_format = format_by_name(path)
    if file_format is None or (unpacked_name(path).name != path.name and not _may_be_gzipped(path)):
        raise UserError(
            f"{path} names no format that can be written. End --predictions_file with .xlsx or "
            ".parquet, or with .csv, .tsv or .jsonl, which may have .gz after them."
        )
    return file_format


def _may_be_gzipped(path: Path) -> bool:
    """Tells whether the name ends in .gz, after a format that has no compression of its own."""
    return is_gzip_name(path) and format_by_name(path) not in ("xlsx", "parquet")


def _file_id(path: Path | None, standard: IO[str]) -> tuple[int, int] | None:
    """Identifies a file, whether it is reached by a link or through a standard stream."""
    try:
        status = os.fstat(standard.fileno()) if path is None else path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
