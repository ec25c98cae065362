"""The flags describe a command's first file. Its other files take those of them that fit."""

import dataclasses
import functools
from itertools import combinations
from pathlib import Path

from offenselab.settings.files import FileOptions
from offenselab.tabular.decoding import is_unicode
from offenselab.tabular.names import TEXT_NAMES, matches
from offenselab.tabular.posts import Posts, open_posts
from offenselab_lite.errors import UserError
from offenselab_lite.files import version_of


def options_that_fit(options: FileOptions, path: Path | None, *, labelled: bool) -> FileOptions:
    """As many of the options as the file can be read with.

    A pipe cannot be tried, and takes them all. So does a file that nothing fits, whose error is
    then about the flags that were given.
    """
    if options == FileOptions() or path is None or not path.is_file():
        return options
    return _fitting(options, path, labelled, version_of(path))


@functools.lru_cache(maxsize=6)
def _fitting(options: FileOptions, path: Path, labelled: bool, _version: object) -> FileOptions:
    # A wrong encoding and a header taken for a post raise no error, so they are looked for first.
    if options.encoding and is_unicode(path):
        options = dataclasses.replace(options, encoding=None)
    if options.header_row == 0:
        named = dataclasses.replace(options, header_row=None, text_column=None, label_column=None)
        if (posts := _opened(path, named, labelled)) and posts.file_format != "lines":
            return named
    given = [name for name, value in dataclasses.asdict(options).items() if value is not None]
    for count in range(len(given) + 1):
        for dropped in combinations(given, count):
            fewer = dataclasses.replace(options, **dict.fromkeys(dropped))
            posts = _opened(path, fewer, labelled)
            # Under a wrong --header_row, any post would do as the name of the only column.
            if posts and (fewer.text_column or matches(posts.columns, None, TEXT_NAMES)):
                return fewer
    return options


def _opened(path: Path, options: FileOptions, labelled: bool) -> Posts | None:
    try:
        with open_posts(path, options, labelled=labelled) as posts:
            return posts
    except UserError:
        return None
