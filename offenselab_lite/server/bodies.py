"""Reads a request's body within the limits, and parses it into a checked object."""

import asyncio
import json
import re
from collections.abc import Awaitable
from typing import Any, TypeVar

import pydantic
from starlette.requests import ClientDisconnect, Request

from offenselab_lite import limits
from offenselab_lite.server.refusals import Refusal
from offenselab_lite.text.characters import mend_surrogates

Shape = TypeVar("Shape", bound=pydantic.BaseModel)
Result = TypeVar("Result")

_STRING = r'"[^"\\]*(?:\\.?[^"\\]*)*"?'
_STRING_OR_MARK = re.compile(rf"{_STRING}|([\[\]{{}},])", re.DOTALL)
_STRING_OR_BARE_KEY = re.compile(rf"{_STRING}|\b([A-Za-z_]\w{{0,60}})(?=\s?:)", re.DOTALL)


async def read_body(request: Request) -> bytes:
    too_large = Refusal(413, "body_too_large", f"The body is over {limits.MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limits.MAX_BODY_BYTES:
        raise too_large

    async def gather() -> bytes:
        body = bytearray()
        async for block in request.stream():
            body += block
            if len(body) > limits.MAX_BODY_BYTES:
                raise too_large
        return bytes(body)

    try:
        return await asyncio.wait_for(gather(), limits.SECONDS_TO_SEND)
    except (asyncio.TimeoutError, ClientDisconnect):
        message = f"The body did not arrive within {limits.SECONDS_TO_SEND:g} seconds."
        raise Refusal(408, "timeout", message) from None


async def unless_abandoned(request: Request, work: Awaitable[Result]) -> Result:
    """Stops `work` if the client hangs up. The body must have been read."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answer, gone = asyncio.ensure_future(work), asyncio.ensure_future(hang_up())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if answer.done():
            return answer.result()
        raise Refusal(408, "timeout", "The client left before its answer.")
    finally:
        answer.cancel()
        gone.cancel()


def parse(body: bytes, shape: type[Shape]) -> Shape:
    try:
        source = body.decode("utf-8-sig")
        _require_small(source)
        if getattr(shape, "takes_bare_keys", False):
            source = _STRING_OR_BARE_KEY.sub(lambda m: f'"{m[1]}"' if m[1] else m[0], source)
        value = _mended(json.loads(source, strict=False))
    except ValueError as error:
        raise Refusal(400, "invalid_json", f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise Refusal(400, "invalid_request", "The body must be a JSON object.")
    try:
        return shape.model_validate(value)
    except pydantic.ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        field = ".".join(map(str, first["loc"]))[:200]
        raise Refusal(400, "invalid_request", f"{field}: {first['msg']}.", field) from None


def _require_small(source: str) -> None:
    depth = 0
    for count, token in enumerate(_STRING_OR_MARK.finditer(source)):
        if token[1] not in (None, ","):
            depth += 1 if token[1] in "[{" else -1
        if depth > limits.MAX_NESTING:
            raise Refusal(400, "too_deep", f"The JSON is nested over {limits.MAX_NESTING} deep.")
        if count > limits.MAX_VALUES:
            raise Refusal(400, "too_many_values", f"The JSON has over {limits.MAX_VALUES:,} parts.")


def _mended(value: Any) -> Any:
    """Replaces half an emoji, which JavaScript's `slice` can leave, and keeps the UTF-16 length."""
    if isinstance(value, dict):
        return {mend_surrogates(key): _mended(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_mended, value))
    return mend_surrogates(value) if isinstance(value, str) else value
