"""From clean text to a network's probabilities, whatever runs the network. Needs no TensorFlow."""

from collections.abc import Callable, Sequence

import numpy as np

from offenselab_lite import windows
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import to_probabilities
from offenselab_lite.tokenizers.protocol import Tokenizer, framed


def score_posts(
    texts: Sequence[str],
    tokenizer: Tokenizer,
    scorer: Callable[[list[list[int]]], np.ndarray],
    labels: LabelScheme,
    max_seq_length: int,
    long_posts: str,
) -> np.ndarray:
    """`[texts, labels]`, where `scorer` gives the logits of sequences of ids."""
    encoded, size = tokenizer.encode(texts), max_seq_length - 2
    posts = [windows.cut(ids, size, long_posts) for ids in encoded]
    logits = scorer([framed(ids, tokenizer, max_seq_length) for post in posts for ids in post])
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
