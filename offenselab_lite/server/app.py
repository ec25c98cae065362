"""Builds the ASGI application from the routes, and counts, times and guards each call."""

import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import prometheus_client as prometheus
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from offenselab_lite.limits import MAX_OPEN_REQUESTS
from offenselab_lite.server.access import key_in
from offenselab_lite.server.bodies import parse, read_body, unless_abandoned
from offenselab_lite.server.origins import OriginGuard
from offenselab_lite.server.perspective.batch import batch
from offenselab_lite.server.perspective.discovery import discovery_document, public_root
from offenselab_lite.server.refusals import Refusal, response_to
from offenselab_lite.server.routes import BATCH_ROUTES, OPERATIONS, Operation, openapi_document
from offenselab_lite.server.service import Service

Call = Callable[[Service, Request], Awaitable[Response]]

_STATIC = Path(__file__).parent / "static"
_PAGES = {
    "/": ("index.html", "text/html"),
    "/docs": ("docs.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{f"/{script.name}": (script.name, "text/javascript") for script in _STATIC.glob("*.js")},
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(service: Service) -> Starlette:
    async def ready(_: Request) -> Response:
        if service.is_stopping:
            raise Refusal(503, "stopping", "The server is stopping.", retry_after=1)
        return JSONResponse({"status": "ready"})

    async def metrics(_: Request) -> Response:
        text = prometheus.generate_latest(service.metrics.registry)
        return Response(text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    routes = [
        *(_guarded(service, op.path, op.method, partial(_operate, op)) for op in OPERATIONS),
        *(_guarded(service, path, "POST", _batch) for path in BATCH_ROUTES),
        _guarded(service, "/$discovery/rest", "GET", _discovery),
        Route("/readyz", ready),
        Route("/metrics", metrics),
        _constant("/healthz", JSONResponse({"status": "ok"})),
        _constant("/openapi.json", JSONResponse(openapi_document())),
    ]
    for path, (name, kind) in _PAGES.items():
        content = (_STATIC / name).read_bytes()
        routes.append(_constant(path, Response(content, 200, _PAGE_HEADERS, kind)))
    return Starlette(
        routes=routes,
        middleware=[Middleware(OriginGuard, service.settings)],
        exception_handlers={HTTPException: _refused, Refusal: _refused},
    )


async def _operate(operation: Operation, service: Service, request: Request) -> Response:
    service.gate.admit(key_in(request.query_params, request.headers))
    service.lanes.refuse_early(int(request.headers.get("content-length", 0)))
    body = await read_body(request)
    given = operation.request and parse(body, operation.request)
    answer = await unless_abandoned(request, operation.handle(service, given))
    return JSONResponse(answer.body, headers=answer.headers)


async def _batch(service: Service, request: Request) -> Response:
    kind, body = request.headers.get("content-type", ""), await read_body(request)
    key = key_in(request.query_params, request.headers)
    return await unless_abandoned(request, batch(service, kind, body, key))


async def _discovery(service: Service, request: Request) -> Response:
    document = discovery_document(public_root(request, service.settings.public_url))
    return JSONResponse(document, headers={"Cache-Control": "no-store"})


def _constant(path: str, response: Response) -> Route:
    async def endpoint(_: Request) -> Response:
        return response

    return Route(path, endpoint)


def _guarded(service: Service, path: str, method: str, call: Call) -> Route:
    """Makes a route that keeps one model for each request, and turns any error into a refusal."""

    async def endpoint(request: Request) -> Response:
        started, pinned = time.perf_counter(), service.pinned()
        service.open_requests += 1
        try:
            if service.open_requests > MAX_OPEN_REQUESTS:
                raise Refusal(503, "overloaded", "Too many requests are open.", retry_after=1)
            response = await call(pinned, request)
            response.headers["X-Offenselab-Checksum"] = pinned.model.checksum
        except Exception as error:
            response = await _refused(request, error)
        finally:
            service.open_requests -= 1
        service.metrics.requests.labels(path, response.status_code).inc()
        service.metrics.seconds.labels(path).observe(time.perf_counter() - started)
        return response

    return Route(path, endpoint, methods=[method])


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refusal(
            error.status_code, "no_such_route", f"{error.detail}. /docs has the routes."
        )
    elif not isinstance(error, Refusal):
        # The log leaves out the error's message, which may quote a post.
        frames = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("offenselab").error(f"{type(error).__name__} in a request:\n{frames}")
        error = Refusal(500, "internal", "The server failed on this request. Its log says where.")
    return response_to(error, request.scope["path"])
