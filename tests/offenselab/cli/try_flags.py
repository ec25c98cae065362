"""Runs run_classifier in one mode with each flag in turn, and prints those that went unnoticed."""

import contextlib
import io
import logging
import os
import sys
from pathlib import Path

from absl import flags
from absl.testing import flagsaver

from offenselab.cli.classifier import SETTINGS, dispatch
from offenselab.cli.entry import define_flags, given_flags
from offenselab.console import log
from offenselab_lite.errors import UserError
from offenselab_lite.files import remove
from tests.own_files import demo_rows, write_csv

_VALUES = {
    "task": "demo+custom",
    "model": "lr",
    "recipe": "thesis",
    "seeds": "1",
    "eval_tasks": "demo",
    "label_map": "hateful=offensive",
    "harmless_label": "offensive",
    "encoding": "cp1251",
    "separator": ";",
    "label_separator": "e",
    "label_columns": "label",
    "text_columns": "text,label",
    "missing_labels": "hateful",
    "file_format": "lines",
    "export_format": "onnx",
    "predictions_file": "other.csv",
}
_TIMED = ("run.json", "report.html")


class _Mentioned(BaseException):
    """Spares the rest of the run."""


def _with_a_value(setting) -> str:
    if setting.kind is bool:
        return f"--{'no' * (setting.default is not False)}{setting.name}"
    usual = next(iter(setting.choices), {int: 9, float: 0.5}.get(setting.kind, "x"))
    return f"--{setting.name}={_VALUES.get(setting.name, usual)}"


def _outcome(arguments: list[str], name: str) -> object:
    def listen(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and f"--{name}" in record.getMessage():
            raise _Mentioned
        return False

    log.filters[:] = [listen]
    remove(folder := Path(sys.argv[1], "tried"))
    folder.mkdir()
    os.chdir(folder)
    rows = demo_rows(("hateful", "offensive", "neither"), mark="é")[::6]
    write_csv(
        Path("a.csv"), [(f"={n}", *row) for n, row in enumerate(rows)], ("id", "text", "label")
    )
    shown = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    try:
        with flagsaver.flagsaver(), contextlib.redirect_stdout(shown):
            flags.FLAGS(["run_classifier", *arguments])
            dispatch(given_flags(SETTINGS))
    except (UserError, _Mentioned):
        return "a word"
    files = [path for path in Path().rglob("*") if path.is_file() and path.name not in _TIMED]
    return shown.buffer.getvalue(), {path: path.read_bytes() for path in files}


def main() -> None:
    define_flags(SETTINGS)
    mode, own = sys.argv[2:], SETTINGS.values()
    usual = _outcome(mode, "none")
    assert usual != "a word" and usual == _outcome(mode, "none")
    idle = [f.name for f in own if _outcome([*mode, _with_a_value(f)], f.name) == usual]
    print(*sorted(idle))


main()
