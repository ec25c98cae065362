"""Scores clean text with a network, whose arithmetic is left to ONNX Runtime or another engine."""

import collections
import contextlib
import dataclasses
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offenselab_lite import pacing, windows
from offenselab_lite.bases import BASE, IS_BASE, WithBase
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import ALLOWANCE, TABLE_FILE, OnnxEngine
from offenselab_lite.predictor import Averaged, Description, Predictor, Wrapper, to_probabilities
from offenselab_lite.tokenizers import Tokenizer, framed, load_tokenizer

GRAPH_FILE = "network.onnx"

Engine = Callable[[list[list[int]]], np.ndarray]  # It turns sequences of ids into logits.


class _Pass(NamedTuple):
    """Holds a network's output for one post, and the ids that it read."""

    logits: np.ndarray  # It has a row for each window.
    ids: list[int]


_Passes = MutableMapping[str, _Pass]
_SHARED_PASSES: ContextVar[dict[tuple, _Passes] | None] = ContextVar("passes", default=None)


@contextlib.contextmanager
def sharing_passes(*, briefly: bool = False) -> Iterator[None]:
    """Makes a graph read each text only once, even if it holds a tuned network and its base.

    An inner block shares with the outer one. With `briefly`, what it adds is forgotten at its end.
    """
    shared = _SHARED_PASSES.get()
    if shared is None or briefly:
        shared = {key: collections.ChainMap({}, each) for key, each in (shared or {}).items()}
    token = _SHARED_PASSES.set(shared)
    try:
        yield
    finally:
        _SHARED_PASSES.reset(token)


def score_posts(
    texts: Sequence[str],
    tokenizer: Tokenizer,
    engine: Engine,
    labels: LabelScheme,
    max_seq_length: int,
    long_posts: str,
    columns: slice = slice(None),
) -> np.ndarray:
    """Returns probabilities of shape `[texts, labels]`, from these columns of the logits.

    The engine reads only the texts that `sharing_passes` does not hold.
    """
    known: _Passes = {}
    if (shared := _SHARED_PASSES.get()) is not None and isinstance(engine, OnnxEngine):
        key = engine.graph, ALLOWANCE.get(), max_seq_length, long_posts
        known = shared.setdefault(key, known)
    if new := [text for text in texts if text not in known]:
        read = _read_posts(new, tokenizer, engine, max_seq_length, long_posts)
        known.update(zip(new, read, strict=True))
    passes = [known[text] for text in texts]
    logits = np.concatenate([each.logits for each in passes])[:, columns]
    _check(logits, labels)
    by_post = windows.by_post(to_probabilities(logits, labels), (each.logits for each in passes))
    if long_posts != "worst":
        return np.stack([windows.combine(rows, labels) for rows in by_post])
    spans = [windows.spans_in(each.ids, max_seq_length - 2) for each in passes]
    return np.stack([windows.worst(post, labels, spans[at]) for at, post in enumerate(by_post)])


def _read_posts(
    texts: Sequence[str], tokenizer: Tokenizer, engine: Engine, max_seq_length: int, long_posts: str
) -> list[_Pass]:
    encoded, posts, size = [], [], max_seq_length - 2
    for text in pacing.paced(texts):
        encoded += tokenizer.encode([text])
        posts.append(windows.cut(encoded[-1], size, long_posts))
        pacing.expect(sum(map(len, posts[-1])))
    # Each distinct window is read once, since a flood of one phrase repeats a few many times.
    distinct: dict[tuple[int, ...], int] = {}
    rows = [distinct.setdefault(tuple(ids), len(distinct)) for post in posts for ids in post]
    sequences = [framed(ids, tokenizer, max_seq_length) for ids in distinct]
    logits = np.concatenate([engine(part) for part in pacing.slices(sequences)])[rows]
    return list(map(_Pass, windows.by_post(logits, posts), encoded))


def _check(logits: np.ndarray, labels: LabelScheme) -> None:
    if logits.shape[1:] != (len(labels.names),):
        raise UserError("The model is damaged: its outputs do not fit its labels. Copy it again.")
    if not np.isfinite(logits).all():
        raise UserError(
            "The model's outputs are not finite. Train it with a lower --learning_rate."
        )


@dataclasses.dataclass(frozen=True)
class ExportedNetwork:
    labels: LabelScheme
    tokenizer: Tokenizer
    engine: Engine
    saved: Description

    @property
    def family(self) -> str:
        return self.saved["family"]

    @property
    def max_seq_length(self) -> int:
        return self.saved["max_seq_length"]

    @property
    def long_posts(self) -> str:
        return self.saved["long_posts"]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        reading = self.max_seq_length, self.long_posts, self._columns
        return score_posts(texts, self.tokenizer, self.engine, self.labels, *reading)

    @property
    def _columns(self) -> slice:
        """Picks this network's logits. In a shared graph, the tuned ones precede the base's."""
        count = len(self.labels.names)
        if self.saved.get(IS_BASE):
            return slice(-count, None)
        return slice(count if BASE in self.saved else None)

    def save(self, folder: Path) -> Description:
        if not isinstance(self.engine, OnnxEngine):
            raise UserError("A SavedModel export cannot be built on. Pass the run that made it.")
        self.tokenizer.save(folder)
        (folder / GRAPH_FILE).write_bytes(self.engine.graph)
        if self.engine.table:
            (folder / TABLE_FILE).write_bytes(self.engine.table)
        return self.saved


def without_early_exit(predictor: Predictor) -> Predictor:
    """Returns a copy in which every post passes through all layers."""
    match predictor:
        case ExportedNetwork(engine=OnnxEngine(graph=graph, table=table)):
            return dataclasses.replace(
                predictor, engine=OnnxEngine(graph, table, exits_early=False)
            )
        case Averaged():
            return Averaged(tuple(map(without_early_exit, predictor.members)))
        case WithBase(inner=inner, base=base):
            whole = dataclasses.replace(base, predictor=without_early_exit(base.predictor))
            return WithBase(without_early_exit(inner), whole)
        case Wrapper():
            return dataclasses.replace(predictor, inner=without_early_exit(predictor.inner))
    return predictor


def load_onnx(folder: Path, saved: Description, labels: LabelScheme) -> ExportedNetwork:
    if not (folder / GRAPH_FILE).is_file():
        raise UserError(
            f"The network in {folder} needs TensorFlow. Open it with offenselab, or export it: "
            "run_classifier --model_dir=RUN --export_dir=OUT --export_format=onnx"
        )
    table = (folder / TABLE_FILE).read_bytes() if (folder / TABLE_FILE).is_file() else b""
    engine = OnnxEngine((folder / GRAPH_FILE).read_bytes(), table)
    with engine.starting():  # A large vocabulary takes as long to load as the graph does.
        return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)
