"""Checks a caller's API key and rate limit."""

import hashlib
import hmac
import math
import time
from collections.abc import Mapping, Sequence

from offenselab_lite.server.refusals import Refusal


def key_in(query: Mapping[str, str], headers: Mapping[str, str]) -> str | None:
    """Returns the API key, however the client sent it. `headers` has lower-case names."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else None
    return query.get("key") or headers.get("x-goog-api-key") or bearer


class Gate:
    """Admits callers, on the event loop's thread only. Without keys, all share one allowance."""

    def __init__(self, keys: Sequence[str], rate: float | None) -> None:
        self._digests = list(map(_digest, keys))
        self._rate = rate
        # Each caller has a number of requests left, and the time at which that was counted.
        self._allowances: dict[int, tuple[float, float]] = {}

    def admit(self, key: str | None) -> None:
        caller = self._identify(key) if self._digests else 0
        if not self._rate:
            return
        now, most = time.monotonic(), max(1.0, self._rate)
        in_hand, since = self._allowances.get(caller, (most, now))
        in_hand = min(most, in_hand + (now - since) * self._rate)
        if in_hand < 1:
            message = f"Quota exceeded for quota metric 'Requests': {self._rate:g} a second."
            wait = math.ceil((1 - in_hand) / self._rate)
            raise Refusal(429, "rate_limit_exceeded", message, retry_after=wait)
        self._allowances[caller] = in_hand - 1, now

    def _identify(self, key: str | None) -> int:
        if not key:
            message = "This server needs an API key, as ?key=KEY or Authorization: Bearer KEY."
            raise Refusal(401, "missing_api_key", message)
        # Digests have one length, and all are compared, so timing reveals nothing about a key.
        given = _digest(key)
        matches = [hmac.compare_digest(given, digest) for digest in self._digests]
        if not any(matches):
            raise Refusal(401, "invalid_api_key", "API key not valid. Please pass a valid API key.")
        return matches.index(True)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
