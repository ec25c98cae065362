"""docs/reference.md, made from the settings, the subcommands' help and the docstrings.

It reads argparse's actions and bare signatures, since their printed forms differ between Pythons.
"""

import argparse
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import offenselab
import offenselab_lite
from offenselab.cli.entry import flag_help, flag_name
from offenselab.cli.main import subcommands
from offenselab.settings.commands import CreateRecords
from offenselab.settings.fields import Mode, Setting
from offenselab.settings.files import FileOptions
from offenselab.settings.recipe import RECIPE_SETTINGS
from offenselab.settings.request import ClassifierCommand

_OPENING = """\
# Reference

Generated from the code: [run_classifier](#run_classifier), [create_tfrecords](#create_tfrecords),
[offenselab](#offenselab) and [Python](#python)."""
# Each flag of run_classifier goes under the first heading that has all the modes in which it acts.
_HEADINGS = {
    "Training": Mode.TRAIN,
    "Scoring posts": Mode.PREDICT_FILE | Mode.TEXT,
    "Reading your files": Mode.OWN_FILES | Mode.PREDICT_FILE,
    "Exporting": Mode.EXPORT | Mode.ONNX,
}
_GENERAL, _RECIPE = "What to do, and where", "Overriding the recipe"
_Flags = Mapping[str, str]  # The help, by the flag as it is written.


def page() -> str:
    settings = ClassifierCommand.declared().values()
    training = _flags(settings)
    parts = [_OPENING, "## run_classifier"]
    for heading in (_GENERAL, *_HEADINGS, _RECIPE):
        flags = _flags(each for each in settings if _heading(each) == heading)
        parts += [f"### {heading}", _listed(flags)]
    parts += ["## create_tfrecords", _listed(_flags(CreateRecords.options().values()), training)]
    parts += ["## offenselab", "`offenselab-lite` has `score` and `serve` too."]
    for name, (summary, prepare) in subcommands().items():
        parser = argparse.ArgumentParser(f"offenselab {name}", description=summary)
        prepare(parser)
        parts += _subcommand(parser, training)
    return "\n\n".join(filter(None, [*parts, "## Python", *_python()])) + "\n"


def _flags(settings: Iterable[Setting]) -> _Flags:
    return {flag_name(setting): flag_help(setting) for setting in settings}


def _heading(setting: Setting) -> str:
    fitting = (heading for heading, modes in _HEADINGS.items() if setting.acts_in in modes)
    return _RECIPE if setting.name in RECIPE_SETTINGS else next(fitting, _GENERAL)


def _subcommand(parser: argparse.ArgumentParser, training: _Flags) -> Iterator[str]:
    """What all the kinds of a subcommand take is listed once, above them."""
    choosers = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    kinds = {name: kind for chooser in choosers for name, kind in chooser.choices.items()}
    first, *others = [_arguments(each) for each in kinds.values() or [parser]]
    common = {name: text for name, text in first.items() if all(name in o for o in others)}
    about = " ".join(filter(None, [parser.description, parser.epilog]))
    yield from (f"### {parser.prog}", _as_markdown(about), _listed(common, training))
    for name, kind in kinds.items():
        own = {flag: text for flag, text in _arguments(kind).items() if flag not in common}
        yield from (f"**`{name}`**: {kind.description}", _listed(own, training))


def _arguments(parser: argparse.ArgumentParser) -> _Flags:
    arguments = {}
    for action in sorted(parser._actions, key=lambda action: bool(action.option_strings)):
        name = (action.option_strings or [str(action.metavar or action.dest.upper())])[0]
        text = (action.help or "") % vars(action)
        choices = f"<{'|'.join(action.choices)}>: " if text and action.choices else ""
        required = " Required." if action.required and action.option_strings else ""
        arguments[name] = f"{choices}{text}{required}"
    del arguments["-h"]
    return arguments


def _listed(flags: _Flags, training: _Flags | None = None) -> str:
    """A flag that says nothing beyond what run_classifier's does is only named."""
    shared = [f for f, text in flags.items() if training and f in training and text in training[f]]
    lines = [_entry(flag, text) for flag, text in flags.items() if flag not in shared]
    if shared:
        named = [f"`{flag}`" for flag in shared if flag[2:] not in FileOptions.declared()]
        named += ["[those that read files](#reading-your-files)"] * (len(named) < len(shared))
        lines.append(f"- As in `run_classifier`: {', '.join(named)}.")
    return "\n".join(lines)


def _entry(flag: str, help_text: str) -> str:
    if choices := re.match(r"<(\S+)>: ", help_text):
        flag, help_text = f"{flag}={choices[1]}", help_text[choices.end() :]
    return f"- `{flag}`: {_as_markdown(help_text)}"


def _as_markdown(help_text: str) -> str:
    return re.sub(r"\S*[<$]\S*[^\s.,]|--\w+", r"`\g<0>`", help_text)


def _python() -> Iterator[str]:
    functions_first = sorted(dir(offenselab), key=lambda name: (name[0].isupper(), name))
    public = {f"offenselab.{name}": getattr(offenselab, name) for name in functions_first}
    for name, member in {"offenselab_lite.load": offenselab_lite.load, **public}.items():
        if not callable(member):
            continue
        is_returned = member in (offenselab.Model, offenselab.Run)  # Users do not construct those.
        call = "" if is_returned else f"`{name}{_signature(member)}`"
        yield from (f"### {name}", call, _docstring(member))
        if member is offenselab.Model:
            yield "\n".join(_members(member))


def _members(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        if not name.startswith("_"):
            signature = _signature(member) if callable(member) else ""
            summary = (inspect.getdoc(member) or "").partition("\n")[0]
            yield f"- `{name}{signature}`: {summary}"


def _signature(function: Callable[..., Any]) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def _docstring(member: object) -> str:
    text, _, example = (inspect.getdoc(member) or "").partition("\n\nExample:\n")
    text = re.sub(r"\n {8}", " ", re.sub(r"^(Args|Attributes):\n", "", text, flags=re.MULTILINE))
    text = re.sub(r"^ {4}([*\w]+):", r"- `\1`:", text, flags=re.MULTILINE)
    return f"{text}\n\n```pycon\n{textwrap.dedent(example)}\n```"
