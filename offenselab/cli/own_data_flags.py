"""The flags that bring in the user's own labelled files, and say how their labels correspond."""

import dataclasses
from collections.abc import Sequence

from absl import flags

from offenselab.cli import file_flags
from offenselab.data.own.description import CUSTOM, HELP, OwnData
from offenselab.data.own.tasks import has_custom, require_known_names
from offenselab_lite.errors import UserError

for name, help_text in HELP.items():
    flags.DEFINE_string(name, None, help_text)


def own_data_from_flags() -> OwnData:
    given = {name: flags.FLAGS[name].value for name in HELP}
    return OwnData.from_settings(given | dataclasses.asdict(file_flags.options_from_flags()))


def checked_for(tasks: Sequence[str]) -> OwnData:
    """`tasks` are all that a run names, the one that it ends on first."""
    own = own_data_from_flags()
    if own.train_file and not has_custom(tasks):
        raise UserError(
            f"--task={tasks[0]} leaves --train_file unused. Your posts are the task {CUSTOM}:\n"
            f"  to train on both at once, pass --task={CUSTOM}+{tasks[0]}\n"
            f"  to train on {tasks[0]} first, pass --task={CUSTOM} --source_task={tasks[0]}\n"
            "  to train on yours alone, leave out --task"
        )
    require_known_names(own, tasks)
    return own
