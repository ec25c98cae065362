"""A few texts, answered as a small table."""

from collections.abc import Sequence
from pathlib import Path

from offenselab.data.own.labels import LabelMap
from offenselab.models import loading
from offenselab.plain_tables import table
from offenselab.prediction.answers import PostScorer
from offenselab.tabular import cell_text
from offenselab_lite.model import Model

_CHARACTERS_SHOWN = 50


def predict_texts(
    model_dir: Path,
    texts: Sequence[str],
    *,
    explain: bool = False,
    label_map: LabelMap | None = None,
    rules: Path | None = None,
    mask: bool = False,
) -> str:
    model = Model(*loading.load(model_dir), rules)
    scorer = PostScorer(model, explain=explain, label_map=label_map)
    rows: list[list[object]] = [["text", *scorer.columns()]]
    posts = [cell_text(text) for text in texts]
    for text, answer in zip(
        model.mask(posts) if mask else texts, scorer.answer(posts), strict=True
    ):
        rows.append([_shortened(text), *scorer.cells(answer)])
    if explain:  # Words to the left, and figures to the right.
        rows = [[text, label, words, *figures] for text, label, *figures, words in rows]
    return table(rows, indent="", left=3 if explain else 2)


def _shortened(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= _CHARACTERS_SHOWN else f"{line[: _CHARACTERS_SHOWN - 1]}…"
