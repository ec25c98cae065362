"""The flags that say how to read the user's own files, which training and scoring share."""

import dataclasses

from absl import flags

from offenselab.tabular.options import FORMATS, FileOptions

flags.DEFINE_string("text_column", None, "The column with the posts. Default: the obvious one.")
flags.DEFINE_string("label_column", None, "The column with the labels. Default: the obvious one.")
flags.DEFINE_string(
    "label_columns", None, "A column for each label: 0/1, yes/no or a share. Empty is unknown."
)
flags.DEFINE_string("label_separator", None, "What parts several labels in one cell.")
flags.DEFINE_string("encoding", None, "For files in neither Unicode nor Windows-1252: cp1251, say.")
flags.DEFINE_string("separator", None, "What parts the columns: a character, or tab.")
flags.DEFINE_integer(
    "header_row",
    None,
    "The row with the columns' names, from 1. With 0 there is none, and they are 1, 2, ...",
    lower_bound=0,
)
flags.DEFINE_string("sheet", None, "The name of a workbook's sheet. Default: the one with posts.")
flags.DEFINE_enum("file_format", None, FORMATS, "Default: told from the file's name and start.")


def options_from_flags() -> FileOptions:
    names = (field.name for field in dataclasses.fields(FileOptions))
    return FileOptions(**{name: flags.FLAGS[name].value for name in names})
