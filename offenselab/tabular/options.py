"""What the name of a file says about its format."""

from pathlib import Path

_FORMAT_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked_name(path: Path) -> Path:
    return Path(path.stem if is_gzip_name(path) else path.name)


def format_by_name(path: Path) -> str | None:
    return _FORMAT_BY_SUFFIX.get(unpacked_name(path).suffix.lower())
