"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

import contextlib
import logging
from collections.abc import Iterator
from http.client import responses
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UnavailableError, UserError

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"

_HUB_LOGGERS = ("huggingface_hub", "httpx", "httpx2")  # Its HTTP client depends on its version.
_CURES = {
    401: "Check the name. A private or gated model needs a valid HF_TOKEN.",
    403: "Check that your HF_TOKEN may read this model, and that no proxy blocks the hub.",
    404: "Check the name and the revision.",
    429: "Wait a few minutes, or set HF_TOKEN for a higher limit.",
}


class NotPublishedError(UnavailableError):
    """The hub answered, and the repository has no such file."""


def find_file(source: str | Path, name: str) -> Path:
    """The file `name` of a local folder or of a repository on the Hugging Face hub.

    A file that was downloaded before is used as it is, with no request to the hub, so that a
    resumed run meets the same weights and needs no network. `name@revision` pins a commit or tag.
    """
    folder = Path(source).expanduser()
    if folder.is_dir():
        if not (folder / name).is_file():
            raise UserError(f"The folder {folder} has no {name}.")
        return folder / name

    import huggingface_hub
    from huggingface_hub import constants, errors

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported it before us.
    repository, _, pinned = str(source).partition("@")
    at: dict[str, Any] = {"revision": pinned} if pinned else {}
    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, name, **at)
        if isinstance(cached, str):
            return Path(cached)
        with _hub_log_silenced():
            return Path(huggingface_hub.hf_hub_download(repository, name, **at))
    except errors.HFValidationError as error:
        raise UserError(f"{source} is neither a folder nor a Hugging Face model id.") from error
    except Exception as error:  # The hub's errors share no base across its HTTP clients.
        offline = isinstance(error, errors.LocalEntryNotFoundError)
        if isinstance(error, errors.EntryNotFoundError) and not offline:
            raise NotPublishedError(f"The Hugging Face model {source} has no {name}.") from error
        raise UnavailableError(
            f"{source} is not a folder, and its {name} could not be downloaded from the Hugging "
            f"Face hub: {_cause(error)} Or download the model elsewhere, and pass its folder as "
            "--init_checkpoint."
        ) from error


def _cause(error: BaseException) -> str:
    """The hub's client reports most failures as a file that is not cached, with the cause below."""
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
    """The hub's cache keeps each commit's files in a folder of its name."""
    return file.parent.name if file.parent.parent.name == "snapshots" else None


@contextlib.contextmanager
def _hub_log_silenced() -> Iterator[None]:
    """The hub logs each request, each retry and a plea to sign in. A failure is still an error."""
    levels = {logger: logger.level for logger in map(logging.getLogger, _HUB_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
