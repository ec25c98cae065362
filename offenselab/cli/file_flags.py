"""The flags that say how to read the user's own files, which training and scoring share."""

from absl import flags

from offenselab.cli.own_data_arguments import FILE_HELP
from offenselab.tabular.options import FORMATS, FileOptions

for name, help_text in FILE_HELP.items():
    if name == "header_row":
        flags.DEFINE_integer(name, None, help_text, lower_bound=0)
    elif name == "file_format":
        flags.DEFINE_enum(name, None, FORMATS, help_text)
    else:
        flags.DEFINE_string(name, None, help_text)


def options_from_flags() -> FileOptions:
    return FileOptions(**{name: flags.FLAGS[name].value for name in FILE_HELP})
