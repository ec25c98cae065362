"""A network whose arithmetic is left to an engine: ONNX Runtime, or one that is plugged in."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import TABLE_FILE, OnnxEngine
from offenselab_lite.predictor import Description
from offenselab_lite.tokenized import score_posts
from offenselab_lite.tokenizers.protocol import Tokenizer
from offenselab_lite.tokenizers.saved import load_tokenizer

GRAPH_FILE = "network.onnx"

Engine = Callable[[list[list[int]]], np.ndarray]  # From sequences of ids to their logits.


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


def load_onnx(folder: Path, saved: Description, labels: LabelScheme) -> ExportedNetwork:
    if not (folder / GRAPH_FILE).is_file():
        raise UserError(
            f"The network in {folder} needs TensorFlow. Open it with offenselab, or export it: "
            "run_classifier --model_dir=RUN --export_dir=OUT --export_format=onnx"
        )
    table = (folder / TABLE_FILE).read_bytes() if (folder / TABLE_FILE).is_file() else b""
    engine = OnnxEngine((folder / GRAPH_FILE).read_bytes(), table)
    return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)
