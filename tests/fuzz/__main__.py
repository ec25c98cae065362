"""Fuzzes one reader with atheris (`pip install atheris`), and keeps an input for each failure."""

import argparse
import logging
import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import NoReturn

import atheris

_GUIDES = ["offenselab.tabular", "offenselab.data", "ernie_tf.paddle_files", "openpyxl.worksheet"]
_GUIDES += [f"offenselab_lite.{name}" for name in ("manifests", "store", "linear", "tokenizers")]
_HANG_SECONDS = 10
_MOST_MEMORY = 4 << 30

with atheris.instrument_imports(include=_GUIDES):
    from offenselab.tabular import parquet, workbooks  # noqa: F401 (they are imported late)
    from offenselab_lite.errors import UserError
    from tests.fuzz.mutations import mutated
    from tests.fuzz.seeds import bundled_folder, seeds
    from tests.fuzz.targets import TARGETS


class Hang(BaseException):
    """No reader can take it for damage."""


def _hang(*_: object) -> NoReturn:
    raise Hang


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", type=int)
    parser.add_argument("folder", type=Path, help="For the inputs so far, and the failures.")
    parser.add_argument("models", type=Path, nargs="*", help="More to start from, such as exports.")
    arguments = parser.parse_args()
    target, inputs = arguments.target, arguments.folder / arguments.target
    failures = arguments.folder / "failures"
    for folder in (inputs, failures):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate([*seeds(target), *map(bundled_folder, arguments.models)]):
        (inputs / f"seed{number}").write_bytes(seed)
    scratch = Path(tempfile.mkdtemp(dir=arguments.folder))

    def attempt(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
        try:
            TARGETS[target](data, scratch)
        except UserError:
            pass
        except (Exception, Hang) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            name = f"{target}-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not (failures / name).exists():
                (failures / name).write_bytes(data)
                (failures / f"{name}.txt").write_text(traceback.format_exc(), errors="replace")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        def blind(part: bytes) -> bytes:
            return atheris.Mutate(part, len(part) + 64)

        changed = mutated(target, data, random.Random(seed), blind)
        return changed if len(changed) <= most else data

    logging.disable()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, _hang)
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    flags = [f"-max_total_time={arguments.seconds}", f"-artifact_prefix={failures}/{target}-"]
    flags += [f"-max_len={1 << 20 if target == 'model' else 1 << 14}", "-timeout=60"]
    atheris.Setup([sys.argv[0], str(inputs), *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


main()
