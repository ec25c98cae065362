"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

import contextlib
import logging
from collections.abc import Iterator
from http.client import responses
from pathlib import Path
from typing import Any

import numpy as np

from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UnavailableError, UserError
from offenselab_lite.files import expanded, read_json

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"

_INDEX = ".index.json"  # Such a file lists the shards of the weights.
WEIGHTS_FILES = (
    WEIGHTS_FILE,
    WEIGHTS_FILE + _INDEX,
    "pytorch_model.bin",
    "pytorch_model.bin" + _INDEX,
)
_HUB_LOGGERS = ("huggingface_hub", "httpx", "httpx2")  # Its HTTP client depends on its version.
_CURES = {
    401: "Check the name. A private or gated model needs a valid HF_TOKEN.",
    403: "Check that your HF_TOKEN may read this model, and that no proxy blocks the hub.",
    404: "Check the name and the revision.",
    429: "Wait a few minutes, or set HF_TOKEN for a higher limit.",
}


class MissingFileError(UnavailableError):
    """The folder or the repository has no such file."""


def find_file(source: str | Path, name: str) -> Path:
    """Returns the file `name` of a local folder or of a repository on the Hugging Face hub.

    A file that was downloaded before is used as it is, with no request to the hub, so that a
    resumed run meets the same weights and needs no network. `name@revision` pins a commit or tag.
    """
    folder = expanded(source)
    if folder.is_dir():
        if not (folder / name).is_file():
            raise MissingFileError(f"The folder {folder} has no {name}.")
        return folder / name
    if folder.is_file():
        raise UserError(f"{source} is a file. Pass the folder that holds the model's {name}.")

    import huggingface_hub
    from huggingface_hub import constants, errors

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported it before us.
    repository, _, pinned = str(source).partition("@")
    at: dict[str, Any] = {"revision": pinned} if pinned else {}
    missing = MissingFileError(f"The Hugging Face model {source} has no {name}.")
    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, name, **at)
        if cached is None:
            with _hub_log_silenced():
                return Path(huggingface_hub.hf_hub_download(repository, name, **at))
    except errors.HFValidationError as error:
        raise UserError(f"{source} is neither a folder nor a Hugging Face model id.") from error
    except Exception as error:  # The hub's errors share no base across its HTTP clients.
        # Without the config, it is more likely that the name or the revision is wrong.
        if _status(error) == 404 and name != CONFIG_FILE:
            raise missing from error
        raise UnavailableError(
            f"{source} is not a folder, and its {name} could not be downloaded from the Hugging "
            f"Face hub: {_cause(error)} Or download the model elsewhere, and pass its folder as "
            "--init_checkpoint."
        ) from error
    if not isinstance(cached, str):  # The cache remembers that the hub has no such file.
        raise missing
    return Path(cached)


def find_optional(source: str | Path, name: str) -> Path | None:
    """Works as `find_file` does, but returns None for a file that the model lacks."""
    try:
        return find_file(source, name)
    except MissingFileError:
        return None


def find_weights(source: str | Path) -> Path:
    """Returns the file of a model's weights, or the index of its shards, which lie beside it."""
    downloads = (find_optional(source, name) for name in WEIGHTS_FILES)
    if not (path := weights_at_hand(source) or next(filter(None, downloads), None)):
        raise MissingFileError(
            f"{source} has no {WEIGHTS_FILE} or pytorch_model.bin, whole or in shards. If its "
            "weights are in another format, load them with transformers and call save_pretrained."
        )
    for name in _shards(path):
        find_file(source, name)
    return path


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Reads what `find_weights` found."""
    from core_tf.torch_files import read_state_dict  # Its import also teaches NumPy bfloat16.

    tensors: dict[str, np.ndarray] = {}
    for shard in map(path.with_name, _shards(path)):
        tensors |= read_state_dict(shard) if shard.suffix == ".bin" else read_arrays(shard)
    return tensors


def weights_at_hand(source: str | Path) -> Path | None:
    """Returns the file of weights if it is on disk already, or else None."""
    paths = map(find_file(source, CONFIG_FILE).with_name, WEIGHTS_FILES)
    return next(filter(Path.is_file, paths), None)


def _shards(path: Path) -> list[str]:
    if not path.name.endswith(_INDEX):
        return [path.name]
    shards = read_json(path).get("weight_map")
    if not isinstance(shards, dict):
        raise UserError(f"{path} lists no shards. Copy the model again.")
    return sorted({Path(str(name)).name for name in shards.values()})


def _status(error: BaseException) -> int | None:
    """Returns the HTTP status that the hub answered with, if it answered."""
    answers = (getattr(each, "response", None) for each in (error, error.__cause__))
    return next((each.status_code for each in answers if each is not None), None)


def _cause(error: BaseException) -> str:
    """Words a failure. The hub's client wraps most causes in an error about a file not cached."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    if isinstance(error, errors.HfHubHTTPError) and error.response is not None:
        status = error.response.status_code
        said = f" ({error.server_message.strip()[:200]})" if error.server_message else ""
        cure = _CURES.get(status, "Try again later.")
        return f"it answered {status} {responses.get(status, 'Error')}{said}. {cure}"
    detail = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    is_from_the_client = type(error).__module__.startswith(("httpx", "requests"))
    if is_from_the_client:
        return f"the hub cannot be reached ({detail}). Check the network."
    return f"{detail}."


def revision_of(file: Path) -> str | None:
    """Returns a cached file's commit, which the hub's cache uses as the folder's name."""
    return file.parent.name if file.parent.parent.name == "snapshots" else None


@contextlib.contextmanager
def _hub_log_silenced() -> Iterator[None]:
    """Silences the hub's log of requests, retries and pleas to sign in. Errors are still raised."""
    levels = {logger: logger.level for logger in map(logging.getLogger, _HUB_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
