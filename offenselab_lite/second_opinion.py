"""Has an English network score the most harmful passage of an English post a second time.

It is better than the multilingual network on real English comments, and far worse on veiled
threats and talk about games. So it can move a score only a little. The numbers here were chosen on
the dev set.
"""

import dataclasses
import functools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab_lite.labels import LabelScheme
from offenselab_lite.networks import score_posts
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.predictor import Description, log_odds, to_probabilities
from offenselab_lite.text.lexicon import may_be_english
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer, read_pieces
from offenselab_lite.windows import Passage

_FOLDER = "english"
ENGLISH_FILE = "english.onnx"  # An export converts each `network.onnx`, but copies this as it is.

_LEAST_ODDS = 1 / 9  # A less harmful passage is not worth the time, since it cannot get a label.
_WEIGHT = 0.4
_MOST_DISAGREEMENT = 2  # At a wider gap in log-odds, the English network is usually wrong.
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]")


@dataclasses.dataclass(frozen=True)
class SecondOpinion:
    labels: LabelScheme  # These are the model's first few labels.
    engine: OnnxEngine
    pieces: tuple[str, ...]
    max_seq_length: int
    # These are taken off its log-odds, so that the model's thresholds still suit the result.
    biases: tuple[float, ...]

    @functools.cached_property
    def _tokenizer(self) -> WordPieceTokenizer:
        """Builds the tokenizer on first use, so that a harmless first post does not wait."""
        return WordPieceTokenizer(self.pieces)

    def revised(self, scored: np.ndarray, posts: Sequence[Sequence[Passage]]) -> np.ndarray:
        """Returns `scored`, which has a row for each passage, moved towards this network's view."""
        rows, gaps = self.disagreements(scored, posts)
        known, revised = slice(len(self.labels.names)), scored.copy()
        shifts = _WEIGHT * np.clip(gaps - self.biases, -_MOST_DISAGREEMENT, _MOST_DISAGREEMENT)
        revised[rows, known] = to_probabilities(log_odds(scored[rows, known]) + shifts, self.labels)
        return revised

    def disagreements(
        self, scored: np.ndarray, posts: Sequence[Sequence[Passage]]
    ) -> tuple[list[int], np.ndarray]:
        """Returns the rows that it reads, and by how much its own log-odds exceed theirs."""
        logits = log_odds(scored[:, : len(self.labels.names)])
        highest, read, start = np.exp(logits.max(axis=1)).tolist(), dict[int, str](), 0
        for post in posts:
            odds = [highest[start + place] / max(each, 1) for place, (_, each) in enumerate(post)]
            worst = odds.index(max(odds))
            if odds[worst] > _LEAST_ODDS and _is_english(post[worst][0]):
                read[start + worst] = post[worst][0]
            start += len(post)
        if not read:
            return [], logits[:0]
        reading = self._tokenizer, self.engine, self.labels, self.max_seq_length, "worst"
        return list(read), log_odds(score_posts(list(read.values()), *reading)) - logits[list(read)]

    def save(self, folder: Path) -> Description:
        (folder / _FOLDER).mkdir()
        (folder / _FOLDER / ENGLISH_FILE).write_bytes(self.engine.graph)
        self._tokenizer.save(folder / _FOLDER)
        return {"max_seq_length": self.max_seq_length, "biases": list(self.biases)}

    @classmethod
    def load(
        cls, folder: Path, labels: LabelScheme, max_seq_length: int, biases: tuple[float, ...]
    ) -> "SecondOpinion":
        known = dataclasses.replace(labels, names=labels.names[: len(biases)])
        engine = OnnxEngine((folder / _FOLDER / ENGLISH_FILE).read_bytes())
        return cls(known, engine, tuple(read_pieces(folder / _FOLDER)), max_seq_length, biases)


def _is_english(passage: str) -> bool:
    """Recognises English nearly as well as `language_of` does, and 25 times as fast."""
    return not _OTHER_LETTER.search(passage) and may_be_english(passage)
