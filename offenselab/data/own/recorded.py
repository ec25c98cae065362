"""The user's files of a stored run, read as that run read them, so that its splits come back."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.data.own.description import OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.settings.files import FileOptions
from offenselab.tabular.decoding import is_utf_8
from offenselab_lite.errors import UserError


def recorded_own_data(settings: Mapping[str, Any], files: Sequence[Mapping[str, Any]]) -> OwnData:
    """`files` is run.json's list of facts about them.

    A run that names no encoding there took every legacy encoding for Windows-1252, kept the
    apostrophes before formulas, and among classes left the rows with an empty list out. It read
    no replies and no titles.
    """
    own = OwnData.from_settings(settings)
    older = {f"{facts['split']}_file": facts for facts in files if "encoding" not in facts}
    for flag in filter(older.__contains__, own.files):
        with contextlib.suppress(UserError):  # Whoever needs the file reports what is wrong.
            path = own.files[flag]
            if flag == next(iter(own.files)) and not own.options.encoding:
                own = _with(own, encoding=_older_encoding(path, own.options))
            file = read_labelled_file(path, own.options_for(flag))
            rows = len(file.has_text) + file.without_label
            if rows > older[flag]["rows"] or (~file.has_text).sum() < older[flag]["without_text"]:
                own = _with(own, text_column=older[flag]["text_column"])
            options = own.options_for(flag)
            file = read_labelled_file(path, options)
            if file.without_label < older[flag]["without_label"]:
                own = _with(own, missing_labels="[]")
            exact = read_labelled_file(path, dataclasses.replace(options, keeps_guards=True))
            if (exact.names, exact.repeat_keys.tobytes()) != (
                file.names,
                file.repeat_keys.tobytes(),
            ):
                own = _with(own, keeps_guards=True)
    return own


def require_readable(own: OwnData) -> None:
    """For files that are unchanged since their run, so that only our reading can be at fault."""
    for flag, path in own.files.items():
        try:
            read_labelled_file(path, own.options_for(flag))
        except UserError as error:
            raise UserError(
                f"The run's posts cannot be rebuilt, since an earlier offenselab read {path} in "
                "another way. Its model still scores posts, and any other --test_file. For more, "
                f"mend the file and train again. {error}"
            ) from error


def _older_encoding(path: Path, options: FileOptions) -> str | None:
    """A file that mixes UTF-8 with legacy text gets UTF-8, in which reading it is an error."""
    with contextlib.suppress(UserError):
        if (read_labelled_file(path, options).encoding or "utf").startswith("utf"):
            return None
    with contextlib.suppress(UserError):
        file = read_labelled_file(path, dataclasses.replace(options, encoding="cp1252"))
        posts = (text for _, text, _ in file.posts(range(len(file.repeat_keys))))
        if not any(
            is_utf_8(post.encode("cp1252", "replace")) for post in posts if not post.isascii()
        ):
            return "cp1252"
    return "utf-8"


def _with(own: OwnData, **options: Any) -> OwnData:
    return dataclasses.replace(own, options=dataclasses.replace(own.options, **options))
