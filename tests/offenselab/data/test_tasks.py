import subprocess
import sys
from pathlib import Path

import pytest

from offenselab.data.tasks import TASKS, find_task
from offenselab_lite.errors import UserError


def test_a_merge_has_the_labels_of_its_parts():
    task = find_task("davidson + solid")
    assert task.name == "davidson+solid"
    assert task.labels.names == ("hateful", "offensive", "neither")


def test_the_harmless_label_is_one_of_the_labels():
    for task in TASKS.values():
        assert task.labels.harmless in (None, *task.labels.names)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("davidsen", "Did you mean 'davidson'.*olid_a"),
        ("solid+", "Unknown task ''"),
        ("davidson+olid_a", r"Cannot merge davidson \(hateful.*olid_a \(NOT, OFF\)"),
        ("solid+solid", "holds solid more than once"),
        ("combined+davidson", "holds davidson more than once"),
    ],
)
def test_names_that_are_refused(name, message):
    with pytest.raises(UserError, match=message):
        find_task(name)


def test_individuals_hateful_is_noted_only_where_it_changes_labels():
    changed = {n for n in TASKS if find_task(n, individuals_hateful=True).individuals_hateful}
    assert changed == {"solid", "combined"}


def test_finding_a_task_imports_nothing_heavy():
    code = "import sys, offenselab.data.tasks as d; d.find_task('solid+demo'); print(*sys.modules)"
    root = Path(__file__).parents[3]
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert not {"pandas", "sklearn", "pooch", "requests", "tensorflow"} & set(modules)
