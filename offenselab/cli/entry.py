"""Runs a script: its absl flags, which are made from settings, its help and its errors."""

import atexit
import functools
import gc
import re
import sys
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from absl import app, flags

from offenselab import console
from offenselab.data.tasks import TASKS
from offenselab.models.catalog import MODELS
from offenselab.settings.fields import Setting
from offenselab_lite.cli.exits import exiting_cleanly, fail
from offenselab_lite.cli.parsing import without_empty
from offenselab_lite.errors import UserError

_RESUME = "The same command, without any --overwrite, goes on from what was saved."
_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    tuple: flags.DEFINE_list,
    list: flags.DEFINE_multi_string,
}


def define_flags(settings: Mapping[str, Setting], into: flags.FlagValues = flags.FLAGS) -> None:
    for name, setting in settings.items():
        default = str(setting.default) if isinstance(setting.default, Path) else setting.default
        if setting.choices:
            flags.DEFINE_enum(name, default, list(setting.choices), setting.help, into)
        else:
            define = _DEFINERS.get(setting.kind, flags.DEFINE_string)
            define(name, None if default == () else default, setting.help, flag_values=into)
        if setting.within:
            flags.register_validator(name, setting.allows, f"It must be {setting.allowed}.", into)
        elif setting.parse:
            flags.register_validator(name, functools.partial(_parses, setting), flag_values=into)


def _parses(setting: Setting, value: Any) -> bool:
    """Has absl refuse the value, so that the script exits as it does for any wrong flag."""
    try:
        if value:
            setting.checked(value)
    except UserError as error:
        raise flags.ValidationError(str(error)) from None
    return True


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


def given_flags(
    settings: Mapping[str, Setting], parsed: flags.FlagValues = flags.FLAGS
) -> dict[str, Any]:
    """Returns the values of the flags that were passed, and drops the empty ones."""
    for name, setting in settings.items():
        if parsed[name].present > 1 and setting.takes_one:
            raise UserError(setting.refusal_of_a_repeat)
    passed = {name: parsed[name].value for name in settings if parsed[name].present}
    return without_empty(passed, settings)


def flag_name(setting: Setting) -> str:
    return f"--[no]{setting.name}" if setting.kind is bool else f"--{setting.name}"


def flag_help(setting: Setting) -> str:
    choices = f"<{'|'.join(setting.choices)}>: " if setting.choices else ""
    with_tasks = setting.help_with_default.replace("{tasks}", ", ".join(TASKS))
    return choices + with_tasks.replace("{models}", ", ".join(MODELS))


def _describe(setting: Setting) -> str:
    help_text = textwrap.indent(textwrap.fill(flag_help(setting), 92), " " * 6)
    return f"  {flag_name(setting)}\n{help_text}"
