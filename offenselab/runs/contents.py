"""Knows which files in a run's folder the run wrote, so that no other is ever removed."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from offenselab.models.further_trained import ENCODER_FILE
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab.training.job import CHECKPOINT_FILE
from offenselab.training.shards import SHARD_NAME
from offenselab_lite.errors import UserError
from offenselab_lite.files import put_in_place, read_json, remove
from offenselab_lite.linear.model import LINEAR_FILES
from offenselab_lite.manifests import MANIFEST_FILE, RUN_FILE
from offenselab_lite.networks import GRAPH_FILE
from offenselab_lite.onnx_engine import TABLE_FILE
from offenselab_lite.second_opinion import ENGLISH_FILE
from offenselab_lite.tokenizers import TOKENIZER_FILES

METRICS_FILE = "metrics.json"
REPORT_FILE = "report.html"
DEV_FILE = "dev_predictions.tsv"
LEARNT_FILE = "learnt_posts.safetensors"

_FILES = (CHECKPOINT_FILE, METRICS_FILE, "eval_results.txt", DEV_FILE, LEARNT_FILE, REPORT_FILE)
# A model's files are known by name, since a damaged model.json may no longer list them.
_OF_A_MODEL = {
    MANIFEST_FILE,
    ENCODER_FILE,
    WEIGHTS_FILE,
    GRAPH_FILE,
    TABLE_FILE,
    ENGLISH_FILE,
    *TOKENIZER_FILES,
    *LINEAR_FILES,
    ".DS_Store",
}
_BY_PATTERN = {
    "logs": re.compile(r"events\.out\.tfevents\..*"),
    "records": re.compile(rf"{SHARD_NAME.pattern}(\.json)?|manifest\.json|\..*lock"),
}
_LEFT_BY_A_KILL = re.compile(r"\.(.+)\.\d+\.partial")


def written_files(folder: Path, tests: Iterable[str] = ()) -> Iterator[Path]:
    """Yields the files that the run wrote or will write. `tests` are still to be scored."""
    yield from (folder / name for name in _FILES)
    yield from (path for path in (folder / "model").rglob("*") if path.name in _OF_A_MODEL)
    scored = {*tests, *_entry(folder / METRICS_FILE), *_entry(folder / RUN_FILE, "tests")}
    yield from (folder / "predictions" / n for n in ("NOTES.txt", *(f"{t}.tsv" for t in scored)))
    for name, pattern in _BY_PATTERN.items():
        yield from (path for path in (folder / name).rglob("*") if pattern.fullmatch(path.name))


def require_replaceable(folder: Path, replacement: Path) -> None:
    """Refuses to go on if a file of the user's would be lost with the old run."""
    model, ours = folder / "model", {folder / RUN_FILE, *written_files(folder)}
    # A model's folder is replaced whole.
    in_the_way = [*model.rglob("*"), *(folder / name for name in _files_below(replacement))]
    for path in in_the_way:
        if path.is_file() and path not in ours:
            raise UserError(f"{path} is no part of the run, and would be lost. Move it away.")


def replace(folder: Path, replacement: Path) -> None:
    """Moves a finished run into the folder of the one that it replaces."""
    require_replaceable(folder, replacement)
    clear_results(folder)
    if (replacement / "model").exists():
        put_in_place(replacement / "model", folder / "model", overwrite=True)
    order = {RUN_FILE: -1, METRICS_FILE: 1}  # The metrics mark the run as scored.
    for name in sorted(_files_below(replacement), key=lambda name: order.get(str(name), 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (replacement / name).replace(folder / name)


def clear_results(folder: Path, below: str = "") -> None:
    """Removes what the run wrote, except its model and run.json. `below` names one subfolder."""
    for path in list(written_files(folder)):
        if path.is_relative_to(folder / below) and not path.is_relative_to(folder / "model"):
            remove(path)
    for name in ("records/.receipts", "records", "logs", "predictions"):
        with contextlib.suppress(OSError):  # It holds something of the user's.
            (folder / name).rmdir()


def _files_below(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]


def clear_partial(folder: Path) -> None:
    for place in ("", "predictions", "records", "records/.receipts"):
        for path in list((folder / place).glob(".*.partial")):
            if _LEFT_BY_A_KILL.fullmatch(path.name):
                remove(path)


def _entry(path: Path, key: str | None = None) -> Iterable[str]:
    """Returns the keys in a JSON file, or none if it is damaged, so that it can be replaced."""
    with contextlib.suppress(UserError):
        found = read_json(path).get(key) if key else read_json(path)
        return found if isinstance(found, dict) else ()
    return ()
