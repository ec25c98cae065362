"""Runs the commands inside the test's process, which spares a start of Python and TensorFlow.

tests/test_commands.py checks what only a process shows, such as exit statuses and imports.
"""

import contextlib
import io

from absl import flags

from offenselab.cli import classifier, entry
from offenselab.cli.main import main
from offenselab.experiment.export_records import create_records
from offenselab.settings.commands import CreateRecords

_SCRIPTS = {
    "run_classifier": (classifier.SETTINGS, classifier.dispatch),
    "create_tfrecords": (
        CreateRecords.options(),
        lambda given: create_records(CreateRecords.from_dict(given)),
    ),
}


def run_command(name, *arguments):
    """Runs `offenselab` or a script, and returns its standard output. An error is a SystemExit."""
    words = list(map(str, arguments))
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        if name == "offenselab":
            main(words)
        else:
            (settings, carry_out), parsed = _SCRIPTS[name], flags.FlagValues()
            entry.define_flags(settings, parsed)
            assert parsed([name, *words]) == [name]
            entry.guarded(lambda: carry_out(entry.given_flags(settings, parsed)))
    return output.buffer.getvalue().decode()
