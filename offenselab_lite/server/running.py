"""Starts a server, and stops it within a few seconds of a signal."""

import asyncio
import ipaddress
import queue
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

import uvicorn

from offenselab_lite import limits
from offenselab_lite.errors import UserError
from offenselab_lite.languages import language_of
from offenselab_lite.model import Model
from offenselab_lite.server.app import create_app
from offenselab_lite.server.connections import ImpatientProtocol
from offenselab_lite.server.perspective.suggest import require_writable
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import KEYS_VARIABLE, Settings

# Together, these posts reach every table and network that is loaded on first use. Otherwise a real
# request would load it, and hold up all the others for half a second.
FIRST_POSTS = [
    "you are an idiot",
    "#warmingupnow 😀 h3ll0 thеre whatalovelymorning",
    "Das ist kein Englisch",
]
_SECONDS_TO_REFUSE = 2


def serve(load: Callable[[], Model], settings: Settings) -> None:
    """Runs the server. It checks the port and the flags first, since a model is slow to load."""
    with _bound(settings) as listener:
        if settings.suggestions_file:
            require_writable(settings.suggestions_file)
        service = Service(warmed_up(load()), settings)
        config = uvicorn.Config(
            create_app(service),
            loop="auto",  # This picks uvloop, which is installed everywhere but on Windows.
            http=ImpatientProtocol,
            timeout_keep_alive=limits.SECONDS_IDLE,
            ws="none",
            lifespan="off",
            access_log=False,  # A key may be in the address.
            log_level="error",
            proxy_headers=False,
            server_header=False,
        )
        # uvicorn stops on these, and then raises them again for whoever listened before.
        server = _Server(config, service)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, _reloader(service, load))
        listener.listen(config.backlog)
        _announce(service, listener)
        server.run([listener])


def warmed_up(model: Model) -> Model:
    for posts in (FIRST_POSTS, FIRST_POSTS[:1]):
        model.judge(posts)  # Unlike `predict_proba`, this also runs a tuned model's base.
    language_of(FIRST_POSTS[-1])  # This post is German, since English would not load the detector.
    return model


def _reloader(service: Service, load: Callable[[], Model]) -> Callable[..., None]:
    """Returns a signal's handler. It only writes to a queue, since a lock could hang it."""
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()

    def reload_on_each() -> None:
        while signals.get():
            _reload(service, load)

    threading.Thread(target=reload_on_each, daemon=True).start()
    return lambda number, _: signals.put(number)


def _reload(service: Service, load: Callable[[], Model]) -> None:
    """Loads the model again. The old one answers meanwhile, and stays if the new one fails."""
    try:
        service.use(warmed_up(load()))
        result, message = "ok", "Reloaded. Now serving"
    except Exception as error:
        result, message = "failed", f"Not reloaded: {error}\nStill serving"
    service.metrics.reloads.labels(result).inc()
    print(f"{message} {service.model.name}, {service.model.checksum}.", file=sys.stderr, flush=True)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: Any) -> None:
        self._service.is_stopping = True
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Shuts down. It refuses work that takes too long, and then drops slow clients."""
        loop = asyncio.get_running_loop()
        loop.call_later(limits.SECONDS_TO_FINISH, self._service.lanes.close)
        loop.call_later(limits.SECONDS_TO_FINISH + _SECONDS_TO_REFUSE, self._drop_connections)
        await super().shutdown(sockets)

    def _drop_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _bound(settings: Settings) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            settings.host, settings.port, type=socket.SOCK_STREAM
        )[0]
        is_local = ipaddress.ip_address(address[0]).is_loopback
        if not (is_local or settings.keys or settings.allow_no_keys):
            raise UserError(
                f"On --host={settings.host}, other machines could call this server. Set "
                f"{KEYS_VARIABLE}, or pass --api_keys_file or --allow_no_keys."
            )
        listener = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # On Windows, this option would let two servers share the port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "that is no host name"
        raise UserError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Pass another --host or --port."
        ) from error
    return listener


def _announce(service: Service, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    keys = len(service.settings.keys)
    attributes = ", ".join(service.attributes.labels) or "none; --attributes maps your labels"
    lines = [
        f"Serving {service.model.name} on {address}, with {keys or 'no'} API "
        f"key{'s' * (keys != 1)}.",
        f"  Try it       {address}/",
        f"  Perspective  {address}/v1alpha1/comments:analyze",
        f"  OpenAI       {address}/v1/moderations",
        f"  Attributes   {attributes}",
        f"  Checksum     {service.model.checksum}",
    ]
    print(*lines, sep="\n", file=sys.stderr, flush=True)
