"""What both of Perspective's methods check of a comment."""

from collections.abc import Sequence

from offenselab_lite.languages import language_of
from offenselab_lite.limits import MAX_COMMENT_BYTES
from offenselab_lite.server.perspective.messages import (
    AnalyzeCommentRequest,
    SuggestCommentScoreRequest,
)
from offenselab_lite.server.refusals import Json, Refusal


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


def detected_language(text: str, supported: Sequence[str]) -> str:
    """A comment that is too short to tell is taken to be in the model's first language."""
    return language_of(text, supported or ("en",)) or next(iter(supported), "und")
