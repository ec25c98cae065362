"""Runs a command: its help, its errors and its exit status."""

import atexit
import gc
import re
import sys
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from absl import app, flags

from offenselab import console
from offenselab.cli.flags import flag_help, flag_name, given_flags
from offenselab.settings.fields import Setting
from offenselab_lite.cli.exits import exiting_cleanly, fail

_RESUME = "The same command, without any --overwrite, goes on from what was saved."


def start(
    main: Callable[[dict[str, Any]], None], usage: str | None, settings: Mapping[str, Setting]
) -> NoReturn:
    """Parses the flags of these settings, and calls `main` with the values that were passed."""
    if usage and not sys.argv[0].endswith(".py"):  # It was installed as a command.
        usage = re.sub(r"python (\w+)\.py", r"\1", usage)

    def parse(argv: list[str]) -> list[str]:
        if {"--help", "-help", "-h", "--helpshort", "--helpfull"}.intersection(argv[1:]):
            with exiting_cleanly():
                print(usage, *map(_describe, settings.values()), sep="\n", flush=True)
            sys.exit(0)
        try:
            _, *stray = flags.FLAGS(argv)
        except flags.UnrecognizedFlagError as error:
            listed = textwrap.fill(" ".join(f"--{name}" for name in settings), 100)
            fail(f"{error}\nThe flags, which --help explains, are:\n{listed}", status=2)
        except flags.Error as error:
            fail(str(error), status=2)
        if stray:
            fail(f"{stray[0]!r} is not a flag. Flags are written --name=value; see --help.", 2)
        return argv[:1]

    collect_garbage_seldom()
    app.run(lambda _: guarded(lambda: main(given_flags(settings))), flags_parser=parse)
    sys.exit(0)


def guarded(main: Callable[[], None]) -> None:
    """Switches messages on, and ends on what the user can put right without a traceback."""
    console.show_messages()
    with exiting_cleanly(_RESUME):
        main()


def collect_garbage_seldom() -> None:
    """Collects less often, since TensorFlow's many objects cost a quarter of a short run.

    It is not for the server, where cycles hold the bodies of refused requests.
    """
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # Python then skips its last collection, at exit.


def _describe(setting: Setting) -> str:
    help_text = textwrap.indent(textwrap.fill(flag_help(setting), 92), " " * 6)
    return f"  {flag_name(setting)}\n{help_text}"
