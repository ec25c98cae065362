"""Where the modules that a release had in this package are now."""

from offenselab_common.aliases import keep_importable

keep_importable(
    "ernie_tf",
    {
        "tokenizer": "offenselab_lite.tokenizers.word_pieces",
    },
)
