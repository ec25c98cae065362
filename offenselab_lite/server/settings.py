"""Defines how a server is set up."""

import dataclasses
import re
from pathlib import Path
from urllib.parse import urlsplit

from offenselab_lite.errors import UserError
from offenselab_lite.options import ABOVE_ZERO, Option, Options, Range, option

KEYS_VARIABLE = "OFFENSELAB_API_KEYS"

_DEFAULT_PORTS = {"http": 80, "https": 443}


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


def _host(name: str) -> str:
    """Drops the port of a host, since a container or a proxy may change it."""
    try:
        origin = origin_of(name if "://" in name else f"http://{name}")
    except ValueError:
        raise UserError("Name each of --allowed_hosts in full: moderation,mod.lan.") from None
    return (urlsplit(origin).hostname or "").removesuffix(".")


def _origin(url: str) -> str:
    try:
        return url if url == "*" else origin_of(url)
    except ValueError:
        raise UserError(
            "Write each of --allowed_origins in full, with its scheme: "
            "https://forum.example,http://localhost:3000."
        ) from None


def _public_url(url: str) -> str:
    try:
        origin_of(url)
    except ValueError:
        raise UserError("--public_url must start with http:// or https://, and a host.") from None
    return url


def _attribute(pair: str) -> tuple[str, tuple[str, ...]]:
    name, _, labels = map(str.strip, pair.partition("="))
    if not (name and labels):
        raise UserError("Write --attributes as in TOXICITY=rude+hate,IDENTITY_ATTACK=hate.")
    return name.upper(), tuple(map(str.strip, labels.split("+")))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(Options[Option]):
    host: str = option("127.0.0.1", "The address to listen on.")
    port: int = option(8000, "0 takes a free one.", Range(0, 65535))
    public_url: str | None = option(
        None,
        "The address at which clients reach a proxy in front of this server.",
        parse=_public_url,
    )
    keys: tuple[str, ...] = dataclasses.field(default=(), repr=False)  # A flag would expose them.
    allow_no_keys: bool = option(False, "Serve beyond this machine without keys.")
    allowed_hosts: tuple[str, ...] = option(
        (),
        "More names by which clients may call a server without keys: moderation,mod.lan.",
        splits_at_spaces=True,
        parse=_host,
    )
    allowed_origins: tuple[str, ...] = option(
        (),
        "Sites whose pages may call the server: https://forum.example. With keys, * is any.",
        splits_at_spaces=True,
        parse=_origin,
    )
    rate_limit: float | None = option(
        None, "Requests a second for each key. Default: no limit.", ABOVE_ZERO
    )
    max_queue: int = option(64, "Short requests that may wait.", Range(1))
    attributes: tuple[tuple[str, tuple[str, ...]], ...] = option(
        (), "Your labels as attributes: TOXICITY=rude+hate,IDENTITY_ATTACK=hate.", parse=_attribute
    )
    neutral_attributes: tuple[str, ...] = option(
        (),
        "Answer 0 for these, in place of an error: FLIRTATION.",
        splits_at_spaces=True,
        parse=str.upper,
    )
    suggestions_file: Path | None = option(
        None, "Add suggested scores and their posts to this .jsonl file."
    )
