"""Every flag has an effect or a word. Flags are global, so each test is a process."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import SVM

ROOT = Path(__file__).parents[3]
EVERY_FLAG_IN_EVERY_MODE = """
import json, run_classifier
from absl import flags
from offenselab.cli import modes
from offenselab.console import log

flags.FLAGS(["run_classifier"])
modules = flags.FLAGS.flags_by_module_dict().items()
own = {f.name for name, defined in modules if not name.startswith("absl") for f in defined}
warned = {name: [] for name in own}
for name in own:
    flags.FLAGS[name].present = 1
    for mode in modes.MODES:
        log.warning = lambda message: warned[name].append(mode)
        modes.check_flags([mode])
    flags.FLAGS[name].present = 0
print(json.dumps([warned, modes.ACTS_IN, list(modes.MODES)]))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)


def test_every_flag_is_declared_and_warned_of_in_every_other_mode():
    warned, acts_in, modes = json.loads(python("-c", EVERY_FLAG_IN_EVERY_MODE).stdout)
    assert {name: sorted(warned[name] + acts_in.get(name, [])) for name in warned} == dict.fromkeys(
        acts_in, sorted(modes)
    )


def test_idle_flags_warn_and_the_command_goes_on():
    idle = ["--nocalibrate", "--model=lr", "--harmless_label=x", "--label_column=x", "--sheet=x"]
    done = python("run_classifier.py", f"--model_dir={SVM}", "--text=hello", *idle)
    assert (done.returncode, done.stderr.count("does nothing here")) == (0, len(idle))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--test_file="], "--test_file is empty"),
        (["--label_column=a", "--label_column=b"], "--label_columns=a,b"),
        (["--header_row=999999999999999999999"], "at most"),
    ],
)
def test_slips_are_errors(flags, cause):
    done = python("run_classifier.py", "--train_file=README.md", *flags)
    assert (done.returncode, cause in done.stderr) == (1, True)
