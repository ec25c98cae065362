"""Lists the routes that take or give JSON, and makes the OpenAPI document from that list."""

import dataclasses
import json
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from offenselab_lite import __version__
from offenselab_lite.server import classify, openai
from offenselab_lite.server.perspective import messages
from offenselab_lite.server.perspective.analyze import analyze
from offenselab_lite.server.perspective.suggest import suggest
from offenselab_lite.server.refusals import Json
from offenselab_lite.server.service import Answer, Service


@dataclasses.dataclass(frozen=True)
class Operation:
    path: str
    summary: str
    handle: Callable[[Service, Any], Awaitable[Answer]]
    request: type[BaseModel] | None  # A GET has None here.
    response: type[BaseModel]
    example: Json | None = None  # /docs shows this request, so it must work.

    @property
    def method(self) -> str:
        return "POST" if self.request else "GET"


_POST = "you absolute clown"
_ANALYSIS = {"comment": {"text": _POST}, "requestedAttributes": {"TOXICITY": {}}}
_SUGGESTION = {"TOXICITY": {"summaryScore": {"value": 1}}}

OPERATIONS = (
    Operation(
        "/v1/classify",
        "The model's own labels, decisions and words, for many posts.",
        classify.classify,
        classify.ClassifyRequest,
        classify.ClassifyResponse,
        {"posts": [_POST], "explain": True},
    ),
    Operation(
        "/v1/model", "What the model answers in.", classify.describe, None, classify.ModelResponse
    ),
    Operation(
        "/v1/moderations",
        "Flags one post or many in OpenAI's categories, as its moderation route does.",
        openai.moderate,
        openai.ModerationRequest,
        openai.ModerationResponse,
        {"input": _POST},
    ),
    Operation(
        "/v1alpha1/comments:analyze",
        "Scores one comment on the attributes that you name, as Perspective does.",
        analyze,
        messages.AnalyzeCommentRequest,
        messages.AnalyzeCommentResponse,
        _ANALYSIS,
    ),
    Operation(
        "/v1alpha1/comments:suggestscore",
        "Takes your own score for a comment. It is kept only if the server has --suggestions_file.",
        suggest,
        messages.SuggestCommentScoreRequest,
        messages.SuggestCommentScoreResponse,
        {"comment": {"text": _POST}, "attributeScores": _SUGGESTION},
    ),
)

_BATCH = f"""--part
Content-Type: application/http
Content-ID: <1>

POST /v1alpha1/comments:analyze HTTP/1.1

{json.dumps(_ANALYSIS)}
--part--"""
BATCH_ROUTES = {
    "/batch": "Many of Perspective's calls as the parts of one. Each gets a part of the answer.",
    "/batch/commentanalyzer/v1alpha1": "The same as /batch, where some clients look for it.",
}
_KEYLESS_ROUTES = {
    "/$discovery/rest": "The document from which Google's clients learn Perspective's routes.",
    "/healthz": "Answers 200 while the server runs.",
    "/readyz": "Answers 200 while the server takes requests, and 503 once it is stopping.",
    "/metrics": "Counts and times in Prometheus's format.",
    "/openapi.json": "This reference as an OpenAPI document.",
}


def openapi_document() -> Json:
    shapes: list[Any] = [
        (s, "validation") for o in OPERATIONS for s in (o.request, o.response) if s
    ]
    references, schemas = models_json_schema(shapes, ref_template="#/components/schemas/{model}")

    def content(shape: type[BaseModel], **more: Any) -> Json:
        return {"content": {"application/json": {"schema": references[shape, "validation"]} | more}}

    def described(operation: Operation) -> Json:
        shape, example = operation.request, operation.example
        body = {"required": True, **content(shape, example=example)} if shape else None
        responses = {
            "200": {"description": "The answer.", **content(operation.response)},
            "default": {"description": "A refusal: an object `error`, with a `message`."},
        }
        fields = {"summary": operation.summary, "requestBody": body, "responses": responses}
        return {operation.method.lower(): {key: value for key, value in fields.items() if value}}

    paths = {operation.path: described(operation) for operation in OPERATIONS}
    answers = {"responses": {"200": {"description": "The answer."}}}
    parts = {"required": True, "content": {"multipart/mixed; boundary=part": {"example": _BATCH}}}
    for path, summary in BATCH_ROUTES.items():
        paths[path] = {"post": {"summary": summary, "requestBody": parts, **answers}}
    for path, summary in _KEYLESS_ROUTES.items():
        paths[path] = {"get": {"summary": f"{summary} It needs no key.", "security": [], **answers}}
    ways = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "query", "name": "key"},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "offenselab", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": ways},
        "security": [{}, *({name: []} for name in ways)],
    }
