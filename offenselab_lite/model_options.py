"""Declares the options with which every command opens a model. It imports no heavy library."""

from dataclasses import dataclass
from pathlib import Path

from offenselab_lite.options import Empty, Option, Options, option

MODEL_HELP = "A run, a model, an export, or the ready model."


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options[Option]):
    rules: Path | None = option(
        None,
        "A TOML file of allowed phrases, denied words, thresholds and a policy.",
        if_empty=Empty.REFUSED,
    )
    early_exit: bool = option(
        True,
        "Plainly harmless posts skip the later layers of a network with exit heads. "
        "--noearly_exit sends them through all, which is slower.",
    )
