"""Names the columns that scoring adds to a table, and fills their cells."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from offenselab.console import log
from offenselab.data.own.labels import LabelMap
from offenselab.prediction.workspace import Answer
from offenselab.tabular.cells import SpelledFloat
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.model import Model
from offenselab_lite.networks import sharing_passes

UNSCORED = f"unscored: over {MAX_POST_CHARACTERS:,} characters"


class PostScorer:
    def __init__(
        self,
        model: Model,
        *,
        explain: bool,
        mask: bool = False,
        label_map: LabelMap | None = None,
        uses_one_core: bool = False,
    ) -> None:
        """With `label_map`, the model decides among its own labels, and its answer is renamed."""
        self.uses_one_core = uses_one_core  # A linear model does, and a network uses them all.
        self._new_names = {
            label: label_map(label) if label_map else label for label in model.labels
        }
        if label_map and not label_map.within(model.labels):
            log.warning(
                f"--label_map renames none of the model's labels: {', '.join(model.labels)}."
            )
        names = list(dict.fromkeys(self._new_names.values()))
        self._counts_as = np.array(
            [[new == name for name in names] for new in self._new_names.values()]
        )
        self.model = model
        self._kinds: dict[str, type] = {
            "prediction": str,
            **{f"p_{label}": float for label in names},
            **({"outcome": str} if model.policy else {}),
            **({"decided_by": str} if model.rules is not None else {}),
            **({"masked": str} if mask else {}),
            **({"explanation": str} if explain else {}),
            **{f"base_{label}": float for label in model.base_labels},
        }
        self._outcome_column = 1 + len(names)

    @property
    def kinds(self) -> list[type]:
        return list(self._kinds.values())

    def outcome(self, answer: Answer) -> str | None:
        return answer[self._outcome_column] if self.model.policy else None

    def columns(self, taken: Sequence[str] = ()) -> list[str]:
        """Names the added columns. If one name is taken, all get a number, so that they match."""
        used = {name.strip().casefold() for name in taken}
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        choices = ([name + ending for name in self._kinds] for ending in endings)
        return next(names for names in choices if used.isdisjoint(map(str.casefold, names)))

    def answer(self, texts: Sequence[str]) -> list[Answer]:
        scored = iter(self._score([text for text in texts if len(text) <= MAX_POST_CHARACTERS]))
        # A person must judge what the model could not, or padding a post would get it through.
        cells = {"prediction": UNSCORED, "outcome": "review"}
        unscored: Answer = [cells.get(name) for name in self._kinds]
        return [next(scored) if len(text) <= MAX_POST_CHARACTERS else unscored for text in texts]

    def cells(self, answer: Answer) -> list[Any]:
        pairs = zip(answer, self._kinds.values(), strict=True)
        return [SpelledFloat(text) if text and kind is float else text for text, kind in pairs]

    def _renamed(self, labels: Sequence[str]) -> str:
        return ", ".join(dict.fromkeys(self._new_names.get(label, label) for label in labels))

    @sharing_passes()  # Masking and explaining then need not score the posts again.
    def _score(self, texts: list[str]) -> list[Answer]:
        if not texts:
            return []
        verdicts = self.model.judge(texts)
        probabilities = np.array([list(verdict.scores.values()) for verdict in verdicts])
        parts = probabilities[:, :, None] * self._counts_as
        shares = parts.max(axis=1) if self.model.multi_label else parts.sum(axis=1)
        # The columns come in the order of `_kinds`.
        columns: list[Iterable[str | None]] = [[self._renamed(each.labels) for each in verdicts]]
        columns += map(_spelled, shares.T.tolist())
        if "outcome" in self._kinds:
            columns.append(verdict.outcome for verdict in verdicts)
        if "decided_by" in self._kinds:
            columns.append("; ".join(verdict.decided_by) for verdict in verdicts)
        if "masked" in self._kinds:
            columns.append(self.model.mask(texts))
        if "explanation" in self._kinds:
            columns.append(", ".join(dict(words)) for words in self.model.explain(texts))
        base_shares = ((verdict.base_scores or {}).values() for verdict in verdicts)
        columns += map(_spelled, zip(*base_shares, strict=True))
        return list(map(list, zip(*columns, strict=True)))


def _spelled(shares: Iterable[float]) -> list[str]:
    return [f"{share:.6f}" for share in shares]
