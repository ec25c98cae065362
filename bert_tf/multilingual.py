"""The multilingual MiniLM: BERT's graph, with XLM-RoBERTa's pieces cut to those of 15 languages."""

import dataclasses
import itertools
import re
from pathlib import Path

from bert_tf.pretrained import import_folder
from bert_tf.tokenizer_files import XLM_PIECES_FILE
from core_tf.hub import find_file
from core_tf.weights import WORD_TABLE, Pretrained
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer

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


def read_pretrained(source: str | Path) -> Pretrained:
    """Reads a hub id or a folder, and keeps the word table's rows for our pieces."""
    tokenizer, rows = _cut_vocabulary(source)
    whole = import_folder(source, tokenizer, ["bert"])
    return dataclasses.replace(
        whole,
        config=dataclasses.replace(whole.config, vocab_size=len(rows), frozen_words=True),
        weights={**whole.weights, WORD_TABLE: whole.weights[WORD_TABLE][rows]},
        word_head={},  # It would predict the pieces that were cut.
    )


def read_tokenizer(source: str | Path) -> PlainPieceTokenizer:
    return _cut_vocabulary(source)[0]


def _cut_vocabulary(source: str | Path) -> tuple[PlainPieceTokenizer, list[int]]:
    """Returns the tokenizer of the kept pieces, and each one's row in the published word table."""
    path = find_file(source, XLM_PIECES_FILE)
    pieces, model = PlainPieceTokenizer.from_file(path).pieces, path.read_bytes()
    is_kept = [bool(_KEPT_PIECE.fullmatch(piece)) for piece in pieces]
    # The file opens with a record for each piece: a tag, one byte of length, and the content.
    # Cutting them out takes half a second less than parsing all 250,000 would.
    kept, start = [], 0
    for keeps in is_kept:
        end = start + 2 + model[start + 1]
        kept.append(model[start:end] if keeps else b"")
        start = end
    rows = [*_ROWS_OF_CONTROL_PIECES, *range(len(_ROWS_OF_CONTROL_PIECES) + 1, len(pieces) + 1)]
    tokenizer = PlainPieceTokenizer(b"".join(kept) + model[start:])
    return tokenizer, list(itertools.compress(rows, is_kept))
