"""Downloads files into a cache, whole or not at all."""

import os
import sys
from pathlib import Path

import platformdirs

from offenselab_lite import files
from offenselab_lite.errors import UnavailableError, UserError

_CONNECT_SECONDS = 5  # This is short, so that a machine with no network soon says so.
_READ_SECONDS = 60
_RETRIES, _PAUSE_SECONDS = 3, 0.5


def cache_dir() -> Path:
    """Returns the folder for downloads: `$OFFENSELAB_CACHE_DIR`, or else the user's cache."""
    return Path(os.environ.get("OFFENSELAB_CACHE_DIR") or platformdirs.user_cache_dir("offenselab"))


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """Fetches `url` to `path`, unless the file is there already with the right checksum.

    Processes that want the same file take turns, so it is fetched once.
    """
    import filelock
    import requests

    if _is_present(path, sha256):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            if not _is_present(path, sha256):
                _fetch(url, path, sha256)
    except requests.RequestException as error:
        raise UnavailableError(f"Cannot download {url}: {_diagnosis(error)[0]}.") from error
    except OSError as error:
        raise UserError(f"Cannot save {url} as {path}: {error.strerror or error}.") from error


def _is_present(path: Path, sha256: str | None) -> bool:
    return path.is_file() and (sha256 is None or files.sha256(path) == sha256)


def _fetch(url: str, path: Path, sha256: str | None) -> None:
    import requests
    from urllib3.util import Retry

    # A session would retry only the headers, so `Retry` just counts and times the pauses here.
    retry = Retry(_RETRIES, backoff_factor=_PAUSE_SECONDS)
    with files.staged(path) as scratch:
        while True:
            try:
                _stream(url, scratch, path.name)
                break
            except requests.RequestException as error:
                if not (retry.total and _diagnosis(error)[1]):
                    raise
                retry = retry.increment("GET")
                retry.sleep(getattr(error.response, "raw", None))  # It may say how long to wait.
        if sha256 is not None and (found := files.sha256(scratch)) != sha256:
            raise UserError(
                f"Cannot download {url}: what arrived has SHA-256 {found}, not {sha256}. "
                "The file has changed at that address, or a proxy answered in its place."
            )


def _stream(url: str, path: Path, title: str) -> None:
    """Saves the body. urllib3 2 raises if it is shorter than announced, so no check is needed."""
    import requests
    import tqdm

    with requests.get(url, stream=True, timeout=(_CONNECT_SECONDS, _READ_SECONDS)) as response:
        response.raise_for_status()
        total = int(response.headers.get("Content-Length", 0)) or None
        options = {"desc": title, "leave": False, "disable": not sys.stderr.isatty()}
        with path.open("wb") as file, tqdm.tqdm.wrapattr(file, "write", total, **options) as shown:
            for block in response.iter_content(1 << 16):
                shown.write(block)


def _diagnosis(error: OSError) -> tuple[str, bool]:
    """Returns the cause of a failed request, and whether another try may succeed."""
    from requests import exceptions
    from urllib3.exceptions import ProtocolError, ReadTimeoutError

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status, reason = error.response.status_code, error.response.reason
        return f"the server answered {status} {reason}", status == 429 or status >= 500
    if isinstance(error.__context__, ProtocolError):
        return "the connection broke before the end of the file", True
    if isinstance(error.__context__, ReadTimeoutError):
        return "the server did not answer in time", True
    if isinstance(error, exceptions.SSLError):
        return "the secure connection failed (behind a proxy, set REQUESTS_CA_BUNDLE)", False
    if isinstance(error, exceptions.ConnectionError):  # A machine with no network says so at once.
        return "no connection to the server", False
    return str(error).rstrip("."), False
