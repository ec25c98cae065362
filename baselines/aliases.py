"""Where the modules that a release had in this package are now."""

from offenselab_common.aliases import keep_importable

keep_importable(
    "baselines",
    {
        "features": "offenselab_lite.linear.features",
        "linear_model": "offenselab_lite.linear.model",
        "tokenizer": "offenselab_lite.tokenizers.words",
    },
)
