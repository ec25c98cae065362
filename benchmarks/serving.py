"""The server under load, from clients on the same machine."""

import asyncio
import contextlib
import itertools
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import offenselab_lite
from benchmarks.scoring import longest_comment, thinned_comments
from benchmarks.turns import ROOT
from offenselab.data import load_task
from offenselab.plain_tables import table
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.server.running import warmed_up

ANALYZE = "/v1alpha1/comments:analyze"
_CLIENTS, _COMMENTS, _SECONDS = 16, 800, 3
_LINEAR_MODEL = ROOT / "tests/stored/format_1/svm"


class Reply(NamedTuple):
    status: int
    seconds: float
    body: bytes


def load(_: str, __: Path) -> str:
    model = warmed_up(offenselab_lite.load("moderation"))
    tweets, comments = _tweets(), thinned_comments()[:_COMMENTS]
    rows: list[list[object]] = [
        ["", "posts a second", "of the library's", "median ms", "99th percentile", "refused"]
    ]

    def library_rate(posts: Sequence[str]) -> float:
        started = time.perf_counter()
        model.judge(posts)
        return len(posts) / (time.perf_counter() - started)

    def add(title: str, library: float, replies: Sequence[Reply], seconds: float) -> None:
        served = [1000 * reply.seconds for reply in replies if reply.status == 200]
        rate, times = len(served) / seconds, map(round, np.percentile(served, [50, 99]))
        rows.append(
            [title, round(rate), f"{rate / library:.0%}", *times, len(replies) - len(served)]
        )

    async def scenarios(port: int) -> float:
        mixed = f"{_CLIENTS} clients, comments of mixed length"
        add(mixed, library_rate(comments), *await _in_turn(port, comments))
        library = library_rate(tweets)
        add(f"{_CLIENTS} clients, tweets", library, *await _in_turn(port, tweets))
        add(f"{_CLIENTS // 2} clients", library, *await _in_turn(port, tweets, _CLIENTS // 2))
        add("at 10 times its rate", library, *await _flood(port, tweets, 10 * library))
        add(f"{_CLIENTS}, straight afterwards", library, *await _in_turn(port, tweets))
        scores = [json.loads((await _analyze(port, post)).body) for post in tweets[:50]]
        given = [each["attributeScores"]["TOXICITY"]["summaryScore"]["value"] for each in scores]
        return float(np.abs(given - model.predict_proba(tweets[:50])[:, 0]).max())

    with serving("moderation") as (port, _pid):
        gap = asyncio.run(scenarios(port))
    return f"{table(rows)}\n  The library's scores differ by {gap:.1g} at most."


def stalls(_: str, __: Path) -> str:
    """Short posts are sent one after another, while the server works on one costly request."""
    prose = " ".join(thinned_comments())
    words = re.findall("[a-z]+", prose.lower())
    swelling = "\ufdfa" * MAX_POST_CHARACTERS  # Cleaning writes this sign out in 18 characters.
    comments = [prose[start : start + 1900] for start in range(0, 200_000, 200)]
    classified = {
        "4 KB of a sign that expands to 18": {"posts": [swelling[:1300]]},
        "2 MB of that sign": {"posts": [swelling] * 6},
        "20 posts of 100,000 joined letters": {"posts": ["".join(words)[: len(swelling)]] * 20},
        "1,000 posts of 1,900 characters": {"posts": comments},
        "20 of them, explained and masked": {"posts": comments[::50], "explain": 1, "mask": 1},
    }
    costly = {
        name: ("/v1/classify", json.dumps(fields, ensure_ascii=False))
        for name, fields in classified.items()
    }
    costly["a /batch of 90 posts of that sign"] = "/batch", in_parts([swelling[:6800]] * 90)
    long_posts = {
        "prose": prose,
        "words without a full stop": " ".join(words),
        "lines of four words": re.sub(r"((?:\w+ ){4})", "\\1\n", " ".join(words)),
        "emoji": "".join(map(chr, random.Random(0).choices(range(0x1F400, 0x1F4F0), k=5000))),
    }

    async def longest_wait(port: int, path: str, body: str) -> int:
        call, waits = asyncio.create_task(once(port, path, body)), list[float]()
        end = time.perf_counter() + _SECONDS
        while not call.done() and time.perf_counter() < end:
            waits.append((await _analyze(port, "you absolute clown")).seconds)
        if not call.cancel() and (reply := call.result()).status != 200:
            assert b"too_many_tokens" in reply.body, reply
        await asyncio.sleep(1)  # Its work stops at the next pause.
        return round(1000 * max(waits))

    with serving("moderation") as (port, _pid):
        waits = [[name, asyncio.run(longest_wait(port, *each))] for name, each in costly.items()]
        times = [
            [name, f"{asyncio.run(_analyze(port, longest_comment(post))).seconds:.1f}"]
            for name, post in long_posts.items()
        ]
    behind = table([["A short post, behind", "longest wait in ms"], *waits])
    return f"{behind}\n{table([['One comment of 20 KB', 'seconds'], *times])}"


def memory(_: str, __: Path) -> str:
    """With a linear model, so that 100,000 requests take minutes. Every post is new."""
    posts, rows = _tweets(), [["requests", "MB"]]
    fresh = (f"{post} {n}" for n, post in enumerate(itertools.cycle(posts)))
    with serving(str(_LINEAR_MODEL), "--attributes=TOXICITY=hateful+offensive") as (port, pid):
        for done in range(20_000, 100_001, 20_000):
            asyncio.run(_in_turn(port, list(itertools.islice(fresh, 20_000))))
            [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            rows.append([f"{done:,}", f"{int(kilobytes) / 1000:.0f}"])
    return table(rows)


def _tweets() -> list[str]:
    return [post.text for post in load_task("olid_a", test_only=True).test]


@contextlib.contextmanager
def serving(*arguments: str) -> Iterator[tuple[int, int]]:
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


def analysis(post: str) -> str:
    request = {
        "comment": {"text": post},
        "requestedAttributes": {"TOXICITY": {}},
        "languages": ["en"],
    }
    return json.dumps(request, ensure_ascii=False)


def in_parts(posts: Sequence[str]) -> str:
    head = f"--part\nContent-Type: application/http\n\nPOST {ANALYZE} HTTP/1.1\n\n"
    parts = (f"{head}{analysis(post)}\n" for post in posts)
    return f"{''.join(parts)}--part--"


async def _ask(
    link: tuple[asyncio.StreamReader, asyncio.StreamWriter], path: str, body: str
) -> Reply:
    """By hand, so that the clients take little from the server's cores."""
    kind = "multipart/mixed; boundary=part" if path == "/batch" else "application/json"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n"
    started = time.perf_counter()
    link[1].write(f"{head}Content-Length: {len(body.encode())}\r\n\r\n{body}".encode())
    headers = await link[0].readuntil(b"\r\n\r\n")
    content = await link[0].readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
    return Reply(int(headers[9:12]), time.perf_counter() - started, content)


async def once(port: int, path: str, body: str) -> Reply:
    link = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(link[1]):
        return await _ask(link, path, body)


async def _analyze(port: int, post: str) -> Reply:
    return await once(port, ANALYZE, analysis(post))


async def _in_turn(
    port: int, posts: Sequence[str], clients: int = _CLIENTS
) -> tuple[list[Reply], float]:
    """Each client waits for its answer, and then sends the next post, until all are through."""
    waiting, replies, started = iter(posts), [], time.perf_counter()

    async def client() -> None:
        link = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(link[1]):
            for post in waiting:
                replies.append(await _ask(link, ANALYZE, analysis(post)))

    await asyncio.gather(*(client() for _ in range(clients)))
    return replies, time.perf_counter() - started


async def _flood(port: int, posts: Sequence[str], rate: float) -> tuple[list[Reply], float]:
    """Requests go out by the clock, whatever becomes of the earlier ones."""
    calls, started = [], time.perf_counter()
    for number, post in enumerate(itertools.islice(itertools.cycle(posts), int(rate * _SECONDS))):
        await asyncio.sleep(started + number / rate - time.perf_counter())
        calls.append(asyncio.create_task(_analyze(port, post)))
    return await asyncio.gather(*calls), time.perf_counter() - started
