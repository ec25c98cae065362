"""How long a client may keep a connection without a request being answered on it."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from offenselab_lite import limits


class ImpatientProtocol(H11Protocol):
    """Drops a client that idles too long, or takes too long from its first byte to its headers.

    uvicorn would wait for headers for ever, and has no public hook for this. So requirements.txt
    allows only the releases of uvicorn on which `conn` and `cycle` work as they are used here.
    """

    _deadline: asyncio.TimerHandle | None = None
    _waiting_for: object = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_deadline()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._update_deadline()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._update_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._deadline:
            self._deadline.cancel()

    def _update_deadline(self) -> None:
        """The clock restarts only at the next step, so that trickling bytes gains no time."""
        seconds = self._seconds_allowed()
        if (step := (self.cycle, seconds)) == self._waiting_for:
            return
        self._waiting_for = step
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(seconds, self.transport.abort) if seconds else None

    def _seconds_allowed(self) -> float | None:
        if self.conn.our_state in (h11.SEND_RESPONSE, h11.SEND_BODY):
            return None  # The application has the request, and times its body itself.
        is_idle = self.conn.their_state is h11.IDLE and not self.conn.trailing_data[0]
        return limits.SECONDS_IDLE if is_idle else limits.SECONDS_TO_SEND
