"""Describes why a request is refused, in the format that each kind of client expects."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

Json = dict[str, Any]

_GOOGLE_PATHS = ("/v1alpha1", "/batch", "/$discovery")
_GOOGLE_STATUSES = {
    401: "PERMISSION_DENIED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}
_OPENAI_TYPES = {429: "rate_limit_error", 500: "server_error", 503: "server_error"}


@dataclasses.dataclass
class Refusal(Exception):
    status: int
    code: str  # Programs match on the code.
    message: str
    field: str | None = None
    retry_after: int | None = None
    google_detail: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.retry_after)} if self.retry_after else {}


def response_to(refusal: Refusal, path: str) -> JSONResponse:
    """Returns the refusal in the format that the callers of `path` expect."""
    as_theirs = as_openai if path.startswith("/v1/moderations") else as_ours
    status, body = (as_google if path.startswith(_GOOGLE_PATHS) else as_theirs)(refusal)
    closing = {"Connection": "close"} if status == 408 else {}
    return JSONResponse(body, status, refusal.headers | closing)


def as_ours(refusal: Refusal) -> tuple[int, Json]:
    error = {"code": refusal.code, "message": refusal.message, "field": refusal.field}
    return refusal.status, {"error": error}


def as_openai(refusal: Refusal) -> tuple[int, Json]:
    kind = _OPENAI_TYPES.get(refusal.status, "invalid_request_error")
    error = {"message": refusal.message, "type": kind, "param": refusal.field, "code": refusal.code}
    return refusal.status, {"error": error}


def as_google(refusal: Refusal) -> tuple[int, Json]:
    """Formats a refusal as Google does, with 400 for a wrong key and 403 for a missing one."""
    status = {"invalid_api_key": 400, "missing_api_key": 403}.get(refusal.code, refusal.status)
    details = []
    if refusal.status == 400:
        kind = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
        details = [{"@type": kind, "errorType": "INVALID_REQUEST", **refusal.google_detail}]
    elif refusal.status == 429 or refusal.code == "invalid_api_key":
        reason = "RATE_LIMIT_EXCEEDED" if refusal.status == 429 else "API_KEY_INVALID"
        kind = "type.googleapis.com/google.rpc.ErrorInfo"
        details = [{"@type": kind, "reason": reason, "domain": "googleapis.com"}]
    name = _GOOGLE_STATUSES.get(status, "INVALID_ARGUMENT")
    error = {"code": status, "message": refusal.message, "status": name, "details": details}
    return status, {"error": error}
