"""Answers OpenAI's moderation route."""

import uuid
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, Field, Tag

from offenselab_lite.limits import MAX_POST_CHARACTERS, MAX_POSTS
from offenselab_lite.server.classify import Post
from offenselab_lite.server.refusals import Json, Refusal
from offenselab_lite.server.service import Answer, Service
from offenselab_lite.verdicts import Verdict

# These attributes stand for each category, and the highest score among them counts.
_CATEGORIES = {
    "harassment": ("TOXICITY", "INSULT"),
    "harassment/threatening": ("THREAT",),
    "hate": ("IDENTITY_ATTACK",),
    "hate/threatening": (),
    "illicit": (),
    "illicit/violent": (),
    "self-harm": ("SELF_HARM",),
    "self-harm/instructions": (),
    "self-harm/intent": ("SELF_HARM",),
    "sexual": ("SEXUALLY_EXPLICIT",),
    "sexual/minors": (),
    "violence": ("THREAT",),
    "violence/graphic": (),
}


class Part(BaseModel):
    type: Literal["text", "image_url"]
    text: Post | None = None
    image_url: Any = None


def _form(given: Any) -> str:
    """Returns the form that the input has, so that a validation error is about that form."""
    if not isinstance(given, list):
        return "string"
    return "parts" if given and isinstance(given[0], dict) else "strings"


_Size = Field(min_length=1, max_length=MAX_POSTS)


class ModerationRequest(BaseModel):
    input: Annotated[
        Annotated[Post, Tag("string")]
        | Annotated[list[Post], _Size, Tag("strings")]
        | Annotated[list[Part], _Size, Tag("parts")],
        Discriminator(_form),
    ]
    model: str | None = Field(None, description="Any name is accepted.")


class Moderation(BaseModel):
    flagged: bool
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[str]] = Field(
        description="A category that is not scored has an empty list."
    )
    unsupported_language: str | None = Field(
        None, description="The post's language, if the model lacks it. Such a post is flagged."
    )


class ModerationResponse(BaseModel):
    id: str
    model: str
    results: list[Moderation]


async def moderate(service: Service, request: ModerationRequest) -> Answer:
    known = service.attributes.labels
    behind = {category: [a for a in names if a in known] for category, names in _CATEGORIES.items()}
    if not any(behind.values()):
        message = (
            "No label of this model stands for a category. Start the server with --attributes."
        )
        raise Refusal(400, "unsupported_model", message, "model")

    def result(verdict: Verdict) -> Json:
        language, given = verdict.unsupported_language, _labels_behind(verdict)
        categories = {
            category: any(label in given for name in names for label in known[name])
            for category, names in behind.items()
        }
        # What a site taught its model to remove must be flagged, even if it fits no category.
        if verdict.base_scores and set(verdict.flagged_for) & set(verdict.scores):
            categories["harassment"] |= not any(categories.values())
        return {
            "flagged": any(categories.values()) or bool(language),
            "categories": categories,
            "category_scores": {
                category: max(
                    (service.attributes.score(name, verdict) for name in names), default=0.0
                )
                for category, names in behind.items()
            },
            "category_applied_input_types": {c: ["text"] * bool(n) for c, n in behind.items()},
            **({"unsupported_language": language} if language else {}),
        }

    results = list(map(result, await service.judge(_posts(request))))
    body = {"id": f"modr-{uuid.uuid4().hex}", "model": service.model.name, "results": results}
    return Answer(body, [category for category, names in behind.items() if not names])


def _labels_behind(verdict: Verdict) -> set[str]:
    """Returns the labels that set a post's categories. Base labels count only if it is flagged."""
    of_base = set(verdict.base_labels or ()) - set(verdict.scores)
    return {*verdict.flagged_for, *(() if verdict.flagged is False else of_base)}


def _posts(request: ModerationRequest) -> list[str]:
    """Returns the posts to score. Each string is a post, and all parts together make one."""
    given = [request.input] if isinstance(request.input, str) else request.input
    if not (parts := [part for part in given if isinstance(part, Part)]):
        return list(map(str, given))
    if any(part.type != "text" for part in parts):
        raise Refusal(400, "unsupported_input", "This model reads text, and no images.", "input")
    if any(part.text is None for part in parts):
        raise Refusal(400, "invalid_request", "A part of the type text needs a text.", "input")
    post = "\n".join(part.text or "" for part in parts)
    if len(post) > MAX_POST_CHARACTERS:
        message = f"The parts hold over {MAX_POST_CHARACTERS:,} characters."
        raise Refusal(400, "invalid_request", message, "input")
    return [post]
