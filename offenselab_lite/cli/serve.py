"""Implements `offenselab-lite serve`, which `offenselab serve` runs too."""

import dataclasses
import os
from pathlib import Path

from offenselab_lite.cli.score import Loader
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.model_options import MODEL_HELP, ModelOptions
from offenselab_lite.options import Empty, option
from offenselab_lite.server.settings import KEYS_VARIABLE, Settings


@dataclasses.dataclass(frozen=True, kw_only=True)
class Serve(Settings, ModelOptions):
    model: str = option(
        READY_MODEL,
        f"{MODEL_HELP} SIGHUP loads it and its rules again.",
        positional="MODEL",
        if_empty=Empty.REFUSED,
    )
    api_keys_file: Path | None = option(
        None,
        f"One key a line. ${KEYS_VARIABLE} holds more, between commas.",
        if_empty=Empty.REFUSED,
    )

    def run(self, load: Loader) -> None:
        settings = dataclasses.replace(self, keys=_keys(self.api_keys_file))
        if "*" in settings.allowed_origins and not settings.keys:
            raise UserError(
                "--allowed_origins=* would let every site call this server. Name the sites, or set "
                f"{KEYS_VARIABLE}."
            )

        from offenselab_lite.server.running import serve  # `--help` need not wait for this.

        serve(lambda: load(self.model, self.rules, self.early_exit), settings)


def _keys(file: Path | None) -> tuple[str, ...]:
    keys = tuple(os.environ.get(KEYS_VARIABLE, "").replace(",", " ").split())
    if file:
        try:
            lines = file.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise UserError(
                f"{file} is not UTF-8 text. Save it as that, one key a line."
            ) from error
        if not (listed := [key for key in map(str.strip, lines) if key and key[0] != "#"]):
            raise UserError(f"{file} holds no key. Write one on each line.")
        keys += tuple(listed)
    return keys
