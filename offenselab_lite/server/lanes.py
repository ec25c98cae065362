"""Shares the model between requests, so that a long one holds up no short one.

Each job works on a thread of its own, and waits in the lane for its size. Short jobs are done in
the order of their arrival. A longer one does one slice of its work, and then goes to its lane's
end. A job's size is first guessed from its bytes, and it moves to a larger lane if cleaning leaves
it more tokens than that.
"""

import asyncio
import contextvars
import dataclasses
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from offenselab_lite import limits
from offenselab_lite.cores import thread_count
from offenselab_lite.pacing import PACER
from offenselab_lite.server.refusals import Refusal

Result = TypeVar("Result")
Work = Callable[[Sequence[str]], list[Result]]  # It gives one result for each post.

# These sizes are in tokens. The short lane takes nearly any comment, and the next a post of 20 KB.
_SHORT, _MIDDLING = 2_000, 25_000
_SHARED = 400  # Requests may share a job of this size, which is about five tweets.
_SLICE_TOKENS_A_CORE = 256
_BYTES_A_TOKEN, _TOKENS_A_POST = 3, 25  # These give the first guess of a request's size.


class _OutgrownError(Exception):
    """Cleaning made a shared job too long for the short lane."""


@dataclasses.dataclass
class _Lane:
    most_tokens: float
    capacity: int
    turns: int  # This many of the lane's jobs may work at once.
    tokens_a_turn: int
    jobs: list["_Job"] = dataclasses.field(default_factory=list)

    @property
    def waiting(self) -> int:
        """Counts the requests. A job whose callers have all left counts as one until it stops."""
        return sum(job.requests or 1 for job in self.jobs)

    def require_room(self) -> None:
        if self.waiting >= self.capacity:
            raise Refusal(503, "overloaded", "The queue is full. Try again soon.", retry_after=1)

    def give_turns(self) -> None:
        for job in self.jobs[: self.turns]:
            job.is_open = False
            job.may_go_on.set()


class Lanes:
    def __init__(self, max_queue: int) -> None:
        self.slice_tokens = _SLICE_TOKENS_A_CORE * thread_count()
        self.is_closed = False
        # One turn is enough in the larger lanes, since the engine spreads a slice over the cores.
        self._lanes = (
            # A short job needs only one turn, although its cleaning also spends from that turn.
            _Lane(_SHORT, max_queue, thread_count(), 4 * _SHORT),
            _Lane(_MIDDLING, max(1, max_queue // 2), 1, self.slice_tokens),
            _Lane(math.inf, max(1, max_queue // 8), 1, self.slice_tokens),
        )
        self._lock = threading.RLock()
        self._threads = ThreadPoolExecutor(sum(lane.capacity for lane in self._lanes))

    @property
    def waiting(self) -> int:
        return sum(lane.waiting for lane in self._lanes)

    def close(self) -> None:
        """Makes every job fail with a refusal at its next pause."""
        self.is_closed = True

    def refuse_early(self, body_bytes: int) -> None:
        """Refuses a short request before parsing if its lane is full, so a flood costs little."""
        if 0 < body_bytes <= _SHORT:
            self._lanes[0].require_room()

    async def run(
        self, work: Work[Result], posts: Sequence[str], *, may_share: bool = False
    ) -> list[Result]:
        """Runs `work` in its turn. If all its callers are cancelled, it stops at its next pause.

        With `may_share`, short requests that wait side by side become one call, which costs less.
        If that call fails or turns out to be long, each request is run again by itself.
        """
        guess = sum(len(post.encode()) // _BYTES_A_TOKEN + _TOKENS_A_POST for post in posts)
        with self._lock:
            shared = self._open_job(work, guess) if may_share else None
            if shared:
                self._lanes[0].require_room()
            job = shared or _Job(self, work, is_open=may_share)
            place = job.join(posts, guess)
        if not shared:
            self._start(job)
        try:
            return (await asyncio.shield(job.results))[place]
        except Exception:
            if not job.is_shared:
                raise
        finally:
            job.leave()
        return await self.run(work, posts)

    def _open_job(self, work: Work[Any], guess: int) -> "_Job | None":
        """Returns the last short job, if it has not begun and has room for more such work."""
        for job in self._lanes[0].jobs[-1:]:
            if job.is_open and job.work == work and job.guess + guess <= _SHARED:
                return job
        return None

    def _start(self, job: "_Job") -> None:
        self.line_up(job)
        done = self._threads.submit(contextvars.Context().run, job.do)
        done.add_done_callback(lambda _: self._leave(job))
        job.results = asyncio.wrap_future(done)

    def lane_for(self, job: "_Job") -> _Lane:
        return next(lane for lane in self._lanes if max(job.guess, job.tokens) <= lane.most_tokens)

    def line_up(self, job: "_Job") -> None:
        """Puts the job at the end of the lane for its size."""
        with self._lock:
            if (lane := self.lane_for(job)) is not job.lane:
                lane.require_room()
            self._leave(job)
            job.may_go_on.clear()
            job.lane = lane
            lane.jobs.append(job)
            lane.give_turns()

    def _leave(self, job: "_Job") -> None:
        with self._lock:
            if job.lane:
                job.lane.jobs.remove(job)
                job.lane.give_turns()


class _Job:
    """Runs and paces one call of `work`. Requests join and leave on the event loop's thread."""

    results: asyncio.Future[list[Any]]

    def __init__(self, lanes: Lanes, work: Work[Any], is_open: bool) -> None:
        self.work, self.is_open, self.is_shared, self.requests = work, is_open, False, 0
        self.guess, self.tokens, self.slice_tokens = 0, 0, lanes.slice_tokens
        self.lane: _Lane | None = None
        self.may_go_on = threading.Event()
        self._lanes, self._posts, self._spent_this_turn = lanes, list[str](), 0

    def join(self, posts: Sequence[str], guess: int) -> slice:
        """Adds a request, and returns where its results will stand."""
        self.is_shared = self.requests > 0
        self.requests += 1
        self.guess += guess
        self._posts += posts
        return slice(len(self._posts) - len(posts), len(self._posts))

    def leave(self) -> None:
        self.requests -= 1
        if not self.requests:
            self.is_open = False
            self.results.cancel()
            self.may_go_on.set()

    @property
    def others_wait(self) -> bool:
        return self._lanes.waiting > 1

    def do(self) -> list[Any]:
        PACER.set(self)
        self._wait()
        return self.work(self._posts)

    def expect(self, tokens: int) -> None:
        self.tokens += tokens
        if self.tokens > limits.MAX_TOKENS:
            message = f"The model would read over {limits.MAX_TOKENS:,} tokens. Send fewer posts."
            raise Refusal(413, "too_many_tokens", message)
        if self._lanes.lane_for(self) is not self.lane:
            if self.is_shared:
                raise _OutgrownError
            self._pause()

    def spend(self, tokens: int) -> None:
        turn = self._lanes.lane_for(self).tokens_a_turn
        if self._spent_this_turn + tokens > turn or not self.requests:
            self._pause()
        self._spent_this_turn += tokens

    def _pause(self) -> None:
        self._spent_this_turn = 0
        self._lanes.line_up(self)
        self._wait()

    def _wait(self) -> None:
        if self.requests:
            self.may_go_on.wait()
        if self._lanes.is_closed or not self.requests:
            raise Refusal(503, "stopping", "The server is stopping.", retry_after=1)
