"""Decides which web pages may call the server, and by which names it may be called.

Any page that the user visits can send requests to their machine, and can read the answers if it
points its own host name there. API keys stop that. Without keys, the headers are checked.
"""

import ipaddress
import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from offenselab_lite.server.refusals import Refusal, response_to
from offenselab_lite.server.settings import Settings, origin_of

_PORT = re.compile(r":\d*$")


class OriginGuard:
    """Refuses foreign hosts and pages, and adds CORS headers for the allowed origins."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._settings = settings
        self._origins = set(settings.allowed_origins)
        self._hosts = {"localhost", settings.host.lower(), *settings.allowed_hosts}
        if settings.public_url:
            self._origins.add(origin_of(settings.public_url))
            self._hosts.add(urlsplit(origin_of(settings.public_url)).hostname or "")
        self._app = CORSMiddleware(
            app,
            allow_origins=self._origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],  # Clients such as OpenAI's add many of their own.
            allow_private_network=True,
            expose_headers=["Retry-After", "X-Offenselab-Unscored", "X-Offenselab-Checksum"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope))
        await (response_to(refusal, scope["path"]) if refusal else self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Refusal | None:
        has_keys, headers = bool(self._settings.keys), request.headers
        # Browsers always send a Host, but a load balancer's probe may not.
        if not has_keys and not self._is_our_host(headers.get("host", "localhost")):
            message = (
                "Without API keys, this server answers only to its own host names. "
                f"To call it as {headers['host']}, start it with that name in --allowed_hosts."
            )
            return Refusal(403, "foreign_host", message)
        is_allowed = not self._origins.isdisjoint({headers.get("origin"), "*"})
        is_preflight = request.method == "OPTIONS"
        if not is_allowed and (is_preflight or not has_keys) and _is_from_another_page(request):
            message = (
                "A page of another site may call this server only if --allowed_origins names it."
            )
            return Refusal(403, "cross_site", message)
        return None

    def _is_our_host(self, host: str) -> bool:
        name = _PORT.sub("", host.lower()).strip("[]").removesuffix(".")
        if name in self._hosts:
            return True
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        # Unlike a name, an address cannot be pointed at us by another site.
        return address.is_loopback or self._settings.allow_no_keys


def _is_from_another_page(request: Request) -> bool:
    headers = request.headers
    if "origin" in headers and not _is_same_origin(headers):
        return True
    follows_a_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_ours = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return not (is_ours or follows_a_link)


def _is_same_origin(headers: Headers) -> bool:
    """Compares the origin with the host. Either scheme will do, since a proxy may add TLS."""
    host = headers.get("host", "").lower()
    return headers["origin"].lower() in (f"http://{host}", f"https://{host}")
