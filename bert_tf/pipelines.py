"""Builds the `tokenizers` library's pipeline for each kind of vocabulary that an encoder has."""

import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from core_tf import protobuf
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer, SentencePieceTokenizer

Scored = list[tuple[str, float]]

_NEVER = -1000.0  # A piece with this score loses to any other way of spelling it.
_NORMALIZER_FIELD, _RULES_FIELD = 3, 2  # In SentencePiece's protocol buffer.


def word_pieces(pieces: Sequence[str], unknown: str = "[UNK]") -> Tokenizer:
    """Returns BERT's uncased pipeline."""
    ids = {piece: piece_id for piece_id, piece in enumerate(pieces)}
    pipeline = Tokenizer(models.WordPiece(ids, unk_token=unknown))
    pipeline.normalizer = normalizers.BertNormalizer()
    pipeline.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    pipeline.decoder = decoders.WordPiece()
    return pipeline


def byte_pairs(vocabulary: Path, merges: Path) -> Tokenizer:
    """Returns RoBERTa's pipeline."""
    pipeline = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges)))
    pipeline.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    pipeline.decoder = decoders.ByteLevel()
    return pipeline


def unigrams(plain: PlainPieceTokenizer, *first: normalizers.Normalizer) -> Tokenizer:
    """Returns the pipeline of a SentencePiece model. The normalizers `first` precede its own."""
    return _unigrams(plain, _scored_pieces(plain), plain.processor.unk_id(), first)


def xlm_unigrams(plain: PlainPieceTokenizer) -> Tokenizer:
    """XLM-R replaces the model's three control pieces by four of its own, and appends the mask."""
    first = [(piece, _NEVER) for piece in ("<s>", "<pad>", "</s>", "<unk>")]
    return _unigrams(plain, [*first, *_scored_pieces(plain)[3:], ("<mask>", _NEVER)], 3, ())


def albert_unigrams(
    plain: PlainPieceTokenizer, *, lower_case: bool, keep_accents: bool
) -> Tokenizer:
    """Returns the pipeline that `transformers` builds for ALBERT."""
    steps = [] if keep_accents else [normalizers.NFKD(), normalizers.StripAccents()]
    return unigrams(plain, *steps, *[normalizers.Lowercase()] * lower_case)


def googles_unigrams(ours: SentencePieceTokenizer) -> Tokenizer:
    """Unlike `albert_unigrams`, it keeps marks such as an emoji's, and splits "2019," in two."""
    marks = "".join(filter(unicodedata.combining, map(chr, range(sys.maxunicode))))
    without_marks = normalizers.Replace(Regex(f"[{marks}]"), "")
    pieces = [
        (piece, _NEVER if id_ in ours.comma_splits else score)
        for id_, (piece, score) in enumerate(_scored_pieces(ours))
    ]
    steps = [normalizers.NFKD(), without_marks, normalizers.Lowercase()]
    pipeline = _unigrams(ours, pieces, ours.processor.unk_id(), steps)
    # "<" and ">" are unknown to it, so a typed "<pad>" would win even with the lowest score.
    apart = pre_tokenizers.Split(Regex("<(?=pad>|unk>)"), "merged_with_previous")
    pipeline.pre_tokenizer = pre_tokenizers.Sequence([pipeline.pre_tokenizer, apart])
    return pipeline


def framing(pipeline: Tokenizer, cls_id: int, sep_id: int) -> dict[str, Any]:
    """Returns the step of tokenizer.json that puts these two ids around a text."""
    opening, closing = ((pipeline.id_to_token(id_), id_) for id_ in (cls_id, sep_id))
    return {"type": "BertProcessing", "cls": opening, "sep": closing}


def _unigrams(
    plain: PlainPieceTokenizer,
    pieces: Scored,
    unknown_id: int,
    first: Sequence[normalizers.Normalizer],
) -> Tokenizer:
    pipeline = Tokenizer(models.Unigram(pieces, unknown_id))
    normalizer = dict(protobuf.fields(plain.model)).get(_NORMALIZER_FIELD, b"")
    rules = dict(protobuf.fields(normalizer)).get(_RULES_FIELD)
    own = [normalizers.Precompiled(rules)] if rules else []
    pipeline.normalizer = normalizers.Sequence([*first, *own])
    words = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    pipeline.pre_tokenizer = pre_tokenizers.Sequence(words)
    pipeline.decoder = decoders.Metaspace()
    return pipeline


def _scored_pieces(plain: PlainPieceTokenizer) -> Scored:
    """SentencePiece never finds a control piece in a text, but the `tokenizers` library would."""
    model = plain.processor
    return [
        (piece, _NEVER if model.is_control(id_) or model.is_unknown(id_) else model.get_score(id_))
        for id_, piece in enumerate(plain.pieces)
    ]
