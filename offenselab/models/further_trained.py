"""Saves and opens the encoder that `offenselab pretrain` writes."""

import dataclasses
from pathlib import Path
from typing import Any

import pydantic

from core_tf.config import EncoderConfig
from core_tf.weights import Pretrained, layout
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab_lite import manifests
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, staged, write_json
from offenselab_lite.tokenizers import load_tokenizer

FORMAT_VERSION = 1
ENCODER_FILE = "encoder.json"


class Saved(pydantic.BaseModel, frozen=True):
    model: str
    settings: dict[str, Any]  # All that decided its weights.
    loss_before: float
    loss_after: float
    config: dict[str, Any]
    files: dict[str, str]  # The checksum of each.


def is_at(path: str | Path) -> bool:
    return _description_file(path).is_file()


def save(folder: Path, encoder: Pretrained, **facts: Any) -> None:
    with staged(folder) as scratch:
        scratch.mkdir()
        encoder.tokenizer.save(scratch)
        write_arrays(scratch / WEIGHTS_FILE, {**encoder.weights, **encoder.word_head})
        config, files = dataclasses.asdict(encoder.config), manifests.checksums(scratch)
        saved = Saved(config=config, files=files, **facts).model_dump()
        write_json(scratch / ENCODER_FILE, {"format_version": FORMAT_VERSION, **saved})


def describe(path: str | Path) -> Saved:
    file = _description_file(path)
    stored = read_json(file)
    try:
        if stored.get("format_version") == FORMAT_VERSION:
            return Saved(**stored)
    except pydantic.ValidationError:
        pass
    raise UserError(
        f"{file} is damaged, or a newer offenselab wrote it. Copy it again, or upgrade."
    )


def cleaning_of(path: str | None) -> str | None:
    """Returns the profile that cleaned its posts, or None if `path` is no such encoder."""
    return describe(path).settings.get("preprocessing") if path and is_at(path) else None


def load(path: str | Path, model: str) -> Pretrained:
    folder, saved = _description_file(path).parent, describe(path)
    if saved.model != model:
        raise UserError(f"{path} holds a further trained {saved.model}. Leave out --model={model}.")
    if not saved.files.items() <= manifests.checksums(folder).items():
        raise UserError(f"{folder} is damaged: its files have changed. Copy it again.")
    try:
        config, head = EncoderConfig(**saved.config), read_arrays(folder / WEIGHTS_FILE)
        weights = {name: head.pop(name) for name in layout(config)}
    except (TypeError, KeyError) as error:
        raise UserError(f"{folder} is damaged: its files do not fit. Copy it again.") from error
    return Pretrained(config, load_tokenizer(folder), weights, word_head=head)


def _description_file(path: str | Path) -> Path:
    """Finds encoder.json in the folder of an encoder, or in that of its run."""
    folder = manifests.model_path(path)
    # A pretraining that has no run.json keeps its encoder in the last of these.
    files = [folder / below / ENCODER_FILE for below in ("", "model", "encoder")]
    return next(filter(Path.is_file, files), files[0])
