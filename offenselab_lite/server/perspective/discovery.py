"""Makes the document from which Google's clients learn the methods, and where to call them."""

import re
from typing import Any

from pydantic.json_schema import models_json_schema
from starlette.requests import Request

from offenselab_lite.server.perspective import messages
from offenselab_lite.server.refusals import Json

_METHODS = {
    "analyze": (messages.AnalyzeCommentRequest, messages.AnalyzeCommentResponse),
    "suggestscore": (messages.SuggestCommentScoreRequest, messages.SuggestCommentScoreResponse),
}
_PARAMETERS = ("key", "alt", "fields", "prettyPrint", "quotaUser", "$.xgafv")


def discovery_document(root: str) -> Json:
    shapes: list[Any] = [(shape, "validation") for pair in _METHODS.values() for shape in pair]
    schemas = models_json_schema(shapes, ref_template="{model}")[1]["$defs"]
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": f"v1alpha1/comments:{name}",
            "httpMethod": "POST",
            "parameters": {},
            "request": {"$ref": request.__name__},
            "response": {"$ref": response.__name__},
        }
        for name, (request, response) in _METHODS.items()
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: {"type": "string", "location": "query"} for name in _PARAMETERS},
        "schemas": {name: {"id": name, **_plain(schema)} for name, schema in schemas.items()},
        "resources": {"comments": {"methods": methods}},
    }


def public_root(request: Request, configured: str | None) -> str:
    """Returns the address that the caller used. A false header misleads only its sender."""
    if configured:
        return f"{configured.rstrip('/')}/"
    nearest_to_caller = request.headers.get("forwarded", "").partition(",")[0]
    forwarded = {k.lower(): v for k, v in re.findall(r'(\w+)="?([^";\s]+)', nearest_to_caller)}

    def told(name: str, default: str = "") -> str:
        first = request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()
        return forwarded.get(name) or first or default

    scheme, host = told("proto", "http"), told("host", request.headers.get("host", ""))
    if told("port") not in ("", "80", "443") and not re.search(r":\d+$", host):
        host += f":{told('port')}"
    return f"{scheme}://{host}/{told('prefix').strip('/')}".rstrip("/") + "/"


def _plain(schema: Any) -> Any:
    """Rewrites a schema in Discovery's dialect, which has no unions and no `true` schema."""
    if schema is True or schema == {}:
        return {"type": "any"}
    if not isinstance(schema, dict):
        return schema
    if "anyOf" in schema:
        return _plain(schema["anyOf"][0])
    return {key: value if key == "default" else _plain(value) for key, value in schema.items()}
