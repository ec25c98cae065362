"""The settings that say how to read a user's file."""

import functools
import io
from dataclasses import dataclass

from offenselab.settings.fields import ONE_LIST, Mode, Settings, setting
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_SHEET_ROWS
from offenselab_lite.options import Range

FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet", "xml", "lines")
_SEPARATOR_BY_NAME = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


_of_any_file = functools.partial(
    setting, None, acts_in=Mode.OWN_FILES | Mode.PREDICT_FILE, shapes_records=True
)
_of_labels = functools.partial(_of_any_file, acts_in=Mode.OWN_FILES)


@dataclass(frozen=True)
class FileOptions(Settings):
    """Says how to read a file. An option that is None is worked out from the file."""

    text_column: str | None = _of_any_file(
        "The column with the posts, or a path such as message.body. Default: the obvious one.",
        takes_one="column. For several, pass --text_columns=a,b",
    )
    label_column: str | None = _of_labels(
        "The column with the labels, or a path. Default: the obvious one.",
        takes_one="column. For several, pass --label_columns=a,b",
    )
    encoding: str | None = _of_any_file(
        "Such as cp1252 or shift_jis. Default: told from the bytes."
    )
    separator: str | None = _of_any_file("The character between the columns, or tab.")
    header_row: int | None = _of_any_file(
        "The row with the columns' names, from 1. With 0 there is none, and they are 1, 2, ...",
        Range(0),
    )
    sheet: str | None = _of_any_file("The name of a workbook's sheet. Default: the one with posts.")
    file_format: str | None = _of_any_file(
        "Default: told from the file's name and start.", choices=FORMATS
    )
    text_columns: str | None = _of_any_file(
        "Columns that are read together as one post, as in title,body.",
        older=None,
        takes_one=ONE_LIST,
    )
    label_columns: str | None = _of_labels(
        "A column for each label: 0/1, yes/no or a share. Empty is unknown.",
        older=None,
        takes_one=ONE_LIST,
    )
    label_separator: str | None = _of_labels(
        "The character between the labels in a cell.", older=None
    )
    missing_labels: str | None = _of_labels(
        "Labels that stand for no label, as in N/A,skip. Their rows are left out.",
        older=None,
        takes_one=ONE_LIST,
    )
    # It leaves the apostrophes before formulas in place. Only `runs/migration.py` sets it.
    keeps_guards: bool | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError(
                f"--separator is {self.separator!r}. Pass one character, or tab, comma, semicolon "
                "or pipe."
            )
        if self.header_row is not None and self.header_row > MAX_SHEET_ROWS:
            raise UserError(f"--header_row may be {MAX_SHEET_ROWS:,} at most.")
        if self.text_columns and (self.text_column or not self.text_fields):
            raise UserError("Pass either --text_column, or --text_columns as in title,body.")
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
    def text_fields(self) -> list[str]:
        """The names that `text_column` or `text_columns` gives."""
        several = map(str.strip, (self.text_columns or "").split(","))
        return list(filter(None, [self.text_column, *several]))

    @property
    def delimiter(self) -> str | None:
        """The character that `separator` stands for."""
        return self.separator and _SEPARATOR_BY_NAME.get(self.separator.lower(), self.separator)

    def unused_in(self, file_format: str) -> list[str]:
        """Returns the options that were given, and mean nothing to a file of this format."""
        is_meant = {
            "sheet": file_format == "xlsx",
            "separator": file_format in ("csv", "tsv"),
            "header_row": file_format in ("csv", "tsv", "xlsx"),
            "encoding": file_format not in ("xlsx", "parquet"),
            "text_column": file_format != "lines",
            "text_columns": file_format != "lines",
            "file_format": self.file_format
            in (file_format, *["csv", "tsv"] * (file_format in ("csv", "tsv"))),
        }
        return [
            name for name, acts in is_meant.items() if getattr(self, name) is not None and not acts
        ]
