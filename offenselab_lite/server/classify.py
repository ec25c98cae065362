"""Answers our own routes, which give the model's own labels for many posts at once."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from offenselab_lite.limits import MAX_POST_CHARACTERS, MAX_POSTS, MAX_POSTS_TO_EXPLAIN
from offenselab_lite.server.refusals import Refusal
from offenselab_lite.server.service import Answer, Service

Post = Annotated[str, Field(max_length=MAX_POST_CHARACTERS)]


class ClassifyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    posts: list[Post] = Field(max_length=MAX_POSTS, description="The posts, as they were written.")
    explain: bool = Field(
        False, description=f"Add `words`, for up to {MAX_POSTS_TO_EXPLAIN} posts."
    )
    mask: bool = Field(False, description=f"Add `masked`, for up to {MAX_POSTS_TO_EXPLAIN} posts.")


class Word(BaseModel):
    start: int = Field(description="Where the word starts, in Unicode code points.")
    end: int
    word: str
    weight: float = Field(description="How far the label's log-odds fall without the word.")


class Classified(BaseModel):
    scores: dict[str, float] = Field(description="The probability of each label.")
    labels: list[str] = Field(description="The labels that the model gives the post.")
    flagged: bool | None = Field(
        description="Under a policy, whether the outcome is not keep. Otherwise whether any label "
        "is harm, or null if the model was trained without a --harmless_label."
    )
    flagged_for: list[str] = Field(description="The labels behind `flagged`.")
    decided_by: list[str] = Field(
        description="What decided: `model`, and each rule that took part."
    )
    language: str | None = Field(None, description="The post's language, if it can be told.")
    outcome: str | None = Field(None, description="keep, review or remove, if there is a policy.")
    unsupported_language: str | None = Field(
        None, description="The post's language, if the model lacks it. Such a post is flagged."
    )
    base_scores: dict[str, float] | None = Field(
        None, description="The ready model's scores, if this model was tuned from it."
    )
    base_labels: list[str] | None = Field(
        None, description="The labels that the ready model gives."
    )
    words: list[Word] | None = Field(None, description="The words that drove the decision.")
    masked: str | None = Field(
        None, description="The post, with the words behind its labels starred out."
    )


class ClassifyResponse(BaseModel):
    model: str
    checksum: str = Field(description="The checksum of the model and its rules.")
    results: list[Classified]


class ModelResponse(BaseModel):
    model: str
    checksum: str
    labels: list[str]
    multi_label: bool
    harmless_label: str | None
    language: str | None
    languages: list[str]
    attributes: dict[str, list[str]] = Field(description="The labels behind Perspective's names.")


async def classify(service: Service, request: ClassifyRequest) -> Answer:
    model, posts = service.model, request.posts
    if (request.explain or request.mask) and len(posts) > MAX_POSTS_TO_EXPLAIN:
        message = f"Up to {MAX_POSTS_TO_EXPLAIN} posts can be explained or masked at once."
        raise Refusal(400, "too_many_posts", message, "posts")
    if request.mask and not model.scheme.knows_harm:
        raise Refusal(400, "unsupported_model", "Masking needs a --harmless_label.", "mask")
    results = [
        {name: value for name, value in vars(verdict).items() if value is not None}
        | {"flagged": verdict.flagged}
        for verdict in await service.judge(posts)
    ]
    if request.explain:
        found = await service.lanes.run(model.highlight, posts)
        for result, words in zip(results, found, strict=True):
            result["words"] = [word._asdict() for word in words]
    if request.mask:
        for result, masked in zip(results, await service.lanes.run(model.mask, posts), strict=True):
            result["masked"] = masked
    return Answer({"model": model.name, "checksum": model.checksum, "results": results})


async def describe(service: Service, _: None) -> Answer:
    model = service.model
    facts = {
        name: getattr(model, name)
        for name in ("checksum", "labels", "multi_label", "harmless_label", "language", "languages")
    }
    return Answer({"model": model.name, **facts, "attributes": service.attributes.labels})
