"""The multilingual MiniLM: BERT's graph, with XLM-RoBERTa's pieces cut to those of 15 languages."""

import dataclasses
import itertools
import re
from pathlib import Path

from core_tf.config import EncoderConfig
from core_tf.hub import find_file, revision_of
from core_tf.hub_names import hub_name
from core_tf.pretrained import Pretrained
from core_tf.weights import WORD_TABLE, import_tensors, layout
from ernie_tf.checkpoint import WEIGHTS_FILE
from ernie_tf.namings import is_spare
from ernie_tf.settings import CONFIG_FILE, read_settings
from offenselab_lite.arrays import read_arrays
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer

PRESETS = {"multilingual_minilm_l12": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}

_PUBLISHED_PIECES = "sentencepiece.bpe.model"
_LETTERS = (
    "a-z"
    "àáâãäæçèéêëìíîïñòóôõöùúûüÿœßªº"  # Western Europe.
    "ąćęłńśźżğıİş"  # Polish and Turkish.
    "а-яё"
    "\u0621-\u064a"  # Arabic, without the letters of Persian and Urdu.
    "\u0900-\u097f"  # Devanagari.
    "\u3400-\u9fff"  # Chinese.
    "\u1100-\u11ff\uac00-\ud7a3"  # Korean.
)
# Every single character stays too, so that any other text is spelt out and not lost.
_KEPT_PIECE = re.compile(rf"[{_LETTERS}\W\d_]+|.|<unk>|</?s>", re.IGNORECASE)
_ROWS_OF_CONTROL_PIECES = (3, 0, 2)  # <unk>, <s> and </s>. Any other piece's row is its id plus 1.


def load_pretrained(source: str | Path) -> Pretrained:
    """Loads a preset, a hub id or a folder, and keeps the word table's rows for our pieces."""
    config_path = _find(source, CONFIG_FILE)
    config = EncoderConfig.from_published(
        read_settings(config_path), config_path, shared_block=False
    )
    path = _find(source, WEIGHTS_FILE)
    stored = read_arrays(path).items()
    tensors = {name.removeprefix("bert."): array for name, array in stored if not is_spare(name)}
    names = {name: hub_name(name) for name in layout(config)}
    weights = import_tensors(config, tensors, names, transposed=True, origin=path)
    tokenizer, rows = _cut_vocabulary(source)
    weights[WORD_TABLE] = weights[WORD_TABLE][rows]
    config = dataclasses.replace(config, vocab_size=len(rows), frozen_words=True)
    return Pretrained(config, tokenizer, weights, revision_of(path))


def load_tokenizer(source: str | Path) -> PlainPieceTokenizer:
    return _cut_vocabulary(source)[0]


def _cut_vocabulary(source: str | Path) -> tuple[PlainPieceTokenizer, list[int]]:
    """Returns the tokenizer of the kept pieces, and each one's row in the published word table."""
    path = _find(source, _PUBLISHED_PIECES)
    pieces, model = PlainPieceTokenizer.from_file(path).pieces, path.read_bytes()
    is_kept = [bool(_KEPT_PIECE.fullmatch(piece)) for piece in pieces]
    # The file opens with a record for each piece: a tag, one byte of length, and the content.
    # SentencePiece's own parser for it needs a newer protobuf than TensorFlow 2.15 allows.
    kept, start = [], 0
    for keeps in is_kept:
        end = start + 2 + model[start + 1]
        kept.append(model[start:end] if keeps else b"")
        start = end
    rows = [*_ROWS_OF_CONTROL_PIECES, *range(len(_ROWS_OF_CONTROL_PIECES) + 1, len(pieces) + 1)]
    tokenizer = PlainPieceTokenizer(b"".join(kept) + model[start:])
    return tokenizer, list(itertools.compress(rows, is_kept))


def _find(source: str | Path, name: str) -> Path:
    return find_file(PRESETS.get(str(source), source), name)
