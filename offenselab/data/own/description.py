"""The user's files, and the options and label map that they are read with."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offenselab.data.own.labelled_file import LabelledFile, read_labelled_file
from offenselab.data.own.labels import LabelMap
from offenselab.settings.files import FileOptions
from offenselab.settings.spec import FILE_FLAGS, Spec
from offenselab.tabular.posts import options_that_fit
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded

CUSTOM = "custom"
_OPTIONS = [field.name for field in dataclasses.fields(FileOptions)]


@dataclasses.dataclass(frozen=True)
class OwnData:
    train_file: str | None = None  # Paths are absolute, so that a run resumes from any folder.
    dev_file: str | None = None
    test_file: str | None = None
    options: FileOptions = dataclasses.field(default_factory=FileOptions)
    label_map: LabelMap = dataclasses.field(default_factory=LabelMap)
    harmless_label: str | None = None  # None guesses it from the names, and "" says there is none.

    def __post_init__(self) -> None:
        if self.dev_file and not self.train_file:
            raise UserError(
                "--dev_file goes with a --train_file. To score a file, pass --test_file."
            )

    @classmethod
    def of(cls, spec: Spec) -> "OwnData":
        return cls.from_settings(spec.to_dict())

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "OwnData":
        """Reads the flags' values, or the settings in run.json, which have the same names."""
        files = {
            flag: str(expanded(path).absolute())
            for flag in FILE_FLAGS
            if (path := settings.get(flag))
        }
        return cls(
            **files,
            options=FileOptions(**{name: settings.get(name) for name in _OPTIONS if files}),
            label_map=LabelMap.parse(settings.get("label_map")),
            harmless_label=settings.get("harmless_label"),
        )

    @property
    def settings(self) -> dict[str, Any]:
        return {
            **{flag: getattr(self, flag) for flag in FILE_FLAGS},
            **self.options.to_dict(),
            **({"keeps_guards": True} if self.options.keeps_guards else {}),
            "label_map": str(self.label_map) or None,
            "harmless_label": self.harmless_label,
        }

    @property
    def files(self) -> dict[str, Path]:
        """Returns the files that were given, by flag."""
        return {flag: Path(path) for flag in FILE_FLAGS if (path := getattr(self, flag))}

    def options_for(self, flag: str) -> FileOptions:
        """Returns the options for one file. The first must fit them all, so that slips show."""
        is_first = flag == next(iter(self.files))
        return (
            self.options
            if is_first
            else options_that_fit(self.options, self.files[flag], labelled=True)
        )

    def read(self) -> dict[str, LabelledFile]:
        """Reads the files, and returns them by the split that each was given for."""
        return {
            flag.removesuffix("_file"): read_labelled_file(path, self.options_for(flag))
            for flag, path in self.files.items()
        }

    def for_test(self) -> "OwnData":
        """Returns a copy without the files that the test set does not depend on."""
        if not self.test_file:
            return dataclasses.replace(self, dev_file=None)
        options = self.options_for("test_file")
        return dataclasses.replace(self, train_file=None, dev_file=None, options=options)


NO_OWN_DATA = OwnData()
