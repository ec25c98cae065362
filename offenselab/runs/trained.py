"""A trained model's folder, and what is known of the model without loading it."""

import dataclasses
from pathlib import Path
from typing import Any

from offenselab.models import loading
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import about_of
from offenselab.runs.record import About
from offenselab_lite import manifests
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Predictor


@dataclasses.dataclass(frozen=True)
class TrainedModel:
    folder: Path
    manifest: dict[str, Any]
    labels: LabelScheme
    languages: tuple[str, ...]

    @classmethod
    def at(cls, path: Path) -> "TrainedModel":
        """Finds and checks the model of a run, an export or a model's own folder."""
        folder = manifests.require_folder(path)
        with manifests.opened(folder) as manifest:
            labels, languages = manifests.labels_of(manifest), manifests.languages_of(manifest)
        return cls(folder, manifest, labels, languages)

    @property
    def about(self) -> About:
        return about_of(self.manifest)

    @property
    def fingerprint(self) -> str:
        return manifests.fingerprint(self.folder)

    @property
    def run(self) -> RunFolder | None:
        """The run that made the model, if the model still lies in its folder."""
        return RunFolder.around(self.folder)

    def load(self) -> Predictor:
        return loading.load(self.folder)[0]
