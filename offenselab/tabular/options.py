"""What a user can say about a file, and what its name says."""

import io
from dataclasses import dataclass
from pathlib import Path

from offenselab_lite.errors import UserError, choose
from offenselab_lite.limits import MAX_SHEET_ROWS

FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet", "lines")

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
_SEPARATOR_BY_NAME = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class FileOptions:
    """Whatever is None is told from the file."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # From 1. With 0 there is none, and the columns are 1, 2, ...
    sheet: str | None = None
    file_format: str | None = None
    label_columns: str | None = None  # One for each label, between commas.
    label_separator: str | None = None  # Parts the labels within a cell.
    missing_labels: str | None = None  # What marks a row as unlabelled, between commas.
    keeps_guards: bool | None = None  # Leaves apostrophes before formulas, as older runs did.

    def __post_init__(self) -> None:
        if self.file_format is not None:
            choose("--file_format", self.file_format, dict.fromkeys(FORMATS))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError(
                f"--separator is {self.separator!r}. Pass one character, or tab, comma, semicolon "
                "or pipe."
            )
        if self.header_row is not None and self.header_row < 0:
            raise UserError("--header_row counts from 1. Pass 0 if there is no header.")
        if self.header_row is not None and self.header_row > MAX_SHEET_ROWS:
            raise UserError(f"--header_row may be {MAX_SHEET_ROWS:,} at most.")
        if self.label_columns and (self.label_column or self.label_separator):
            raise UserError(
                "--label_columns goes with neither --label_column nor --label_separator."
            )
        if self.label_columns and self.missing_labels:
            raise UserError(
                "--missing_labels goes with one --label_column. In --label_columns, an empty cell, "
                "NA or -1 is unknown."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except LookupError:
            raise UserError(
                f"Unknown --encoding {self.encoding!r}. Pass one of Python's names, such as utf-8, "
                "utf-16, cp1252, cp1251, mac_roman or shift_jis."
            ) from None

    @property
    def delimiter(self) -> str | None:
        """The character that `separator` stands for."""
        return self.separator and _SEPARATOR_BY_NAME.get(self.separator.lower(), self.separator)

    def unused_in(self, file_format: str) -> list[str]:
        """Those that were given, and mean nothing to a file of this format."""
        is_meant = {
            "sheet": file_format == "xlsx",
            "separator": file_format in ("csv", "tsv"),
            "header_row": file_format in ("csv", "tsv", "xlsx"),
            "encoding": file_format not in ("xlsx", "parquet"),
            "text_column": file_format != "lines",
            "file_format": self.file_format
            in (file_format, *["csv", "tsv"] * (file_format in ("csv", "tsv"))),
        }
        return [
            name for name, acts in is_meant.items() if getattr(self, name) is not None and not acts
        ]


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked_name(path: Path) -> Path:
    return Path(path.stem if is_gzip_name(path) else path.name)


def format_by_name(path: Path) -> str | None:
    return _FORMAT_BY_SUFFIX.get(unpacked_name(path).suffix.lower())
