"""Shares the model between requests, so that a long one holds up no short one.

Requests queue by their size, in lanes with threads of their own, and the larger lanes yield the
cores. Within a lane they take turns, a few posts at a time.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import dataclasses
import os
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from offenselab_lite.cores import thread_count
from offenselab_lite.server.refusals import Refusal

Work = Callable[[list[str]], Sequence[Any]]  # One result for each post.

_CHARACTERS_A_POST = 50  # What any post costs, beside its length.
_POSTS_A_TURN, _CHARACTERS_A_TURN = 8, 4000
_SHORT, _MIDDLING = 1_500, 10_000


@dataclasses.dataclass
class _Job:
    work: Work
    waiting: collections.deque[str]
    results: list[Any] = dataclasses.field(default_factory=list)
    done: concurrent.futures.Future = dataclasses.field(default_factory=concurrent.futures.Future)
    is_wanted: bool = True

    def take_turn(self) -> None:
        posts = [self.waiting.popleft()]
        while self.waiting and len(posts) < _POSTS_A_TURN and _size(posts) < _CHARACTERS_A_TURN:
            posts.append(self.waiting.popleft())
        self.results.extend(self.work(posts))


class Lanes:
    """To be called from the event loop alone."""

    def __init__(self, max_queue: int) -> None:
        self._by_size = {
            _SHORT: _Lane(max_queue, thread_count(), niceness=0),
            _MIDDLING: _Lane(max(1, max_queue // 2), threads=1, niceness=3),
            sys.maxsize: _Lane(max(1, max_queue // 8), threads=1, niceness=10),
        }

    @property
    def waiting(self) -> int:
        return sum(lane.open_jobs for lane in self._by_size.values())

    def refuse_early(self, body_bytes: int) -> None:
        """In a flood, parsing what will be refused would starve what was accepted."""
        if 0 < body_bytes <= _SHORT:
            self._by_size[_SHORT].require_room()

    async def run(self, work: Work, posts: Sequence[str], passes: int = 1) -> list[Any]:
        """`passes` is about how often `work` scores each post."""
        if not posts:
            return []
        size = passes * _size(posts)
        lane = next(lane for most, lane in self._by_size.items() if size <= most)
        return await lane.run(_Job(work, collections.deque(posts)))


def _size(posts: Sequence[str]) -> int:
    return sum(len(post) + _CHARACTERS_A_POST for post in posts)


class _Lane:
    def __init__(self, capacity: int, threads: int, niceness: int) -> None:
        self.open_jobs, self._capacity = 0, capacity
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=self._serve, args=(niceness,), daemon=True).start()

    def require_room(self) -> None:
        if self.open_jobs >= self._capacity:
            raise Refusal(503, "overloaded", "The queue is full. Try again soon.", retry_after=1)

    async def run(self, job: _Job) -> list[Any]:
        self.require_room()
        self.open_jobs += 1
        job.done.set_running_or_notify_cancel()
        self._jobs.put(job)
        try:
            return await asyncio.wrap_future(job.done)
        finally:
            self.open_jobs -= 1
            job.is_wanted = False  # If its caller has left, the rest is not scored.

    def _serve(self, niceness: int) -> None:
        if sys.platform == "linux":  # Elsewhere it would slow the whole process.
            with contextlib.suppress(OSError):
                os.nice(niceness)
        while True:
            if not (job := self._jobs.get()).is_wanted:
                continue
            try:
                job.take_turn()
            except Exception as error:  # The lane must outlive whatever one turn does.
                job.done.set_exception(error)
            else:
                if job.waiting:
                    self._jobs.put(job)
                else:
                    job.done.set_result(job.results)
