"""Answers Google's `/batch`, whose parts are whole requests that each succeed or fail alone."""

import asyncio
import email.parser
import json
import re
import uuid
from http import HTTPStatus
from urllib.parse import parse_qsl

from starlette.responses import Response

from offenselab_lite.limits import MAX_POSTS
from offenselab_lite.server.access import key_in
from offenselab_lite.server.bodies import parse
from offenselab_lite.server.perspective.analyze import Analysis
from offenselab_lite.server.perspective.messages import (
    AnalyzeCommentRequest,
    SuggestCommentScoreRequest,
    invalid,
)
from offenselab_lite.server.perspective.suggest import suggest
from offenselab_lite.server.refusals import Refusal, as_google
from offenselab_lite.server.service import Answer, Service

_Begun = Analysis | SuggestCommentScoreRequest

_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_REQUEST_LINE = re.compile(
    r"POST \S*/v1alpha1/comments(?::|%3[Aa])(analyze|suggestscore)(?:\?(\S*))?(?: |$)"
)
_BOUNDARY = re.compile(r'multipart/mixed\b.*?;\s*boundary=(?:"([^"]+)"|([^\s;"]+))', re.IGNORECASE)
_SECONDS_OF_PAUSE_A_BYTE = 2.5e-7
_MOST_HEADER_BYTES = 1 << 17  # HELM sends the whole comment as a part's id.


async def batch(
    service: Service, content_type: str, body: bytes, outer_key: str | None
) -> Response:
    ids: list[str | None] = []
    outcomes: list[_Begun | Answer | Refusal] = []
    for part in _parts(content_type, body):
        # Parsing a long part blocks the event loop, so other requests get a pause to match.
        await asyncio.sleep(len(part) * _SECONDS_OF_PAUSE_A_BYTE)
        head, inner = _split(part)
        ids.append(_headers(head).get("content-id"))
        try:
            outcomes.append(_begin(service, inner, outer_key))
        except Refusal as refusal:
            outcomes.append(refusal)

    posts = [post for each in outcomes if isinstance(each, Analysis) for post in each.posts]
    verdicts = await service.judge(posts, counted=False)
    boundary, replies, unscored = f"batch_{uuid.uuid4().hex}", [], set[str]()
    for content_id, outcome in zip(ids, outcomes, strict=True):
        await asyncio.sleep(0)
        try:
            if isinstance(outcome, Analysis):
                count = len(outcome.posts)
                own, verdicts = verdicts[:count], verdicts[count:]
                outcome = await outcome.answer(own)
                unscored.update(outcome.unscored)
            elif isinstance(outcome, SuggestCommentScoreRequest):
                # Storing waits until now, or a refused batch that is resent would be stored twice.
                outcome = await suggest(service, outcome)
        except Refusal as refusal:
            outcome = refusal
        replies.append(f"--{boundary}\r\n{_reply(content_id, outcome)}\r\n")
    return Response(
        "".join([*replies, f"--{boundary}--\r\n"]),
        headers=Answer({}, sorted(unscored)).headers,
        media_type=f"multipart/mixed; boundary={boundary}",
    )


def _parts(content_type: str, body: bytes) -> list[bytes]:
    """Splits a batch by hand, since a mail parser would follow nested parts to any depth."""
    if not (found := _BOUNDARY.match(content_type)):
        raise invalid("A batch is multipart/mixed, with a boundary.")
    boundary = found[1] or found[2]
    delimiter = (
        rb"(?:^|\r?\n)--"
        + re.escape(boundary.encode(errors="replace"))
        + rb"(?:--)?[ \t]*(?:\r?\n|$)"
    )
    parts = re.split(delimiter, body, maxsplit=MAX_POSTS + 2)[1:-1]
    if not 0 < len(parts) <= MAX_POSTS:
        raise invalid(f"A batch has from 1 to {MAX_POSTS:,} parts, and ends with its boundary.")
    return parts


def _split(message: bytes) -> tuple[str, bytes]:
    head, body = [*_BLANK_LINE.split(message, maxsplit=1), b""][:2]
    if len(head) > _MOST_HEADER_BYTES:
        raise invalid(f"The headers of a part are over {_MOST_HEADER_BYTES:,} bytes.")
    return head.decode(errors="replace"), body


def _headers(head: str) -> dict[str, str]:
    """Parses a part's headers and unfolds them, since Google's client cannot read a folded id."""
    found = email.parser.HeaderParser().parsestr(head).items()
    return {name.lower(): " ".join(str(value).split()) for name, value in found}


def _begin(service: Service, inner: bytes, outer_key: str | None) -> _Begun:
    head, body = _split(inner)
    first_line, _, rest = head.partition("\n")
    if not (request := _REQUEST_LINE.match(first_line.strip())):
        raise Refusal(404, "not_found", "A part must POST to comments:analyze or :suggestscore.")
    query = dict(parse_qsl(request[2] or ""))
    service.gate.admit(key_in(query, _headers(rest)) or outer_key)
    if request[1] == "suggestscore":
        return parse(body, SuggestCommentScoreRequest)
    return Analysis(service, parse(body, AnalyzeCommentRequest))


def _reply(content_id: str | None, outcome: Answer | Refusal) -> str:
    status, body = as_google(outcome) if isinstance(outcome, Refusal) else (200, outcome.body)
    content = json.dumps(body)
    lines = [
        "Content-Type: application/http",
        *([f"Content-ID: <response-{content_id.strip('<>')}>"] if content_id else []),
        "",
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
        "Content-Type: application/json; charset=UTF-8",
        f"Content-Length: {len(content)}",
        *(f"{name}: {value}" for name, value in outcome.headers.items()),
    ]
    return "\r\n".join([*lines, "", content])
