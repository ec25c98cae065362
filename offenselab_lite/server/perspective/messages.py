"""Defines Perspective's messages, and the checks of a comment that both its methods make.

As in protobuf, a field has two spellings and may be null.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from offenselab_lite.languages import language_of
from offenselab_lite.limits import MAX_COMMENT_BYTES
from offenselab_lite.server.refusals import Json, Refusal
from offenselab_lite.server.service import Service

Probability = Annotated[float, Field(ge=0, le=1)]
ScoreType = Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"]


class _Message(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True
    )
    takes_bare_keys: ClassVar[bool] = True  # Google's own examples leave the quotes out.

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if given is None or given == []:  # PHP writes an empty object as a list.
            return {}
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )


def _requiring(*fields: str) -> ConfigDict:
    """Shows fields as required. They have defaults, so a missing one gets Perspective's error."""
    return ConfigDict(json_schema_extra={"required": list(fields)})


class TextEntry(_Message):
    model_config = _requiring("text")

    text: str = ""
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] = "PLAIN_TEXT"


class Context(_Message):
    entries: list[Any] = Field(default_factory=list)
    article_and_parent_comment: dict[str, Any] = Field(default_factory=dict)


class AttributeParameters(_Message):
    score_type: ScoreType = "PROBABILITY"
    score_threshold: float = Field(0, allow_inf_nan=False)


class _AboutAComment(_Message):
    comment: TextEntry = Field(default_factory=TextEntry)
    context: Context = Field(default_factory=Context)
    languages: list[Annotated[str, Field(max_length=35)]] = Field(
        default_factory=list, max_length=50
    )
    client_token: str = ""
    session_id: str = ""
    community_id: str = ""


class AnalyzeCommentRequest(_AboutAComment):
    model_config = _requiring("comment", "requestedAttributes")

    requested_attributes: dict[str, AttributeParameters] = Field(
        default_factory=dict, max_length=50
    )
    span_annotations: bool = Field(False, description="Score each sentence too.")
    do_not_store: bool = False
    drop_unsupported_attributes: bool = Field(
        False, description="Leave out attributes that cannot be scored, in place of an error."
    )


class Score(_Message):
    value: Probability = 0  # Protobuf leaves a zero out.
    type: ScoreType = "PROBABILITY"


class SpanScore(_Message):
    begin: int = Field(ge=0, description="Where the span starts, in UTF-16 code units.")
    end: int = Field(ge=0)
    score: Score


class AttributeScores(_Message):
    summary_score: Score | None = None
    span_scores: list[SpanScore] = Field(default_factory=list)


class AnalyzeCommentResponse(_Message):
    attribute_scores: dict[str, AttributeScores] = Field(default_factory=dict)
    languages: list[str]
    detected_languages: list[str]
    client_token: str = ""


class SuggestCommentScoreRequest(_AboutAComment):
    model_config = _requiring("comment", "attributeScores")

    attribute_scores: dict[str, AttributeScores] = Field(default_factory=dict, max_length=50)


class SuggestCommentScoreResponse(_Message):
    detected_languages: list[str]
    requested_languages: list[str]
    client_token: str = ""


def invalid(message: str, error_type: str = "INVALID_REQUEST", **detail: Json) -> Refusal:
    return Refusal(
        400, "invalid_request", message, google_detail={"errorType": error_type, **detail}
    )


def checked_text(request: AnalyzeCommentRequest | SuggestCommentScoreRequest) -> str:
    text = request.comment.text
    if not text:
        raise invalid("Comment must be non-empty.", "COMMENT_EMPTY")
    if (size := len(text.encode())) > MAX_COMMENT_BYTES:
        message = (
            f"Comment text was too many bytes. Value ({size}) exceeded limit ({MAX_COMMENT_BYTES})."
        )
        raise invalid(message, "COMMENT_TOO_LONG")
    if request.context.entries and request.context.article_and_parent_comment:
        raise invalid(
            "Context can have either entries or article_and_parent_comment, but not both."
        )
    return text


async def detected_language(service: Service, text: str) -> str:
    """Returns the comment's language, or the model's first if the comment is too short to tell."""
    supported = service.model.languages
    [found] = await service.lanes.run(lambda _: [language_of(text, supported or ("en",))], [text])
    return found or next(iter(supported), "und")
