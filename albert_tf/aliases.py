"""Where the modules that a release had in this package are now."""

from offenselab_common.aliases import keep_importable

keep_importable(
    "albert_tf",
    {
        "tokenizer": "offenselab_lite.tokenizers.sentence_pieces",
    },
)
