"""Messages and progress bars. Both stay silent until a command switches them on."""

import logging
import sys
from typing import Any

from tqdm import tqdm

log = logging.getLogger("offenselab")

_SECONDS_BETWEEN_LINES = 30


class _Handler(logging.Handler):
    def __init__(self, *, spare_stdout: bool) -> None:
        super().__init__()
        self._spare_stdout = spare_stdout

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            stream = sys.stderr if self._spare_stdout else sys.stdout
            tqdm.write(record.getMessage(), stream)
            stream.flush()
        else:
            tqdm.write(f"Warning: {record.getMessage()}", sys.stderr)


class _ProgressLines(tqdm):
    """Prints progress as lines, since in a log file a bar would be one endless line."""

    _printed_at = 0.0

    def clear(self, nolock: bool = False) -> None:
        """Does nothing, since a line in a log file cannot be taken back."""

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        elapsed = self.format_dict["elapsed"]
        if msg is None and elapsed - self._printed_at >= _SECONDS_BETWEEN_LINES:
            self._printed_at = elapsed
            print(self, file=sys.stderr, flush=True)
        return False


def show_messages(*, spare_stdout: bool = False) -> None:
    """Shows progress and warnings, as the commands do.

    Args:
        spare_stdout: Sends them all to standard error, for a command whose output is data.

    Example:
        >>> offenselab.console.show_messages()  # doctest: +SKIP
    """
    log.handlers = [_Handler(spare_stdout=spare_stdout)]
    log.setLevel(logging.INFO)
    log.propagate = False


def progress(description: str, total: int | None, unit: str, initial: int = 0) -> tqdm:
    options: dict[str, Any] = {
        "desc": description,
        "total": total,
        "unit": unit,
        "initial": initial,
        "leave": False,
        "smoothing": 0.05,
        "disable": not log.isEnabledFor(logging.INFO),
    }
    if sys.stderr.isatty():
        return tqdm(dynamic_ncols=True, **options)
    return _ProgressLines(ncols=0, **options)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 86400:.1f} days"
