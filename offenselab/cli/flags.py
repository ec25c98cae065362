"""Makes absl's flags from the settings, and reads them back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from absl import flags

from offenselab.console import log
from offenselab.data import TASKS
from offenselab.models.catalog import MODELS
from offenselab.settings.fields import Empty, Setting
from offenselab_lite.errors import UserError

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


def given_flags(
    settings: Mapping[str, Setting], parsed: flags.FlagValues = flags.FLAGS
) -> dict[str, Any]:
    """Returns the values of the flags that were passed, and drops the empty ones."""
    given = {}
    for name, setting in settings.items():
        flag = parsed[name]
        if flag.present > 1 and setting.takes_one:
            raise UserError(setting.refusal_of_a_repeat)
        if flag.value == "" and setting.if_empty is Empty.IGNORED:
            log.warning(f"--{name} is empty, and does nothing.")
        elif flag.present:
            given[name] = flag.value
    return given


def flag_name(setting: Setting) -> str:
    return f"--[no]{setting.name}" if setting.kind is bool else f"--{setting.name}"


def flag_help(setting: Setting) -> str:
    choices = f"<{'|'.join(setting.choices)}>: " if setting.choices else ""
    names = {"tasks": ", ".join(TASKS), "models": ", ".join(MODELS)}
    return choices + setting.help_with_default.format(**names)
