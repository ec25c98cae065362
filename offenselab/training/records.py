"""Builds a task's TFRecords on all cores, keeping the shards that are already there."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from offenselab import parallel
from offenselab.console import progress
from offenselab.data.examples import Example
from offenselab.training.shards import (
    ROWS_PER_SHARD,
    SHARD_NAME,
    Encoding,
    Shard,
    finished_shard,
    receipt_path,
    write_shard,
)
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, write_json

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
_OUR_START = re.compile(rb'\{\s*"format_version"')

Records = dict[str, list[Shard]]  # The keys are the splits.


def build_records(
    splits: Mapping[str, Iterable[Example]],
    encoding: Encoding,
    folder: Path,
    *,
    about: Mapping[str, object] | None = None,
    total_rows: int | None = None,
    num_jobs: int = 1,
    job_index: int = 0,
    overwrite: bool = True,
) -> Records | None:
    """Makes `folder` hold the records of `splits`, and returns them once they are all there.

    Of a job array, each job builds every `num_jobs`th shard, and the last to finish writes the
    manifest. No lock is needed: a shard's name fixes its content, and it appears whole.
    Without `overwrite`, finished records of other posts or settings are an error.
    """
    _require_own_manifest(folder / MANIFEST_FILE)
    wanted: dict[str, list[Path]] = {split: [] for split in splits}
    about = {**(about or {}), **encoding.description}
    earlier = {} if overwrite else _listed_shards(folder, {})
    others = earlier or _listed_shards(folder, about)
    kept = {split: paths for split, paths in others.items() if split not in splits}
    found: dict[Path, Shard | None] = {}

    with progress("Writing records", total_rows, " rows") as bar:

        def missing_shards() -> Iterator[tuple[Path, list[Example]]]:
            for number, (split, examples) in enumerate(_chunks(splits)):
                path = folder / encoding.shard_name(split, len(wanted[split]), examples)
                wanted[split].append(path)
                if split in earlier and path not in earlier[split]:
                    raise _other_records(folder)
                if number % num_jobs == job_index:
                    found[path] = finished_shard(path)
                    if found[path] is None:
                        (folder / MANIFEST_FILE).unlink(missing_ok=True)
                        yield path, examples
                        continue
                bar.update(len(examples))

        # Each split ends in a shard that may be tiny. Two full ones besides repay the workers.
        for shard in parallel.run(write_shard, missing_shards(), encoding, len(splits) + 2):
            found[folder / shard.name] = shard
            bar.update(shard.rows)

    if any(earlier.get(split, paths) != paths for split, paths in wanted.items()):
        raise _other_records(folder)
    wanted |= {split: paths for split, paths in kept.items() if all(map(finished_shard, paths))}
    _remove_stale(folder, wanted)
    records: Records = {split: [] for split in wanted}
    for split, paths in wanted.items():
        for path in paths:
            if (finished := found.get(path) or finished_shard(path)) is None:
                return None
            records[split].append(finished)
    _write_manifest(folder, records, about)
    return records


def read_records(folder: Path) -> Records:
    splits = read_json(folder / MANIFEST_FILE)["splits"]
    return {name: [Shard(**shard) for shard in split["shards"]] for name, split in splits.items()}


def _require_own_manifest(path: Path) -> None:
    """Refuses to replace another program's manifest.json. Ours is known by its start alone."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        if (start := file.read(200)) and not _OUR_START.match(start):
            raise UserError(f"{path} is not ours, and would be lost. Pass another folder.")


def _chunks(splits: Mapping[str, Iterable[Example]]) -> Iterator[tuple[str, list[Example]]]:
    for split, examples in splits.items():
        stream = iter(examples)
        while chunk := list(itertools.islice(stream, ROWS_PER_SHARD)):
            yield split, chunk


def _listed_shards(folder: Path, about: Mapping[str, object]) -> dict[str, list[Path]]:
    """Returns the shards in the folder's manifest by split, if it agrees with `about`."""
    with contextlib.suppress(UserError, KeyError, TypeError):
        if about.items() <= read_json(folder / MANIFEST_FILE).items():
            records = read_records(folder).items()
            return {split: [folder / shard.name for shard in shards] for split, shards in records}
    return {}


def _other_records(folder: Path) -> UserError:
    return UserError(
        f"{folder} holds records of other posts or settings, which would be lost. Pass another "
        "folder, or replace them with create_tfrecords --overwrite."
    )


def _remove_stale(folder: Path, wanted: Mapping[str, list[Path]]) -> None:
    """Leaves only current shards for `train*.tfrecord` to match. Other files are not ours."""
    for path in set(folder.glob("*.tfrecord")).difference(*wanted.values()):
        if SHARD_NAME.fullmatch(path.name):
            path.unlink(missing_ok=True)
            receipt_path(path).unlink(missing_ok=True)


def _write_manifest(folder: Path, records: Records, about: Mapping[str, object]) -> None:
    splits = {
        split: {
            "rows": sum(shard.rows for shard in shards),
            "long_rows": sum(shard.long_rows for shard in shards),
            "shards": [dataclasses.asdict(shard) for shard in shards],
        }
        for split, shards in records.items()
    }
    write_json(
        folder / MANIFEST_FILE, {"format_version": FORMAT_VERSION, **about, "splits": splits}
    )
