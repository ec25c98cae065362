"""The bounds on a request's work. They are counted in tokens, and never timed."""

import asyncio
import json
import random
import socket
import sys
import threading
import types

import numpy as np
import pytest

import offenselab_lite
from offenselab_lite import limits, pacing
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model
from offenselab_lite.networks import ExportedNetwork
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned
from offenselab_lite.server.app import create_app
from offenselab_lite.server.lanes import Lanes
from offenselab_lite.server.refusals import Refusal
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import Settings
from tests.serving import BAYES, LITE, serving

SLICE = 256 + 128  # On one core. A slice ends with a whole window.
SWELLING = "\ufdfa" * 1000  # Cleaning writes this sign out in 18 characters.


def prose(characters, seed=0):
    chance, words = random.Random(seed), ["we", "saw", "many", "green", "boats", "there", "today."]
    return " ".join(chance.choices(words, k=characters))[:characters]


class Engine:
    """Notes the tokens of each call. While it is held, a call waits for a permit."""

    def __init__(self):
        self.calls, self.is_held = [], False
        self.entered, self.permits = threading.Semaphore(0), threading.Semaphore(0)

    def __call__(self, sequences):
        self.calls.append(sum(map(len, sequences)))
        if self.is_held:
            self.entered.release()
            assert self.permits.acquire(timeout=60)
        return np.array([[sum(ids) % 97 / 10] for ids in sequences])

    async def next_call(self):
        assert await asyncio.to_thread(self.entered.acquire, timeout=60)

    def release(self):
        self.is_held = False
        self.permits.release(10)


@pytest.fixture
def engine():
    return Engine()


@pytest.fixture
def service(engine, monkeypatch):
    """Its model has a token for each character, and the ready model's passages and cleaning."""
    monkeypatch.setenv("OFFENSELAB_THREADS", "1")
    tokenizer = types.SimpleNamespace(
        cls_id=0, sep_id=1, encode=lambda texts: [list(map(ord, text)) for text in texts]
    )
    labels = LabelScheme(("toxic",), multi_label=True)
    saved = {"max_seq_length": 128, "long_posts": "worst"}
    cleaned = Cleaned(ExportedNetwork(labels, tokenizer, engine, saved), "multilingual")
    return Service(Model(ByPassages(cleaned, words=96)), Settings(max_queue=2))


class Call:
    """A request to /v1/classify that has been sent."""

    def __init__(self, service, *posts, body=None, **fields):
        body = body or json.dumps({"posts": posts, **fields}).encode()
        self._inbox, self._sent = asyncio.Queue(), asyncio.Queue()
        self._inbox.put_nowait({"type": "http.request", "body": body})
        scope = {"type": "http", "method": "POST", "path": "/v1/classify", "query_string": b""}
        scope["headers"] = [(b"content-length", b"%d" % len(body))]
        self._task = asyncio.create_task(
            create_app(service)(scope, self._inbox.get, self._sent.put)
        )

    def hang_up(self):
        self._inbox.put_nowait({"type": "http.disconnect"})

    async def status(self):
        await asyncio.wait_for(self._task, 60)
        return (await self._sent.get())["status"]


async def until(is_done):
    for _ in range(60_000):
        if is_done():
            return
        await asyncio.sleep(0.001)
    pytest.fail("It never happened.")


@pytest.mark.parametrize("method", ["judge", "highlight"])
def test_work_is_sliced_and_its_results_are_the_librarys(service, engine, method):
    posts, work = (
        ["hi", prose(5000), "", SWELLING, "hi", prose(900, 1)],
        getattr(service.model, method),
    )
    whole = work(posts)
    unsliced, engine.calls = engine.calls, []
    assert asyncio.run(service.lanes.run(work, posts)) == whole
    assert max(engine.calls) <= SLICE < max(unsliced)
    assert sum(engine.calls) == sum(unsliced)


@pytest.mark.parametrize(
    ("posts", "explain"),
    [([SWELLING], False), ([prose(2000, seed) for seed in range(30)], False), (["hi"], True)],
    ids=["swelling", "many", "short"],
)
def test_a_short_post_waits_for_one_slice_at_most(service, engine, posts, explain):
    async def scenario():
        engine.is_held = True
        first = Call(service, *posts, explain=explain)
        await engine.next_call()
        short = Call(service, "hello")
        await until(lambda: service.lanes.waiting == 2)
        if explain:  # Only this one shares the short lane. The others do not even need to go on.
            engine.permits.release()
        await engine.next_call()
        assert engine.calls[1] == len("hello") + 2
        engine.release()
        assert (await short.status(), await first.status()) == (200, 200)

    asyncio.run(scenario())


def test_requests_of_one_lane_take_turns_slice_by_slice(engine, service):
    service, order = Service(service.model, Settings()), []

    async def scenario():
        engine.is_held = True
        first = Call(service, "".join(map(str, range(1800))))
        await engine.next_call()
        second = Call(service, prose(3000))
        # It starts in the short lane, and joins the first once its tokens are counted.
        await until(lambda: any(lane.waiting == 2 for lane in service.lanes._lanes))
        engine.release()
        assert (await first.status(), await second.status()) == (200, 200)

    class Calls(list):
        def append(self, _):
            order.append(threading.get_ident())

    engine.calls = Calls()
    asyncio.run(scenario())
    began = order.index(next(thread for thread in order if thread != order[0]))
    assert order[began : began + 20] == [order[began], order[0]] * 10


async def behind_a_held_post(service, engine, posts):
    """Returns a task that judges each post, once they all wait behind one that holds the core."""
    engine.is_held = True
    tasks = [asyncio.create_task(service.judge(["the first"]))]
    await engine.next_call()
    tasks += [asyncio.create_task(service.judge([post])) for post in posts]
    await until(lambda: service.lanes.waiting == len(tasks))
    return tasks


def test_a_comment_of_several_slices_waits_in_line_only_once(service, engine):
    service = Service(service.model, Settings())

    async def scenario():
        tasks = await behind_a_held_post(service, engine, [prose(1400), "hello"])
        engine.release()
        await asyncio.gather(*tasks)

    asyncio.run(scenario())
    assert engine.calls.index(len("hello") + 2) == len(engine.calls) - 1 > 2


def test_waiting_posts_share_calls_and_get_their_own_verdicts(service, engine):
    service, posts = Service(service.model, Settings()), [f"post {n}" for n in range(30)]
    alone, engine.calls = [service.model.judge([post]) for post in posts], []

    async def scenario():
        _, *tasks = await behind_a_held_post(service, engine, posts)
        tasks.pop(0).cancel()  # The others of its job must not notice.
        await until(lambda: service.lanes.waiting == len(posts))
        engine.release()
        assert await asyncio.gather(*tasks) == alone[1:]

    asyncio.run(scenario())
    assert 2 < len(engine.calls) < 6


def test_a_post_joins_no_job_that_was_left_or_is_for_another_model(service, engine):
    service = Service(service.model, Settings())
    other = service.pinned()
    other.use(offenselab_lite.load(BAYES))

    async def scenario():
        first, left = await behind_a_held_post(service, engine, ["gone"])
        left.cancel()
        await asyncio.wait([left])
        later = asyncio.gather(first, service.judge(["hello"]), other.judge(["hello"]))
        await asyncio.sleep(0)
        engine.release()
        return (await later)[1:]

    found = asyncio.run(scenario())
    assert len(engine.calls) == 2
    assert found == [each.model.judge(["hello"]) for each in (service, other)]


@pytest.mark.parametrize("explain", [False, True])
def test_work_stops_within_a_slice_when_its_client_leaves(service, engine, explain):
    async def scenario():
        await service.judge([prose(3000)])
        slices_to_judge, engine.calls, engine.is_held = len(engine.calls), [], True
        call = Call(service, prose(3000), explain=explain)
        for _ in range(slices_to_judge if explain else 1):
            await engine.next_call()
            engine.permits.release()
        await engine.next_call()
        begun = len(engine.calls)
        call.hang_up()
        assert await call.status() == 408
        engine.release()
        await until(lambda: service.lanes.waiting == 0)
        assert len(engine.calls) == begun

    asyncio.run(scenario())


def test_too_many_tokens_are_refused_before_any_is_scored(service, engine, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOKENS", 10_000)

    async def scenario():
        assert (await Call(service, SWELLING).status(), engine.calls) == (413, [])
        assert await Call(service, prose(len(SWELLING))).status() == 200

    asyncio.run(scenario())


def test_long_words_are_explained_for_a_few_times_the_cost_of_a_score(service, engine):
    post = " ".join(prose(55, seed).replace(" ", "-").replace(".", "") for seed in range(60))
    service.model.judge([post])
    to_score, engine.calls = sum(engine.calls), []
    assert service.model.explain([post])[0]
    assert sum(engine.calls) < 3 * to_score


def test_a_full_lane_refuses_and_a_flood_is_not_parsed(service, engine):
    async def scenario():
        engine.is_held = True
        taken = [Call(service, prose(3000))]
        await engine.next_call()
        assert await Call(service, SWELLING[:200]).status() == 503
        taken += [Call(service, "a"), Call(service, "b")]
        await until(lambda: service.lanes.waiting == 3)
        assert await Call(service, body=b"no JSON").status() == 503
        engine.release()
        assert [await call.status() for call in taken] == [200] * 3

    asyncio.run(scenario())


def test_a_post_gets_several_cores_only_while_no_other_request_waits(service, engine, monkeypatch):
    monkeypatch.setenv("OFFENSELAB_THREADS", "2")
    monkeypatch.setattr(OnnxEngine, "_run", lambda _, ids, options, threads: [threads])
    onnx = OnnxEngine(b"")

    async def scenario():
        # The first post does not wait for a session with more cores.
        assert [await service.lanes.run(onnx, ["a"]) for _ in range(2)] == [[1], [2]]
        engine.is_held = True
        other = Call(service, prose(3000))
        await engine.next_call()
        assert await service.lanes.run(onnx, ["a"]) == [1]
        engine.release()
        assert await other.status() == 200

    asyncio.run(scenario())


def test_a_failure_frees_its_place(service):
    async def scenario():
        for _ in range(3):
            with pytest.raises(ValueError, match="invalid literal"):
                await service.lanes.run(lambda posts: int(posts[0]), ["a"])
        assert service.lanes.waiting == 0

    asyncio.run(scenario())


def test_sigterm_refuses_endless_work_and_waits_for_no_slow_client():
    endless = (
        "import itertools; from offenselab_lite import limits, model, pacing;"
        "limits.SECONDS_TO_FINISH, limits.SECONDS_TO_SEND = 0.1, 600;"
        "model.Model.judge = lambda *_: pacing.PACER.get() and "  # The warm-up has no pacer.
        "all(pacing.paced(itertools.repeat('post')));"
    )
    body = b'{"posts": ["hello"]}'
    head = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with (
        serving(BAYES, command=[sys.executable, "-c", endless + LITE[-1], "serve"]) as server,
        socket.create_connection(("127.0.0.1", server.port), 60) as working,
        socket.create_connection(("127.0.0.1", server.port), 60) as slow,
    ):
        for link in (working, slow):
            link.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
            assert link.recv(100).startswith(b"HTTP/1.1 100")
        working.sendall(body)
        server.process.terminate()
        assert working.recv(100).startswith(b"HTTP/1.1 503")
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.process.stderr.read()


def test_a_flood_of_one_phrase_costs_no_more_for_being_longer(engine, service):
    service.model.predict_proba(["*a " * 330])
    tokens = sum(engine.calls)
    service.model.predict_proba(["*a " * 33_000])
    assert sum(engine.calls) < 3 * tokens


def test_windows_that_repeat_keep_their_own_scores(service):
    posts = ["ab" * 200, "ab" * 200 + "c", "ba" * 300, "c"]
    alone = [service.model.predict_proba([post])[0] for post in posts]
    np.testing.assert_array_equal(service.model.predict_proba(posts), alone)


@pytest.mark.parametrize("post", ["fails", "swells"])
def test_one_requests_trouble_reaches_no_other_that_shared_its_call(post, monkeypatch):
    monkeypatch.setenv("OFFENSELAB_THREADS", "1")
    lanes, calls, may_end = Lanes(max_queue=3), [], threading.Event()

    def work(posts):
        calls.append(list(posts))
        pacing.expect(10_000 if "swells" in posts else 1)  # The lane for that size is full.
        if "fails" in posts:
            raise Refusal(503, "failed", "It failed.")
        return list(map(str.upper, posts))

    async def scenario():
        may_begin = threading.Event()
        holders = [
            asyncio.create_task(lanes.run(lambda _: [may_end.wait(60)], [prose(9000)])),
            asyncio.create_task(lanes.run(lambda _: [may_begin.wait(60)], ["the first"])),
        ]
        shared = [asyncio.create_task(lanes.run(work, [p], may_share=True)) for p in (post, "hi")]
        await until(lambda: lanes.waiting == 4)
        may_begin.set()
        results = await asyncio.gather(*shared, return_exceptions=True)
        may_end.set()
        await asyncio.gather(*holders)
        return results

    trouble, answer = asyncio.run(scenario())
    assert calls[0] == [post, "hi"]
    assert (trouble.status, answer) == (503, ["HI"])
