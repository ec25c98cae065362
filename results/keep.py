"""Copies a finished run's figures here: python -m results.keep RUN [NAME]

NAME is `<task>-<model>-<recipe>`, with a suffix for a variant. The default is the run's own name.
"""

import argparse
from pathlib import Path

from offenselab.cli.entry import guarded
from offenselab.runs.saved import SavedRun
from offenselab_lite.files import read_json, without_folders, write_json
from results.tables import FOLDER, HATECHECK_FILE

_FILES = ("run.json", "metrics.json", HATECHECK_FILE)


def keep(run: Path, destination: Path) -> None:
    SavedRun.read(run)  # Refuses one that is not finished.
    for name in _FILES:
        if (run / name).exists():
            write_json(destination / name, without_folders(read_json(run / name)))
        else:
            (destination / name).unlink(missing_ok=True)  # It would pass for this run's.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("name", nargs="?")
    given = parser.parse_args()
    guarded(lambda: keep(given.run, FOLDER / (given.name or given.run.resolve().name)))
