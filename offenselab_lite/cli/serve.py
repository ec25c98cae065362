"""Implements `offenselab-lite serve`, which `offenselab serve` runs too."""

import argparse
import math
import os
from pathlib import Path
from urllib.parse import urlsplit

from offenselab_lite.cli.score import RULES_HELP, Loader, add_exit_argument
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import READY_MODEL
from offenselab_lite.server.settings import KEYS_VARIABLE, Settings, origin_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(**vars(Settings()))  # Each flag takes the default of its field.
    flag = parser.add_argument
    flag(
        "model",
        nargs="?",
        default=READY_MODEL,
        help="A run, a model or an export. Default: the ready model.",
    )
    flag("--rules", help=f"{RULES_HELP} SIGHUP loads it and the model again.")
    add_exit_argument(parser)
    flag("--host", help="The address to listen on. Default: %(default)s.")
    flag("--port", type=int, help="0 takes a free one. Default: %(default)s.")
    flag("--public_url", help="The address at which clients reach a proxy in front of this server.")
    flag(
        "--api_keys_file",
        type=_path,
        help=f"One key a line. ${KEYS_VARIABLE} holds more, between commas.",
    )
    flag("--allow_no_keys", action="store_true", help="Serve beyond this machine without keys.")
    flag(
        "--allowed_hosts",
        type=_hosts,
        help="More names by which clients may call a server without keys: moderation,mod.lan.",
    )
    flag(
        "--allowed_origins",
        type=_origins,
        help="Sites whose pages may call the server: https://forum.example. With keys, * is any.",
    )
    flag(
        "--rate_limit",
        type=float,
        metavar="N",
        help="Requests a second for each key. Default: no limit.",
    )
    flag("--max_queue", type=int, help="Short requests that may wait. Default: %(default)s.")
    flag(
        "--attributes",
        type=_pairs,
        help="Your labels as attributes: TOXICITY=rude+hate,IDENTITY_ATTACK=hate.",
    )
    flag(
        "--neutral_attributes",
        type=lambda value: _listed(value.upper()),
        help="Answer 0 for these, in place of an error: FLIRTATION.",
    )
    flag(
        "--suggestions_file",
        type=_path,
        help="Add suggested scores and their posts to this .jsonl file.",
    )


def run(arguments: argparse.Namespace, load: Loader) -> None:
    if not 0 <= arguments.port <= 65535:
        raise UserError(f"--port is {arguments.port}, and must be from 0 to 65535.")
    for name in ("rate_limit", "max_queue"):
        if (value := getattr(arguments, name)) is not None and not 0 < value < math.inf:
            raise UserError(f"--{name} is {value}, and must be above 0.")
    try:
        if arguments.public_url:
            origin_of(arguments.public_url)
    except ValueError:
        raise UserError("--public_url must start with http:// or https://, and a host.") from None
    arguments.keys = _keys(arguments.api_keys_file)
    settings = Settings(**{name: getattr(arguments, name) for name in Settings.__annotations__})
    if "*" in settings.allowed_origins and not settings.keys:
        raise UserError(
            "--allowed_origins=* would let every site call this server. Name the sites, or set "
            f"{KEYS_VARIABLE}."
        )

    from offenselab_lite.server.running import serve  # `--help` need not wait for this.

    serve(lambda: load(arguments.model, arguments.rules, arguments.early_exit), settings)


def _keys(file: Path | None) -> tuple[str, ...]:
    keys = _listed(os.environ.get(KEYS_VARIABLE, ""))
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


def _path(value: str) -> Path:
    return Path(value).expanduser()


def _listed(value: str) -> tuple[str, ...]:
    return tuple(value.replace(",", " ").split())


def _hosts(value: str) -> tuple[str, ...]:
    """Parses host names. It drops their ports, since a container or a proxy may change them."""
    urls = [name if "://" in name else f"http://{name}" for name in _listed(value)]
    try:
        return tuple((urlsplit(origin_of(url)).hostname or "").removesuffix(".") for url in urls)
    except ValueError:
        raise argparse.ArgumentTypeError("name each host in full: moderation,mod.lan") from None


def _origins(value: str) -> tuple[str, ...]:
    try:
        return tuple(url if url == "*" else origin_of(url) for url in _listed(value))
    except ValueError:
        raise argparse.ArgumentTypeError(
            "write each in full, with its scheme: https://forum.example,http://localhost:3000"
        ) from None


def _pairs(value: str) -> dict[str, tuple[str, ...]]:
    pairs = [pair.partition("=") for pair in value.split(",")]
    if not all(attribute.strip() and labels.strip() for attribute, _, labels in pairs):
        raise argparse.ArgumentTypeError("write them as in TOXICITY=rude+hate,IDENTITY_ATTACK=hate")
    return {
        name.strip().upper(): tuple(map(str.strip, labels.split("+"))) for name, _, labels in pairs
    }
