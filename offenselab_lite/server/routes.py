"""The table of routes that take or give JSON, and the OpenAPI document that is made from it."""

import dataclasses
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
    request: type[BaseModel] | None  # None for a GET.
    response: type[BaseModel]

    @property
    def method(self) -> str:
        return "POST" if self.request else "GET"


OPERATIONS = (
    Operation(
        "/v1/classify",
        "The model's own labels, decisions and words, for many posts.",
        classify.classify,
        classify.ClassifyRequest,
        classify.ClassifyResponse,
    ),
    Operation(
        "/v1/model", "What the model answers in.", classify.describe, None, classify.ModelResponse
    ),
    Operation(
        "/v1/moderations",
        "As OpenAI's moderation route.",
        openai.moderate,
        openai.ModerationRequest,
        openai.ModerationResponse,
    ),
    Operation(
        "/v1alpha1/comments:analyze",
        "As Perspective's.",
        analyze,
        messages.AnalyzeCommentRequest,
        messages.AnalyzeCommentResponse,
    ),
    Operation(
        "/v1alpha1/comments:suggestscore",
        "As Perspective's. Nothing is kept without --suggestions_file.",
        suggest,
        messages.SuggestCommentScoreRequest,
        messages.SuggestCommentScoreResponse,
    ),
)


def openapi_document() -> Json:
    shapes: list[Any] = [
        (s, "validation") for o in OPERATIONS for s in (o.request, o.response) if s
    ]
    references, schemas = models_json_schema(shapes, ref_template="#/components/schemas/{model}")

    def content(shape: type[BaseModel]) -> Json:
        return {"content": {"application/json": {"schema": references[shape, "validation"]}}}

    def described(operation: Operation) -> Json:
        body = {"required": True, **content(operation.request)} if operation.request else None
        responses = {
            "200": {"description": "The answer.", **content(operation.response)},
            "default": {"description": "A refusal: an object `error`, with a `message`."},
        }
        fields = {"summary": operation.summary, "requestBody": body, "responses": responses}
        return {operation.method.lower(): {key: value for key, value in fields.items() if value}}

    ways = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "query", "name": "key"},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "offenselab", "version": __version__},
        "paths": {operation.path: described(operation) for operation in OPERATIONS},
        "components": {"schemas": schemas["$defs"], "securitySchemes": ways},
        "security": [{}, *({name: []} for name in ways)],
    }
