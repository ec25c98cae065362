"""Programs that were written against a release still find what they call."""

import json
from pathlib import Path

import pytest

from tests.stored.make_interface import commands, flags_of

RELEASED = json.loads((Path(__file__).parent / "interface_1.json").read_text())


def accepts(now, then):
    """Whether every call that fitted the arguments `then` fits those of `now`."""

    def by_position(listed):
        stars = [place for place, name in enumerate(listed) if name[0] == "*"]
        return [name.rstrip("=") for name in listed[: min(stars, default=len(listed))]]

    same_order = by_position(now)[: len(by_position(then))] == by_position(then)
    kept = all(name in now or f"{name}=" in now for name in then if name != "*")
    nothing_more_needed = all(name in then or name[0] == "*" or name[-1] == "=" for name in now)
    return same_order and kept and nothing_more_needed


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (["a", "b=", "c=", "*", "k="], True),
        (["a=", "b=", "k="], True),
        (["b=", "a", "*", "k="], False),
        (["a", "b", "*", "k="], False),
        (["a", "*", "b=", "k="], False),
        (["a", "b=", "*", "k=", "new"], False),
        (["a", "b="], False),
    ],
)
def test_a_break_is_told_from_an_addition(now, fits):
    assert accepts(now, ["a", "b=", "*", "k="]) == fits


@pytest.mark.parametrize("script", RELEASED["flags"])
def test_flags_keep_their_type_default_and_choices(script):
    now = flags_of(script)
    for name, (kind, default, *choices) in RELEASED["flags"][script].items():
        assert now[name][:2] == [kind, default], name
        assert set(choices) <= set(now[name][2:]), name


def test_commands_and_their_options():
    now = commands()
    for command, options in RELEASED["commands"].items():
        assert set(options) <= set(now[command]), command
