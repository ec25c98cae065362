"""Lists what a release's manual shows: its flags, commands, Python names and their arguments.

Run it in the checkout of the release: python -m tests.stored.make_interface > interface_N.json
"""

import contextlib
import inspect
import io
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from offenselab.cli.main import main

SCRIPTS = ("run_classifier", "create_tfrecords", "ernie_tf.convert")
_AUDITS = "offenselab.evaluation.audits"  # The manual names this package as a whole.

_PRINT_FLAGS = """
import importlib, json, sys
from absl import flags
theirs = importlib.import_module("absl.app") and set(flags.FLAGS)
importlib.import_module(sys.argv[1])
print(json.dumps({
    name: [flag.flag_type(), flag.default, *getattr(flag.parser, "enum_values", ())]
    for name in sorted(set(flags.FLAGS) - theirs) for flag in [flags.FLAGS[name]]
}))
"""


def arguments(function):
    """As in a call: `name`, `name=` with a default, `*name` for the rest, `*` before keywords."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    listed = []
    for each in parameters:
        if each.kind is each.KEYWORD_ONLY and not any(name[0] == "*" for name in listed):
            listed.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        listed.append(stars + each.name + "=" * (each.default is not each.empty))
    return listed


def flags_of(script):
    """Each flag's type, default and choices. A process each, since the scripts' flags clash."""
    command = [sys.executable, "-c", _PRINT_FLAGS, script]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def help_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        main([*command.split()[1:], "--help"])
    return shown.getvalue()


def options_of(command):
    """The options in a command's usage line, each followed by its choices if it has any."""
    usage = help_of(command).partition("\n\n")[0]
    found = re.findall(r"(--\w+)(?:\s+\{([\w,]+)\})?", usage)
    return {name: choices.split(",") if choices else [] for name, choices in found}


def _commands(reference):
    audits = re.findall(r"^\*\*`(\w+)`\*\*", reference, re.MULTILINE)
    named = re.findall(r"^### (offenselab \w+)", reference, re.MULTILINE)
    return ["offenselab", *named, *(f"offenselab audit {name}" for name in audits)]


def _python_names(manual, reference):
    names = re.findall(r"\b(?:offenselab|offenselab_lite|\w+_tf)(?:\.\w+)+", manual)
    names += map(".".join, re.findall(r"^from (\S+) import (\w+)", manual, re.MULTILINE))
    names += [f"{_AUDITS}.{name}" for name in pkgutil.resolve_name(_AUDITS).__all__]
    model = reference.partition("### offenselab.Model")[2].partition("###")[0]
    names += [f"offenselab.Model.{name}" for name in re.findall(r"^- `(\w+)\(", model, re.M)]
    # A script is listed with its flags.
    return sorted(set(names) - set(SCRIPTS))


def _arguments_if_callable(name):
    value = pkgutil.resolve_name(name)
    is_made_by_us = name in ("offenselab.Model", "offenselab.Run")
    return arguments(value) if callable(value) and not is_made_by_us else None


def _one_line_each(entries):
    return ",\n".join(f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())


if __name__ == "__main__":
    pages = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
    # The page for contributors shows the code as it is, and promises nothing.
    manual = "".join(page.read_text("utf-8") for page in pages if page.stem != "development")
    reference = Path("docs/reference.md").read_text("utf-8")
    parts = {
        "python": {name: _arguments_if_callable(name) for name in _python_names(manual, reference)},
        "flags": {script: flags_of(script) for script in SCRIPTS},
        "commands": {command: options_of(command) for command in _commands(reference)},
    }
    sections = (f' "{name}": {{\n{_one_line_each(part)}\n }}' for name, part in parts.items())
    print("{", ",\n".join(sections), "}", sep="\n")
