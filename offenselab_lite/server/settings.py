"""Defines how a server is set up."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

KEYS_VARIABLE = "OFFENSELAB_API_KEYS"

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field but `keys` holds the value of the flag of the same name."""

    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str | None = None
    keys: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    allow_no_keys: bool = False
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    rate_limit: float | None = None
    max_queue: int = 64
    attributes: Mapping[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)
    neutral_attributes: tuple[str, ...] = ()
    suggestions_file: Path | None = None


def origin_of(url: str) -> str:
    """Spells the URL's scheme, host and port as a browser does in `Origin`.

    Raises:
        ValueError: If it is no http or https address of a single host.
    """
    parts = urlsplit(url)
    host = (parts.hostname or "").encode("idna").decode()
    if parts.scheme not in _DEFAULT_PORTS or not re.fullmatch(r"[\w.:-]+", host):
        raise ValueError(url)
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"
