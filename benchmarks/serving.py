"""The server under load, from clients on the same machine."""

import asyncio
import contextlib
import itertools
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import offenselab_lite
from benchmarks.turns import ROOT
from offenselab.data import load_task
from offenselab.plain_tables import table

_CLIENTS, _SECONDS = 16, 15
_LINEAR_MODEL = ROOT / "tests/stored/format_1/svm"


class Reply(NamedTuple):
    status: int
    seconds: float
    body: bytes


def load(_: str, __: Path) -> str:
    posts, model = _tweets(), offenselab_lite.load("moderation")
    model.predict(posts[:50])
    started = time.perf_counter()
    expected = model.predict_proba(posts)[:, 0]
    library = len(posts) / (time.perf_counter() - started)
    rows: list[list[object]] = [
        ["", "posts a second", "of the library's", "median ms", "99th percentile", "refused"]
    ]

    def add(title: str, replies: Sequence[Reply], seconds: float) -> None:
        served = [1000 * reply.seconds for reply in replies if reply.status == 200]
        rate, times = len(served) / seconds, map(round, np.percentile(served, [50, 99]))
        rows.append(
            [title, round(rate), f"{rate / library:.0%}", *times, len(replies) - len(served)]
        )

    async def scenarios(port: int) -> float:
        add(f"{_CLIENTS} clients", *await _in_turn(port, posts, _SECONDS))
        add(f"{_CLIENTS // 2} clients", *await _in_turn(port, posts, _SECONDS, _CLIENTS // 2))
        long_post = asyncio.create_task(_once(port, " ".join(posts)[:20_000]))
        add(
            f"{_CLIENTS}, beside a post of 20,000 characters",
            *await _in_turn(port, posts, _SECONDS / 3),
        )
        await long_post
        add(
            "at 10 times its rate",
            *await _flood(port, posts, 10 * int(str(rows[1][1])), _SECONDS / 3),
        )
        add(f"{_CLIENTS}, straight afterwards", *await _in_turn(port, posts, _SECONDS / 3))
        scores = [json.loads((await _once(port, post)).body) for post in posts[:50]]
        given = [each["attributeScores"]["TOXICITY"]["summaryScore"]["value"] for each in scores]
        return float(np.abs(given - expected[:50]).max())

    with _serving("moderation") as (port, _pid):
        gap = asyncio.run(scenarios(port))
    beside = f"The library scores {library:.0f} a second, and differs by {gap:.1g} at most."
    return f"{table(rows)}\n  {beside}"


def memory(_: str, __: Path) -> str:
    """With a linear model, so that 100,000 requests take minutes. Every post is new."""
    posts, rows = _tweets(), [["requests", "MB"]]
    fresh = (f"{post} {n}" for n, post in enumerate(itertools.cycle(posts)))
    with _serving(str(_LINEAR_MODEL), "--attributes=TOXICITY=hateful+offensive") as (port, pid):
        for done in range(20_000, 100_001, 20_000):
            asyncio.run(_in_turn(port, list(itertools.islice(fresh, 20_000)), None))
            [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            rows.append([f"{done:,}", f"{int(kilobytes) / 1000:.0f}"])
    return table(rows)


def _tweets() -> list[str]:
    return [post.text for post in load_task("olid_a", test_only=True).test]


@contextlib.contextmanager
def _serving(*arguments: str) -> Iterator[tuple[int, int]]:
    program = "from offenselab_lite.cli.main import main; main()"
    command = [sys.executable, "-c", program, "serve", "--port=0", *arguments]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            [port] = next(
                filter(None, (re.findall(r":(\d+),", line) for line in process.stderr or ()))
            )
            yield int(port), process.pid
        finally:
            process.terminate()


async def _ask(link: tuple[asyncio.StreamReader, asyncio.StreamWriter], post: str) -> Reply:
    """By hand, so that the clients take little from the server's cores."""
    request = {
        "comment": {"text": post},
        "requestedAttributes": {"TOXICITY": {}},
        "languages": ["en"],
    }
    body, started = json.dumps(request).encode(), time.perf_counter()
    head = b"POST /v1alpha1/comments:analyze HTTP/1.1\r\nHost: bench\r\nContent-Length: %d\r\n\r\n"
    link[1].write(head % len(body) + body)
    headers = await link[0].readuntil(b"\r\n\r\n")
    content = await link[0].readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
    return Reply(int(headers[9:12]), time.perf_counter() - started, content)


async def _once(port: int, post: str) -> Reply:
    link = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(link[1]):
        return await _ask(link, post)


async def _in_turn(
    port: int, posts: Sequence[str], seconds: float | None, clients: int = _CLIENTS
) -> tuple[list[Reply], float]:
    """Each client waits for its answer, for so many seconds or else until the posts are through."""
    waiting, replies, started = (
        itertools.cycle(posts) if seconds else iter(posts),
        [],
        time.perf_counter(),
    )

    async def client() -> None:
        link = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(link[1]):
            for post in waiting:
                replies.append(await _ask(link, post))
                if seconds and time.perf_counter() - started > seconds:
                    break

    await asyncio.gather(*(client() for _ in range(clients)))
    return replies, time.perf_counter() - started


async def _flood(
    port: int, posts: Sequence[str], rate: int, seconds: float
) -> tuple[list[Reply], float]:
    """Requests go out by the clock, whatever becomes of the earlier ones."""
    calls, started = [], time.perf_counter()
    for number, post in enumerate(itertools.islice(itertools.cycle(posts), int(rate * seconds))):
        await asyncio.sleep(started + number / rate - time.perf_counter())
        calls.append(asyncio.create_task(_once(port, post)))
    return await asyncio.gather(*calls), time.perf_counter() - started
