"""Where the modules that a release had in this package are now."""

from offenselab_common.aliases import keep_importable

keep_importable(
    "offenselab",
    {
        "comparison.ensemble": "offenselab.operations.ensemble",
        "comparison.saved": "offenselab.runs.saved",
        "evaluation.published": "offenselab.theses.published",
        "experiment.datasets": (
            "offenselab.experiment.stage_data",
            "offenselab.experiment.test_sets",
        ),
        "experiment.folder": "offenselab.runs.folder",
        "export.served": "offenselab.models.served",
        "models.decisions": "offenselab_lite.decisions",
        "models.explanations": "offenselab_lite.explanations",
        "models.linear": "offenselab_lite.linear.predictor",
        "models.model": ("offenselab.api", "offenselab_lite.model"),
        "models.pairs": "offenselab_lite.pairs",
        "models.predictor": "offenselab_lite.predictor",
        "models.store": (
            "offenselab.models.loading",
            "offenselab_lite.store",
            "offenselab_lite.manifests",
        ),
        "models.tokenized": ("offenselab_lite.tokenized", "offenselab.models.catalog"),
        "models.windows": "offenselab_lite.windows",
        "tabular.lines": ("offenselab.tabular.plain_lines", "offenselab.tabular.json_files"),
        "text": "offenselab_lite.text",
        "training.cookbook": "offenselab.theses.cookbook",
    },
)
