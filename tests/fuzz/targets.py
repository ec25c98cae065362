"""Each target hands bytes to a reader as a command would. Only a UserError may come of it."""

import contextlib
import gzip
import io
import json
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

import offenselab_lite
from core_tf.torch_files import read_state_dict
from ernie_tf import paddle_files
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.data.tables import ID, TEXT, Column, label_column, probability, read_table
from offenselab.prediction.answers import PostScorer
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.output import survey
from offenselab.prediction.scoring import score_rows
from offenselab.settings.files import FileOptions
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import remove, sha256
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model

_SEAM = b"\n=====\n"
_OUTPUTS = ("csv", "jsonl", "parquet", "tsv.gz", "csv", "xlsx", "jsonl")
_OPTIONS = (
    *[FileOptions()] * 4,
    FileOptions(header_row=0, text_column="1", label_column="2"),
    FileOptions(header_row=2),
    FileOptions(separator=";", encoding="shift_jis"),
    FileOptions(encoding="utf-16"),
    FileOptions(file_format="lines"),
    FileOptions(file_format="csv", text_column="id"),
    FileOptions(label_columns="label,id"),
    FileOptions(label_separator="#"),
)


def bundled(parts: Mapping[str, bytes]) -> bytes:
    """An archive or a folder as plain bytes, in which a mutation breaks no checksum."""
    return _SEAM.join(name.encode() + b"\n" + content for name, content in parts.items())


def unbundled(data: bytes) -> dict[str, bytes]:
    parts = (part.partition(b"\n") for part in data.split(_SEAM))
    return {name.decode("latin1"): content for name, _, content in parts}


class _Undecided:
    labels = LabelScheme(("ok", "rude"), "ok")

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return np.full((len(texts), 2), 0.5)


def _score_and_learn(content: bytes, path: Path) -> None:
    """The length chooses the flags and the output, so that a saved input repeats its run."""
    path.write_bytes(content)
    options = _OPTIONS[len(content) % len(_OPTIONS)]
    job = PredictionJob(path, Path(f"out.{_OUTPUTS[len(content) % len(_OUTPUTS)]}"), options)
    with contextlib.suppress(UserError):
        scorer = PostScorer(Model(_Undecided()), explain=False)
        score_rows(job, path, survey(job, path), scorer, io.BytesIO(), None)
    read_labelled_file(path, options)


def _text(name: str) -> Callable[[bytes, Path], None]:
    return lambda data, folder: _score_and_learn(data, folder / name)


def _gzipped(data: bytes, folder: Path) -> None:
    is_packed = data.startswith(b"\x1f")
    _score_and_learn(data if is_packed else gzip.compress(data, mtime=0), folder / "posts.gz")


def _workbook(data: bytes, folder: Path) -> None:
    if not data.startswith(b"PK"):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in unbundled(data).items():
                archive.writestr(zipfile.ZipInfo(name[:100]), content)
        data = file.getvalue()
    _score_and_learn(data, folder / "posts.xlsx")


def _corpus(data: bytes, folder: Path) -> None:
    (path := folder / "corpus.csv").write_bytes(data)
    label = label_column(("label",), ("ok", "rude"))
    columns = [(ID, TEXT, label), (TEXT, label), (ID, Column(("label",), probability)), (TEXT,)]
    list(read_table(path, columns[len(data) % 4], header_optional=len(data) % 3 > 0))


def _paddle(data: bytes, folder: Path) -> None:
    (path := folder / "weights").write_bytes(data)
    with contextlib.suppress(UserError):
        paddle_files.read_tensor(path)
    paddle_files.read_pdparams(path)


def _torch(data: bytes, folder: Path) -> None:
    (path := folder / "pytorch_model.bin").write_bytes(data)
    read_state_dict(path)


def _model(data: bytes, folder: Path) -> None:
    remove(folder := folder / "model")
    for name, content in unbundled(data).items():
        if not re.fullmatch(r"(\w{1,20}/){0,3}\w{1,20}\.\w{1,20}", name):
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    path = manifests.manifest_path(folder)
    with contextlib.suppress(Exception):  # Where they can be, the checksums are made to fit.
        manifest = json.loads(path.read_bytes())
        manifest["files"] = {name: sha256(folder / name) for name in manifest["files"]}
        path.write_text(json.dumps(manifests.sealed(manifest)))
    model, posts = offenselab_lite.load(folder), ["you utter clown", "", "lovely day " * 70]
    scores = model.predict_proba(posts)
    assert scores.shape == (len(posts), len(model.labels))
    assert ((scores >= 0) & (scores <= 1 + 1e-6)).all()
    scorer = PostScorer(model, explain=True)
    assert model.name and scorer.columns() and scorer.answer(posts[:2])


TARGETS: dict[str, Callable[[bytes, Path], None]] = {
    "csv": _text("posts.csv"),
    "tsv": _text("posts.tsv"),
    "json": _text("posts.json"),
    "lines": _text("posts.txt"),
    "gzip": _gzipped,
    "xlsx": _workbook,
    "parquet": _text("posts.parquet"),
    "corpus": _corpus,
    "paddle": _paddle,
    "torch": _torch,
    "model": _model,
}
