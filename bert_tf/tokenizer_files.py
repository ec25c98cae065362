"""Reads the tokenizer that was published with an encoder, in any of the forms of `transformers`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import AddedToken

from bert_tf import pipelines
from core_tf.architectures import ARCHITECTURES
from core_tf.hub import find_file, find_optional, weights_at_hand
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers import Tokenizer, hub_pieces, word_pieces
from offenselab_lite.tokenizers.hub_pieces import PIECES_FILE, USUAL_FRAME, HubTokenizer
from offenselab_lite.tokenizers.sentence_pieces import (
    MODEL_FILE,
    PlainPieceTokenizer,
    SentencePieceTokenizer,
)
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE, WordPieceTokenizer

SETTINGS_FILE = "tokenizer_config.json"
XLM_PIECES_FILE = "sentencepiece.bpe.model"
PLAIN_CLASS = "PreTrainedTokenizerFast"  # It follows tokenizer.json, and adds nothing of its own.

_PLAIN_CLASSES = (PLAIN_CLASS, "TokenizersBackend")
_CLASSES = {each.class_name for each in ARCHITECTURES.values() if each.has_usual_tokenizer}
_MERGES_FILE = "merges.txt"
_VOCABULARIES = (PIECES_FILE, VOCABULARY_FILE, _MERGES_FILE, XLM_PIECES_FILE)
_BERTS_FRAME = ("[CLS]", "[SEP]")
_CONTROL = {*USUAL_FRAME, *_BERTS_FRAME, *hub_pieces.PADDING, *hub_pieces.UNKNOWN, *hub_pieces.MASK}
_HOW_TOKENS_MATCH = ("single_word", "lstrip", "rstrip", "normalized")
# As in `transformers`, these settings count for more than a field of a step in tokenizer.json.
_OVERRIDES = {
    "do_lower_case": ("normalizer", "BertNormalizer", "lowercase"),
    "strip_accents": ("normalizer", "BertNormalizer", "strip_accents"),
    "tokenize_chinese_chars": ("normalizer", "BertNormalizer", "handle_chinese_chars"),
    "add_prefix_space": ("pre_tokenizer", "ByteLevel", "add_prefix_space"),
}

Settings = Mapping[str, Any]


def read(source: str | Path, config: Settings) -> Tokenizer:
    """`config` is the encoder's. Uncased BERT and ALBERT get our own, lighter tokenizers."""
    # Once the cache has the weights and a vocabulary, nothing more is asked of the hub.
    vocabularies = (MODEL_FILE,) if config["model_type"] == "albert" else _VOCABULARIES
    weights = weights_at_hand(source)
    if weights and any(weights.with_name(name).is_file() for name in vocabularies):
        source = weights.parent
    path = find_optional(source, SETTINGS_FILE)
    settings = read_json(path) if path else {}
    kind = settings.get("tokenizer_class") or config.get("tokenizer_class")
    if kind and kind not in _PLAIN_CLASSES and str(kind).partition("Tokenizer")[0] not in _CLASSES:
        raise UserError(
            f"{source} needs {kind}, whose code only transformers has. Use a checkpoint with the "
            "tokenizer of ALBERT, BERT, RoBERTa or XLM-R, or with a plain tokenizer.json."
        )
    try:
        return _read(source, config, {} if kind in _PLAIN_CLASSES else settings)
    except UserError:
        raise
    except Exception as error:  # The `tokenizers` library raises nothing narrower.
        raise UserError(f"{source} holds no tokenizer that can be read: {error}.") from error


def _read(source: str | Path, config: Settings, settings: Settings) -> Tokenizer:
    path = find_optional(source, PIECES_FILE)
    described = read_json(path) if path else {}
    added = _added_tokens(source, described, settings)
    has_own_words = any(token.content not in _CONTROL for token in added)
    is_uncased = settings.get("do_lower_case", True) and not settings.get("keep_accents")
    is_plain_albert = config["model_type"] == "albert" and is_uncased and not has_own_words
    if is_plain_albert and (pieces := find_optional(source, MODEL_FILE)):
        return SentencePieceTokenizer.from_file(pieces)

    described = described or json.loads(_from_vocabulary(source, settings).to_str())
    for key, (step, kind, field) in _OVERRIDES.items():
        if key in settings and (described.get(step) or {}).get("type") == kind:
            described[step][field] = settings[key]
    described |= {"truncation": None, "padding": None}  # We cut and pad posts ourselves.
    pipeline = tokenizers.Tokenizer.from_str(json.dumps(described))
    pipeline.add_tokens(added)
    if not has_own_words and (uncased := _as_uncased_bert(pipeline)):
        return uncased
    return HubTokenizer.from_description(described | _control_steps(pipeline, settings), source)


def _added_tokens(source: str | Path, described: Settings, settings: Settings) -> list[AddedToken]:
    """Returns the tokens that are matched before the vocabulary's, in the order of their ids."""
    by_id = {token["id"]: token for token in described.get("added_tokens", [])}
    by_id |= {int(id_): token for id_, token in settings.get("added_tokens_decoder", {}).items()}
    if not (by_id or described) and (path := find_optional(source, "added_tokens.json")):
        by_id = {id_: {"content": content} for content, id_ in read_json(path).items()}
    return [
        AddedToken(token["content"], **{k: token[k] for k in _HOW_TOKENS_MATCH if k in token})
        for _, token in sorted(by_id.items())
    ]


def _from_vocabulary(source: str | Path, settings: Settings) -> tokenizers.Tokenizer:
    """Builds what `transformers` would, for a model that has no tokenizer.json."""
    if path := find_optional(source, VOCABULARY_FILE):
        pieces = word_pieces.read_pieces(path.parent)
        pipeline = pipelines.word_pieces(pieces, _content(settings.get("unk_token", "[UNK]")))
        pipeline.normalizer.lowercase = not word_pieces.is_cased(pieces)
        return pipeline
    if path := find_optional(source, "vocab.json"):
        return pipelines.byte_pairs(path, find_file(source, _MERGES_FILE))
    if path := find_optional(source, XLM_PIECES_FILE):
        return pipelines.xlm_unigrams(PlainPieceTokenizer.from_file(path))
    if path := find_optional(source, MODEL_FILE):
        return pipelines.albert_unigrams(
            PlainPieceTokenizer.from_file(path),
            lower_case=settings.get("do_lower_case", True),
            keep_accents=settings.get("keep_accents", False),
        )
    raise UserError(
        f"{source} has no tokenizer: no {PIECES_FILE}, {VOCABULARY_FILE}, vocab.json, {MODEL_FILE} "
        f"or {XLM_PIECES_FILE}. Save the model's tokenizer there with save_pretrained."
    )


def _as_uncased_bert(pipeline: tokenizers.Tokenizer) -> WordPieceTokenizer | None:
    """Returns our own tokenizer of the same vocabulary, if it gives the same ids."""
    if not isinstance(pipeline.model, tokenizers.models.WordPiece):
        return None
    ids = pipeline.get_vocab()
    pieces = sorted(ids, key=ids.__getitem__)
    own, usual = (json.loads(each.to_str()) for each in (pipeline, pipelines.word_pieces(pieces)))
    is_usual = all(own[step] == usual[step] for step in ("normalizer", "pre_tokenizer", "model"))
    if is_usual and word_pieces.has_berts_controls(pieces) and not word_pieces.is_cased(pieces):
        return WordPieceTokenizer(pieces)
    return None


def _control_steps(pipeline: tokenizers.Tokenizer, settings: Settings) -> dict[str, Any]:
    """Returns the parts of tokenizer.json that frame a post, and that find whole tokens in it."""
    usual = _BERTS_FRAME if pipeline.token_to_id(_BERTS_FRAME[0]) is not None else USUAL_FRAME
    named = map(_content, map(settings.get, ("cls_token", "sep_token"), usual))
    ids = pipeline.encode("").ids or [i for i in map(pipeline.token_to_id, named) if i is not None]
    if len(ids) != 2:
        raise ValueError("it has no pair of tokens to open and close a post")
    frame = tuple(map(pipeline.id_to_token, ids))
    framing = pipelines.framing(pipeline, *ids)
    # A control token is listed only to hold its id, and as a special one it is never matched.
    control = _CONTROL.union(frame)
    added = [
        {"id": id_, "content": token.content, "special": token.content in control}
        | {key: getattr(token, key) for key in _HOW_TOKENS_MATCH}
        for id_, token in sorted(pipeline.get_added_tokens_decoder().items())
        if token.content not in control or pipeline.model.token_to_id(token.content) is None
    ]
    return {"post_processor": None if frame == USUAL_FRAME else framing, "added_tokens": added}


def _content(token: str | Settings) -> str:
    return token if isinstance(token, str) else token["content"]
