"""Runs a command: its help, its errors and its exit status."""

import atexit
import gc
import re
import sys
import textwrap
from collections.abc import Callable
from typing import NoReturn

from absl import app, flags

from offenselab import console
from offenselab_lite.cli.exits import exiting_cleanly, fail

_RESUME = "The same command, without any --overwrite, goes on from what was saved."


def start(main: Callable[[], None], usage: str | None, modules: list[str]) -> NoReturn:
    """`modules` are those that define the command's flags, as against absl's own."""
    # absl files a script's flags under its path.
    names = [sys.argv[0] if module == "__main__" else module for module in modules]
    own_flags = [flag for name in names for flag in flags.FLAGS.get_flags_for_module(name)]
    if usage and not sys.argv[0].endswith(".py"):  # Installed as a command.
        usage = re.sub(r"python (\w+)\.py", r"\1", usage)

    def parse(argv: list[str]) -> list[str]:
        if {"--help", "-help", "-h", "--helpshort", "--helpfull"}.intersection(argv[1:]):
            with exiting_cleanly():
                print(usage, *map(_describe, own_flags), sep="\n", flush=True)
            sys.exit(0)
        try:
            _, *stray = flags.FLAGS(argv)
        except flags.UnrecognizedFlagError as error:
            listed = textwrap.fill(" ".join(f"--{flag.name}" for flag in own_flags), 100)
            fail(f"{error}\nThe flags, which --help explains, are:\n{listed}", status=2)
        except flags.Error as error:
            fail(str(error), status=2)
        if stray:
            fail(f"{stray[0]!r} is not a flag. Flags are written --name=value; see --help.", 2)
        return argv[:1]

    collect_garbage_seldom()
    app.run(lambda _: guarded(main), flags_parser=parse)
    sys.exit(0)


def guarded(main: Callable[[], None]) -> None:
    """Switches messages on, and ends on what the user can put right without a traceback."""
    console.show_messages()
    with exiting_cleanly(_RESUME):
        main()


def collect_garbage_seldom() -> None:
    """Searching TensorFlow's many objects for cycles takes a quarter of a short run.

    It is not for the server, where cycles hold the bodies of refused requests.
    """
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # Spares the last search.


def _describe(flag: flags.Flag) -> str:
    name = f"--[no]{flag.name}" if flag.boolean else f"--{flag.name}"
    default = f" Default: {flag.default}." if flag.default not in (None, False) else ""
    return f"  {name}\n" + textwrap.indent(textwrap.fill(f"{flag.help}{default}", 92), " " * 6)
