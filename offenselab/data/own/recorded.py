"""The user's files of a stored run, read as that run read them, so that its splits come back."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from offenselab.data.own.description import OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab_lite.errors import UserError


def recorded_own_data(settings: Mapping[str, Any], files: Sequence[Mapping[str, Any]]) -> OwnData:
    """`files` is run.json's list of facts about them.

    A run that names no encoding there took every legacy encoding for Windows-1252, and among
    classes it left the rows with an empty list out.
    """
    own = OwnData.from_settings(settings)
    older = {f"{facts['split']}_file": facts for facts in files if "encoding" not in facts}
    changes: dict[str, Any] = {}
    for flag in older.keys() & own.files.keys():
        with contextlib.suppress(UserError):  # Whoever needs the file reports what is wrong.
            file = read_labelled_file(own.files[flag], own.options_for(flag))
            is_legacy = not (file.encoding or "utf").startswith("utf")
            if is_legacy and not own.options.encoding and flag == next(iter(own.files)):
                changes["encoding"] = "cp1252"
            if file.without_label < older[flag]["without_label"]:
                changes["missing_labels"] = "[]"
    return dataclasses.replace(own, options=dataclasses.replace(own.options, **changes))
