"""Answers `comments:suggestscore`. Its posts are kept only with --suggestions_file."""

import json
from pathlib import Path

from offenselab_lite.errors import UserError
from offenselab_lite.files import append_line
from offenselab_lite.server.attributes import plain_name
from offenselab_lite.server.perspective.messages import (
    SuggestCommentScoreRequest,
    checked_text,
    detected_language,
    invalid,
)
from offenselab_lite.server.refusals import Json, Refusal
from offenselab_lite.server.service import Answer, Service


async def suggest(service: Service, request: SuggestCommentScoreRequest) -> Answer:
    text, values = checked_text(request), _suggested(service, request)
    detected = await detected_language(service, text)
    if path := service.settings.suggestions_file:
        try:
            append_line(path, json.dumps(_row(service, text, values), ensure_ascii=False))
        except OSError as error:
            message = f"The suggestion could not be stored: {error.strerror}."
            raise Refusal(503, "not_stored", message, retry_after=60) from None
    body = {"detectedLanguages": [detected], "requestedLanguages": request.languages}
    return Answer(body | ({"clientToken": request.client_token} if request.client_token else {}))


def require_writable(path: Path) -> None:
    if path.suffix != ".jsonl":
        raise UserError(f"Suggestions are lines of JSON. Name the file {path.stem}.jsonl.")
    path.touch(0o600)
    path.open("a+b").close()


def _suggested(service: Service, request: SuggestCommentScoreRequest) -> dict[str, float]:
    """Returns the suggested score of each attribute: its summary, or else its worst span."""
    if not request.attribute_scores:
        raise invalid("Missing attribute_scores")
    values = {}
    for name, scores in request.attribute_scores.items():
        summary = scores.summary_score
        given = [summary] if summary else [span.score for span in scores.span_scores]
        if not given:
            raise invalid(f"Attribute {name[:100]} needs a summary_score or span_scores.")
        if plain_name(name) in service.attributes.labels:
            values[plain_name(name)] = max(score.value for score in given)
        elif plain_name(name) not in service.attributes.neutral:
            raise invalid(f"Unknown requested attribute: {name[:100]}")
    return values


def _row(service: Service, text: str, values: dict[str, float]) -> Json:
    """Builds a line to store. --train_file reads its `label`, and --label_columns its scores."""
    shares: Json = {}
    for name, value in values.items():
        labels = service.attributes.labels[name]
        shares[labels[0] if len(labels) == 1 else name] = value
    label = None  # A low score for THREAT, say, does not show that a post is harmless.
    if max(values.values(), default=0) >= 0.5:
        label = "flagged"
    elif "TOXICITY" in values:
        label = "harmless"
    return shares | {"text": text, "label": label}
