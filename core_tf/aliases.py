"""Where the modules that a release had in this package are now."""

from offenselab_common.aliases import keep_importable

keep_importable(
    "core_tf",
    {
        "download": "offenselab_common.download",
        "errors": "offenselab_lite.errors",
        "files": ("offenselab_lite.files", "offenselab_common.download"),
        "tokenizer": "offenselab_lite.tokenizers.protocol",
    },
)
