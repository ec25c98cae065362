"""Shares the model between requests, so that a long one holds up no short one.

Each request works on a thread of its own, and waits in the lane for its size. Those at the head
of a lane do one slice of their work, and then go to its end. A request's size is first guessed
from its characters, and it moves to a larger lane if cleaning leaves it more tokens than that.
"""

import asyncio
import contextvars
import dataclasses
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from offenselab_lite import limits
from offenselab_lite.cores import thread_count
from offenselab_lite.pacing import PACER
from offenselab_lite.server.refusals import Refusal

Result = TypeVar("Result")

# These are in tokens. The second holds a forum's longest post, of 20 KB.
_SHORT, _MIDDLING = 1_000, 25_000
_SLICE_TOKENS_A_CORE = 256
_CHARACTERS_A_TOKEN, _TOKENS_A_POST = 2, 25  # These give the first guess of a request's size.


@dataclasses.dataclass
class _Lane:
    most_tokens: float
    capacity: int
    turns: int  # This many of the lane's jobs may work at once.
    jobs: list["_Job"] = dataclasses.field(default_factory=list)

    def require_room(self) -> None:
        if len(self.jobs) >= self.capacity:
            raise Refusal(503, "overloaded", "The queue is full. Try again soon.", retry_after=1)

    def give_turns(self) -> None:
        for job in self.jobs[: self.turns]:
            job.may_go_on.set()


class Lanes:
    def __init__(self, max_queue: int) -> None:
        self.slice_tokens = _SLICE_TOKENS_A_CORE * thread_count()
        self.is_closed = False
        # One turn is enough in the larger lanes, since the engine spreads a slice over the cores.
        self._lanes = (
            _Lane(_SHORT, max_queue, turns=thread_count()),
            _Lane(_MIDDLING, max(1, max_queue // 2), turns=1),
            _Lane(math.inf, max(1, max_queue // 8), turns=1),
        )
        self._lock = threading.RLock()
        self._threads = ThreadPoolExecutor(sum(lane.capacity for lane in self._lanes))

    @property
    def waiting(self) -> int:
        return sum(len(lane.jobs) for lane in self._lanes)

    def close(self) -> None:
        """Makes every job fail with a refusal at its next pause."""
        self.is_closed = True

    def refuse_early(self, body_bytes: int) -> None:
        """Refuses a short request before parsing if its lane is full, so a flood costs little."""
        if 0 < body_bytes <= _SHORT:
            self._lanes[0].require_room()

    async def run(self, work: Callable[[Sequence[str]], Result], posts: Sequence[str]) -> Result:
        """Runs `work` in its turn. If the caller is cancelled, it stops at its next pause."""
        job = _Job(self, sum(len(post) // _CHARACTERS_A_TOKEN + _TOKENS_A_POST for post in posts))
        self.line_up(job)
        done = self._threads.submit(contextvars.Context().run, job.do, lambda: work(posts))
        done.add_done_callback(lambda _: self._leave(job))
        try:
            return await asyncio.wrap_future(done)
        finally:
            job.is_wanted = False
            job.may_go_on.set()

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
    """The pacer of one request. Its methods run on that request's thread."""

    def __init__(self, lanes: Lanes, guess: int) -> None:
        self.guess, self.tokens, self.slice_tokens = guess, 0, lanes.slice_tokens
        self.lane: _Lane | None = None
        self.may_go_on, self.is_wanted = threading.Event(), True
        self._lanes, self._spent_this_turn = lanes, 0

    @property
    def others_wait(self) -> bool:
        return self._lanes.waiting > 1

    def do(self, work: Callable[[], Result]) -> Result:
        PACER.set(self)
        self._wait()
        return work()

    def expect(self, tokens: int) -> None:
        self.tokens += tokens
        if self.tokens > limits.MAX_TOKENS:
            message = f"The model would read over {limits.MAX_TOKENS:,} tokens. Send fewer posts."
            raise Refusal(413, "too_many_tokens", message)
        if self._lanes.lane_for(self) is not self.lane:
            self._pause()

    def spend(self, tokens: int) -> None:
        if self._spent_this_turn + tokens > self.slice_tokens:
            self._pause()
        self._spent_this_turn += tokens

    def _pause(self) -> None:
        self._spent_this_turn = 0
        self._lanes.line_up(self)
        self._wait()

    def _wait(self) -> None:
        if self.is_wanted:
            self.may_go_on.wait()
        if self._lanes.is_closed or not self.is_wanted:
            raise Refusal(503, "stopping", "The server is stopping.", retry_after=1)
