"""Scores clean text with a network, whose arithmetic is left to ONNX Runtime or another engine."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import pacing, windows
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import TABLE_FILE, OnnxEngine
from offenselab_lite.predictor import Averaged, Description, Predictor, Wrapper, to_probabilities
from offenselab_lite.tokenizers.protocol import Tokenizer, framed
from offenselab_lite.tokenizers.saved import load_tokenizer

GRAPH_FILE = "network.onnx"

Engine = Callable[[list[list[int]]], np.ndarray]  # From sequences of ids to their logits.


def score_posts(
    texts: Sequence[str],
    tokenizer: Tokenizer,
    scorer: Callable[[list[list[int]]], np.ndarray],
    labels: LabelScheme,
    max_seq_length: int,
    long_posts: str,
) -> np.ndarray:
    """`[texts, labels]`, where `scorer` gives the logits of sequences of ids."""
    encoded, posts, size = [], [], max_seq_length - 2
    for text in pacing.paced(texts):
        encoded += tokenizer.encode([text])
        posts.append(windows.cut(encoded[-1], size, long_posts))
        pacing.expect(sum(map(len, posts[-1])))
    sequences = [framed(ids, tokenizer, max_seq_length) for post in posts for ids in post]
    logits = np.concatenate([scorer(part) for part in pacing.slices(sequences)])
    if logits.shape[1:] != (len(labels.names),):
        raise UserError("The model is damaged: its outputs do not fit its labels. Copy it again.")
    if not np.isfinite(logits).all():
        raise UserError(
            "The model's outputs are not finite. Train it with a lower --learning_rate."
        )
    ends = np.cumsum([len(post) for post in posts])
    by_post = np.split(to_probabilities(logits, labels), ends[:-1])
    if long_posts == "worst":
        pairs = zip(by_post, encoded, strict=True)
        return np.stack(
            [windows.worst(post, labels, windows.spans_in(ids, size)) for post, ids in pairs]
        )
    return np.stack([windows.combine(post, labels) for post in by_post])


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
        return score_posts(
            texts, self.tokenizer, self.engine, self.labels, self.max_seq_length, self.long_posts
        )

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
    return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)
