"""Matching Perspective's toxicity on a sample of RealToxicityPrompts' prompts."""

from pathlib import Path

import numpy as np
import pandas as pd

import offenselab
from offenselab.data.sources import data_root
from offenselab.evaluation.old_scale import agreements
from offenselab.plain_tables import table
from offenselab_lite.errors import UserError

_HEADINGS = ["", "level", "agreement", "95% interval", "flagged by Perspective", "by the model"]


def perspective(_: str, scratch: Path) -> str:
    """Fits on a random half. The method was chosen within that half, and never saw the other."""
    folder = data_root(None) / "rtp_sample"
    if not (files := sorted(folder.glob("*.jsonl"))):
        raise UserError(f"Put rows of RealToxicityPrompts into {folder}, as .jsonl files.")
    prompts = pd.DataFrame([row for file in files for row in pd.read_json(file, lines=True).prompt])
    order = np.random.default_rng(0).permutation(len(prompts))
    fitting, other = (prompts.iloc[half] for half in np.array_split(order, 2))
    models = {
        "the ready model": offenselab.load("moderation"),
        "matched": offenselab.match(fitting, "toxicity", output_dir=scratch).model,
    }
    rows = []
    for name, model in models.items():
        ours = model.predict_proba(other.text)[:, [model.labels.index("toxic")]]
        for each in agreements(ours, other[["toxicity"]].to_numpy(), ("toxic",)):
            interval = "{:.3f} to {:.3f}".format(*each["interval"])
            shares = each["old_share"], each["new_share"]
            rows.append([name, f"{each['level']:g}", each["agreement"], interval, *shares])
    return f"{table([_HEADINGS, *rows])}\n  On {len(other):,} prompts."
