"""Answers Perspective's `comments:analyze`."""

import itertools
import math
import re

from offenselab_lite.server.attributes import plain_name
from offenselab_lite.server.perspective.messages import (
    AnalyzeCommentRequest,
    checked_text,
    detected_language,
    invalid,
)
from offenselab_lite.server.refusals import Json
from offenselab_lite.server.service import Answer, Service
from offenselab_lite.verdicts import Verdict

_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?…])|(?<=[.!?…][\"')”’]))\s+|(?<=\S)[ \t\r]*\n\s*"
    r"|(?<=[。！？।؟])(?![。！？।؟」”）])\s*"
)
_MOST_SPANS = 200  # Beyond this many, sentences are joined to their neighbours.


async def analyze(service: Service, request: AnalyzeCommentRequest) -> Answer:
    analysis = Analysis(service, request)
    return await analysis.answer(await service.judge(analysis.posts, counted=False))


class Analysis:
    """Checks a request, and answers it once its `posts` have been scored."""

    def __init__(self, service: Service, request: AnalyzeCommentRequest) -> None:
        self._service, self._request = service, request
        text = checked_text(request)
        if not request.requested_attributes:
            raise invalid("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
        self._names = list(filter(self._is_known, request.requested_attributes))
        self._spans = _sentences(text) if request.span_annotations else [text]
        self.posts = [text, *self._spans] if len(self._spans) > 1 else [text]

    async def answer(self, verdicts: list[Verdict]) -> Answer:
        """Builds the answer from the verdict on the comment, and then those on its sentences."""
        detected = await self._language(verdicts[0])
        languages = self._request.languages or [detected]
        if names := self._names_for(languages, detected):
            self._service.metrics.count(verdicts[0])
        scores = {name: self._scores(name, verdicts) for name in names}
        fields = {
            "attributeScores": {name: each for name, each in scores.items() if each},
            "languages": languages,
            "detectedLanguages": [detected],
            "clientToken": self._request.client_token,
        }
        neutral = self._service.attributes.neutral.intersection(map(plain_name, names))
        return Answer({key: value for key, value in fields.items() if value}, sorted(neutral))

    def _is_known(self, name: str) -> bool:
        attributes = self._service.attributes
        is_known = plain_name(name) in {*attributes.labels, *attributes.neutral}
        if not (is_known or self._request.drop_unsupported_attributes):
            raise invalid(f"Unknown requested attribute: {name[:100]}")
        return is_known

    async def _language(self, verdict: Verdict) -> str:
        """Takes the language from the verdict, which ignores allowed phrases on every route."""
        if learnt := self._service.model.languages:
            return verdict.language or learnt[0]
        return await detected_language(self._service, self.posts[0])

    def _names_for(self, languages: list[str], detected: str) -> list[str]:
        """Returns the attributes to score, which is none in a language that the model lacks."""
        learnt = self._service.model.languages
        if not (foreign := [c for c in languages if learnt and _plain_code(c) not in learnt]):
            return self._names
        if self._request.drop_unsupported_attributes:
            return []
        raise invalid(
            f"Attribute {self._names[0]} does not support request languages: {', '.join(foreign)}",
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            languageNotSupportedByAttributeError={
                "detectedLanguages": [detected],
                "attribute": self._names[0],
            },
        )

    def _scores(self, name: str, verdicts: list[Verdict]) -> Json:
        attributes, plain = self._service.attributes, plain_name(name)
        least = self._request.requested_attributes[name].score_threshold
        values = [
            0.0 if plain in attributes.neutral else attributes.score(plain, verdict)
            for verdict in verdicts
        ]
        ends = list(
            itertools.accumulate(len(span.encode("utf-16-le")) // 2 for span in self._spans)
        )
        spans = [
            {"begin": begin, "end": end, "score": _score(value)}
            for begin, end, value in zip([0, *ends], ends, values[1:] or values, strict=False)
            if value >= least
        ]
        summary = {"summaryScore": _score(values[0])} if values[0] >= least else {}
        return ({"spanScores": spans} if spans else {}) | summary


def _plain_code(language: str) -> str:
    return re.split("[-_]", language)[0].lower()


def _score(value: float) -> Json:
    return {"value": value, "type": "PROBABILITY"}


def _sentences(text: str) -> list[str]:
    """Cuts the text into sentences that keep their trailing spaces, so that nothing is lost."""
    starts = [0, *(gap.end() for gap in _SENTENCE_END.finditer(text) if gap.end() < len(text))]
    starts = starts[:: math.ceil(len(starts) / _MOST_SPANS)]
    return [text[start:end] for start, end in itertools.pairwise([*starts, len(text)])]
