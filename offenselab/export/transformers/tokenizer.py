"""Any of our encoders' tokenizers as the two files that `AutoTokenizer` loads."""

import json
from pathlib import Path
from typing import cast

import tokenizers
from tokenizers import normalizers

from bert_tf import pipelines
from bert_tf.tokenizer_files import PLAIN_CLASS, SETTINGS_FILE
from offenselab_lite.files import write_json
from offenselab_lite.tokenizers import Tokenizer
from offenselab_lite.tokenizers.hub_pieces import MASK, UNKNOWN, HubTokenizer
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer, SentencePieceTokenizer
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer


def write_tokenizer(
    folder: Path, ours: Tokenizer, max_seq_length: int, *, lower_case: bool
) -> HubTokenizer:
    """Returns the tokenizer that it wrote. `lower_case` takes over that step of the cleaning."""
    pipeline = _pipeline(ours)
    if lower_case:
        steps = filter(None, [normalizers.Lowercase(), pipeline.normalizer])
        pipeline.normalizer = normalizers.Sequence(list(steps))
    framing = {"post_processor": pipelines.framing(pipeline, ours.cls_id, ours.sep_id)}
    written = HubTokenizer.from_description(json.loads(pipeline.to_str()) | framing, folder)
    written.save(folder)

    roles = {"unk_token": UNKNOWN, "mask_token": MASK}
    found = {
        role: name
        for role, names in roles.items()
        for name in names
        if pipeline.token_to_id(name) is not None
    }
    settings = {
        "tokenizer_class": PLAIN_CLASS,
        "model_max_length": max_seq_length,
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,  # A control token that is typed in a post is text.
        **found,
        "cls_token": pipeline.id_to_token(ours.cls_id),
        "sep_token": pipeline.id_to_token(ours.sep_id),
        "pad_token": pipeline.id_to_token(written.pad_id),  # Any will do, since it is masked.
    }
    write_json(folder / SETTINGS_FILE, settings)
    return written


def _pipeline(ours: Tokenizer) -> tokenizers.Tokenizer:
    match ours:
        case WordPieceTokenizer():
            return pipelines.word_pieces(ours.pieces)
        case SentencePieceTokenizer():
            return pipelines.googles_unigrams(ours)
        case PlainPieceTokenizer():
            return pipelines.unigrams(ours)
    return tokenizers.Tokenizer.from_str(cast(HubTokenizer, ours).description)
