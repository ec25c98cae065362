"""Ends a command with a message and no traceback, when the user can put the cause right."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import NoReturn

from offenselab_lite.errors import UnavailableError, UserError

_UNAVAILABLE = 3  # The batch scripts rely on this exit status.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


@contextlib.contextmanager
def exiting_cleanly(how_to_resume: str = "") -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="replace")  # Such an encoding has no emoji.
    try:
        yield
    except UserError as error:
        fail(str(error), _UNAVAILABLE if isinstance(error, UnavailableError) else 1)
    except BrokenPipeError:  # The reader closed the pipe early, as `head` does.
        silence_stdout()
        sys.exit(_BROKEN_PIPE)
    except OSError as error:
        if error.errno is None:
            raise
        cure = "Free some space" if error.errno == errno.ENOSPC else "Put that right"
        place = f": {error.filename}" if error.filename else ""
        fail(f"{error.strerror}{place}. {cure}. {how_to_resume}".strip())
    except KeyboardInterrupt:
        print(f"\nStopped. {how_to_resume}".rstrip(), file=sys.stderr)
        sys.exit(_INTERRUPTED)


def silence_stdout() -> None:
    """Discards further output, or Python would complain of the broken pipe at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def fail(message: str, status: int = 1) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
