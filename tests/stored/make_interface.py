"""Lists what a release offers to programs: its names, their arguments, its flags and commands.

Run it in the checkout of the release: python -m tests.stored.make_interface > interface_N.json
"""

import argparse
import ast
import dataclasses
import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

PACKAGES = ("albert_tf", "baselines", "core_tf", "ernie_tf", "offenselab", "offenselab_lite")
SCRIPTS = ("run_classifier", "create_tfrecords", "ernie_tf.convert")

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


def commands(words=()):
    """The options of `offenselab` and of every command under it."""
    from offenselab.cli.main import main

    parsing = mock.patch.object(
        argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit
    )
    with parsing as parse, mock.patch.object(sys, "argv", ["offenselab"]):
        try:
            main(list(words))
        except SystemExit:
            parser = parse.call_args.args[0]
    for word in words:
        parser = _subcommands(parser)[word]
    options = [name for action in parser._actions for name in action.option_strings]
    found = {" ".join(["offenselab", *words]): options}
    for word in _subcommands(parser):
        found |= commands((*words, word))
    return found


def _subcommands(parser):
    groups = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return next((group.choices for group in groups), {})


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (each.id for each in ast.walk(target) if isinstance(each, ast.Name))


def _names(path):
    """Each public name of a module, with its arguments if it can be called."""
    module = importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
    own = [*_defined(ast.parse(path.read_bytes()).body), *getattr(module, "__all__", ())]
    found = {}
    for name in (name for name in own if name[0] != "_" and hasattr(module, name)):
        value = getattr(module, name)
        found[name] = _arguments_if_ours(value)
        if inspect.isclass(value) and value.__module__ == module.__name__:
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            found |= {f"{name}.{field.name}": None for field in fields}
            for member in (member for member in vars(value) if member[0] != "_"):
                found[f"{name}.{member}"] = _arguments_if_ours(getattr(value, member))
    return module.__name__, found


def _arguments_if_ours(value):
    ours = str(getattr(value, "__module__", "")).startswith((*PACKAGES, *SCRIPTS))
    is_routine = inspect.isclass(value) or inspect.isroutine(value)
    return arguments(value) if ours and is_routine else None


def _one_line_each(entries):
    return ",\n".join(f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())


if __name__ == "__main__":
    files = sorted(path for package in PACKAGES for path in Path(package).rglob("*.py"))
    parts = {
        "modules": dict(_names(path) for path in files if path.stem not in ("__main__", "convert")),
        "flags": {script: flags_of(script) for script in SCRIPTS},
        "commands": commands(),
    }
    sections = (f' "{name}": {{\n{_one_line_each(part)}\n }}' for name, part in parts.items())
    print("{", ",\n".join(sections), "}", sep="\n")
