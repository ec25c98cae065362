"""The posts that a model has learnt, which must not count in its dev and test scores.

A run keeps their hashes beside its model, and not in it, so that no export carries them. A model
that learnt from the ready model's corpora also names those in its manifest.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from offenselab.data.corpus import Corpus
from offenselab.data.examples import Example
from offenselab.data.moderation import learnt_corpora
from offenselab.data.moderation.learnt_corpora import Corpora
from offenselab.data.posts import wording_hashes
from offenselab_lite.errors import UserError
from offenselab_lite.files import staged

_CHANCE_OVERLAP = 0.02  # Unrelated corpora share a few retweets, but nowhere near this.
_ELSEWHERE = "elsewhere"  # The origin of all posts but those of a public task's own split.
_SPARED = "spared"
_NONE = np.zeros(0, np.uint64)


@dataclasses.dataclass(frozen=True)
class Learnt:
    # Each key is an origin: the public tasks of a stage with "+" between them, or `_ELSEWHERE`.
    hashes: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    corpora: Corpora = dataclasses.field(default_factory=dict)
    # The posts of those corpora that were kept out of training, for another task's sake.
    spared: np.ndarray = dataclasses.field(default_factory=_NONE.copy)

    def __or__(self, other: "Learnt") -> "Learnt":
        hashes = {
            origin: np.union1d(self.hashes.get(origin, _NONE), other.hashes.get(origin, _NONE))
            for origin in {*self.hashes, *other.hashes}
        }
        corpora = {
            name: sorted({*self.corpora.get(name, ()), *other.corpora.get(name, ())})
            for name in (*self.corpora, *other.corpora)
        }
        spared = [each.spared for each in (self, other) if each.corpora] or [_NONE]
        return Learnt(hashes, corpora, np.intersect1d(spared[0], spared[-1]))

    def inherited(self) -> "Learnt":
        """Forgets the origins, since a run's splits need not be those of its starting model."""
        together = np.concatenate([_NONE, *self.hashes.values()])
        return dataclasses.replace(self, hashes={_ELSEWHERE: together})

    def after(
        self,
        task: Corpus,
        splits: Sequence[str],
        posts: Iterable[Example],
        spared: Iterable[Example] = (),
    ) -> "Learnt":
        """Adds a stage that trains on `posts`, which are from these `splits` of `task`."""
        origin = "+".join(task.parts)
        if task.own.files or task.is_mixture:
            origin = _ELSEWHERE
        elif "test" in splits:
            origin = f"all of {task.name}"
        is_repeated = any(_is_of(earlier, task) for earlier in self.hashes)
        stage = Learnt(
            {origin: wording_hashes(post.text for post in posts)},
            {name: list(splits) for name in task.scored_on},
            wording_hashes(post.text for post in spared),
        )
        return (self.inherited() if is_repeated else self) | stage

    def among(
        self, posts: Sequence[Example], task: Corpus | None, data_dir: Path | None
    ) -> np.ndarray:
        """Returns for each of these dev or test posts of `task` whether it was learnt.

        A public task keeps the repeats that its published split has, and the few that it shares
        with another public task by chance, since the published figures were measured with them.
        """
        wordings = wording_hashes(post.text for post in posts)
        is_learnt = np.isin(wordings, learnt_corpora.hashes(self.corpora, data_dir))
        is_learnt &= ~np.isin(wordings, self.spared)
        public = task if task and not task.own.files else None
        for origin, hashes in self.hashes.items():
            shared = np.isin(wordings, hashes)
            is_chance = shared.sum() <= max(2, _CHANCE_OVERLAP * len(posts))
            if not (public and origin != _ELSEWHERE and (is_chance or _is_of(origin, public))):
                is_learnt |= shared
        return is_learnt

    def left_out_of(
        self, posts: Sequence[Example], task: Corpus | None, split: str, data_dir: Path | None
    ) -> tuple[list[Example], list[str]]:
        """Returns the posts that can judge the model, and a note that counts any others."""
        is_learnt = self.among(posts, task, data_dir)
        if not is_learnt.any():
            return list(posts), []
        whose = f" of {task.name}" if task else ""
        if is_learnt.all():
            cure = f"Pass a --{split}_file of posts that it has not learnt."
            if task and not task.own.files:
                cure = "Start from another model or --source_task, or score another task."
                cure += " A source leaves dev alone with --notrain_on_dev." * (split == "dev")
            raise UserError(
                f"All {len(posts):,} {split} posts{whose} are among those that the model learns "
                f"from, in this run or an earlier one, so none is left to judge it. {cure}"
            )
        note = (
            f"Left out of the {split} set{whose}: {is_learnt.sum():,} of {len(posts):,} posts, "
            "which were learnt in training."
        )
        return list(compress(posts, ~is_learnt)), [note]

    def save(self, path: Path) -> None:
        arrays = {**self.hashes, _SPARED: self.spared}
        with staged(path, overwrite=True) as scratch:
            scratch.write_bytes(save(arrays, {"corpora": json.dumps(self.corpora)}))

    @classmethod
    def load(cls, path: Path) -> "Learnt":
        try:
            with safe_open(path, "numpy") as file:
                hashes = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                corpora = json.loads(file.metadata()["corpora"])
        except SafetensorError as error:
            raise UserError(f"{path} is damaged. Copy the run again.") from error
        spared = hashes.pop(_SPARED)
        return cls(hashes, corpora, spared)


def _is_of(origin: str, task: Corpus) -> bool:
    return not task.parts.keys().isdisjoint(origin.split("+"))
