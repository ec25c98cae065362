"""Limits how long a client may take, and how much it may send, before its request is whole."""

import asyncio
import collections

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from offenselab_lite import limits


class ImpatientProtocol(HttpToolsProtocol):
    """Drops a client that idles too long, or whose headers are too slow or too large.

    uvicorn would read headers for ever, and has no public hook for this. So requirements.txt
    allows only the releases of uvicorn on which `parser` and `cycle` work as they are used here.
    """

    _deadline: asyncio.TimerHandle | None = None
    _waiting_for: object = None
    _is_receiving = False
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unanswered: collections.deque[RequestResponseCycle] = collections.deque()
        self._update_deadline()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)  # The parser's callbacks clear it as the request goes on.
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._read_without_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        else:
            if self._header_bytes > limits.MAX_HEADER_BYTES:
                self.send_400_response(f"The headers are over {limits.MAX_HEADER_BYTES:,} bytes.")
        self._update_deadline()

    def _read_without_upgrade(self, rest: bytes) -> None:
        """Parses a request again without its offer of HTTP/2, which makes the parser skip the body.

        Java's client makes that offer with each request.
        """
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", rest]))

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_receiving = True

    def on_headers_complete(self) -> None:
        """Checks the headers. An error here reaches `data_received` as the parser's own."""
        hosts = sum(name == b"host" for name, _ in self.headers)
        if hosts > 1 or (not hosts and self.parser.get_http_version() != "1.0"):
            raise ValueError("A request must name exactly one host.")
        if self.parser.get_method() == b"CONNECT" or len(self._unanswered) >= limits.MAX_PIPELINED:
            raise ValueError("The request asks for a tunnel, or too many are pipelined before it.")
        self._header_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._unanswered.append(self.cycle)

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._header_bytes = 0

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()
            self._is_receiving = False

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        super().on_response_complete()
        self._update_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # uvicorn notifies only the newest request, although the oldest is the one being answered.
        for cycle in self._unanswered:
            cycle.disconnected = True
            cycle.message_event.set()
        if self._deadline:
            self._deadline.cancel()

    def _update_deadline(self) -> None:
        """Restarts the clock only at a new step, so that trickling bytes gains no time."""
        seconds = self._seconds_allowed()
        if (step := (self.cycle, seconds)) == self._waiting_for:
            return
        self._waiting_for = step
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(seconds, self.transport.abort) if seconds else None

    def _seconds_allowed(self) -> float | None:
        if self._unanswered:
            return None  # The application has the request, and times its body itself.
        return limits.SECONDS_TO_SEND if self._is_receiving else limits.SECONDS_IDLE
