"""The deadlines of a connection, on the real uvicorn but with a clock that the test moves."""

import asyncio
import http.client
import json
import socket
import sys

import pytest
import uvicorn

from offenselab_lite.server import running
from offenselab_lite.server.settings import Settings

GET = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
REFUSED = b"POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3\r\n\r\n"
CLASSIFY = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def converse(model, monkeypatch):
    """Sends each step's bytes or lets its seconds pass. Gives the answers, and if it is open."""
    servers = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _: servers.append(server))
    monkeypatch.setattr(running.signal, "signal", lambda *_: None)
    running.serve(lambda: model, Settings(port=0))
    [server] = servers
    server.config.load()

    async def converse(steps):
        loop, now = asyncio.get_running_loop(), 0
        loop.time = lambda: now
        protocol = server.config.http_protocol_class(server.config, server.server_state, {})
        ours, theirs = socket.socketpair()
        transport, _ = await loop.connect_accepted_socket(lambda: protocol, theirs)
        with ours:
            for step in steps:
                if isinstance(step, bytes):
                    ours.sendall(step)
                else:
                    now += step
                for _ in range(20):
                    await asyncio.sleep(0)
            is_open = not transport.is_closing()
            transport.close()
            await asyncio.sleep(0)
            return ours.recv(1 << 16).count(b"HTTP/1.1 "), is_open

    return lambda steps: asyncio.run(converse(steps))


@pytest.mark.parametrize(
    ("steps", "answers", "is_open"),
    [
        pytest.param([GET, 70, GET, 70, GET], 3, True, id="reused after a minute"),
        pytest.param([70, GET], 1, True, id="opened ahead of time"),
        pytest.param([GET, 70, GET[:5], 9, GET[5:]], 2, True, id="headers begun late"),
        pytest.param([GET, 76], 1, False, id="idle"),
        pytest.param([76], 0, False, id="silent"),
        pytest.param([b"G", 6, b"E", 6], 0, False, id="trickled headers"),
        pytest.param([GET, b"G", 11], 1, False, id="stalled second request"),
        pytest.param([GET + b"G", 11], 1, False, id="stalled in a pipeline"),
        pytest.param([REFUSED, 6, b"a", 6], 1, False, id="trickled body after a refusal"),
        pytest.param([REFUSED, b"abc", 70, GET], 2, True, id="reused after a refusal"),
        pytest.param([REFUSED, b"abc", 76], 1, False, id="idle after a refusal"),
        pytest.param([GET, 70, b"\r\n", 6], 1, False, id="kept open by blank lines"),
        pytest.param([GET * 3, 70], 3, True, id="pipelined"),
        pytest.param([GET[:-2] + b"A: ", *[b"a" * 30_000] * 3], 1, False, id="endless header"),
        pytest.param([GET[:-2], *[b"A: a\r\n" * 5000] * 3], 1, False, id="endless headers"),
        pytest.param([GET * 101], 1, False, id="endless pipeline"),
        pytest.param([b"GET /healthz HTTP/1.1\r\n\r\n"], 1, False, id="no host"),
        pytest.param([GET[:-2] + b"Host: other\r\n\r\n"], 1, False, id="two hosts"),
        pytest.param([GET.replace(b"GET", b"CONNECT")], 1, False, id="tunnel"),
    ],
)
def test_deadlines(converse, steps, answers, is_open):
    assert converse(steps) == (answers, is_open)


@pytest.mark.parametrize(
    "ending",
    [
        b'Content-Length: 17\r\n\r\n{"posts": ["hi"]}',
        b'Transfer-Encoding: chunked\r\n\r\n11\r\n{"posts": ["hi"]}\r\n0\r\n\r\n',
    ],
)
def test_an_offer_of_http2_is_passed_over(server, ending):
    offer = b"Authorization: Bearer first\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n"
    with socket.create_connection(("127.0.0.1", server.port), 60) as link:
        for _ in range(2):
            link.sendall(CLASSIFY + offer + ending)
            response = http.client.HTTPResponse(link)
            response.begin()
            assert len(json.load(response)["results"]) == 1


@pytest.mark.parametrize(("platform", "reuses"), [("linux", True), ("win32", False)])
def test_windows_does_not_share_the_port(monkeypatch, platform, reuses):
    monkeypatch.setattr(sys, "platform", platform)
    with running._bound(Settings(port=0)) as listener:
        assert bool(listener.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)) == reuses
