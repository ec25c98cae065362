"""Shares the model between requests, so that a long one holds up no short one.

Requests queue by their size, in lanes with a thread each, and the larger lanes yield the cores.
Within a lane they take turns post by post, and a turn's posts go to the model together.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import dataclasses
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from offenselab_lite.server.refusals import Refusal

Work = Callable[[list[str]], Sequence[Any]]  # One result for each post.

_CHARACTERS_A_POST = 50  # What any post costs, beside its length.
_POSTS_A_TURN, _CHARACTERS_A_TURN = 8, 4000


@dataclasses.dataclass
class _Job:
    work: Work
    waiting: collections.deque[str]
    results: list[Any] = dataclasses.field(default_factory=list)
    done: concurrent.futures.Future = dataclasses.field(default_factory=concurrent.futures.Future)


class Lanes:
    def __init__(self, max_queue: int) -> None:
        self._by_size = {
            1_500: _Lane(max_queue, niceness=0),
            10_000: _Lane(max(1, max_queue // 2), niceness=3),
            sys.maxsize: _Lane(max(1, max_queue // 8), niceness=10),
        }

    @property
    def waiting(self) -> int:
        return sum(lane.open_jobs for lane in self._by_size.values())

    async def run(self, work: Work, posts: Sequence[str], passes: int = 1) -> list[Any]:
        """`passes` is about how often `work` scores each post."""
        if not posts:
            return []
        size = passes * sum(len(post) + _CHARACTERS_A_POST for post in posts)
        lane = next(lane for most, lane in self._by_size.items() if size <= most)
        return await asyncio.wrap_future(lane.add(_Job(work, collections.deque(posts))))


class _Lane:
    def __init__(self, capacity: int, niceness: int) -> None:
        self.open_jobs, self._capacity = 0, capacity
        self._jobs: collections.deque[_Job] = collections.deque()
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, args=(niceness,), daemon=True).start()

    def add(self, job: _Job) -> concurrent.futures.Future:
        with self._changed:
            if self.open_jobs >= self._capacity:
                raise Refusal(
                    503, "overloaded", "The queue is full. Try again soon.", retry_after=1
                )
            job.done.set_running_or_notify_cancel()
            self.open_jobs += 1
            self._jobs.append(job)
            self._changed.notify()
        return job.done

    def _serve(self, niceness: int) -> None:
        if sys.platform == "linux":  # Elsewhere it would slow the whole process.
            with contextlib.suppress(OSError):
                os.nice(niceness)
        while True:
            self._answer(self._next_turn())

    def _next_turn(self) -> list[tuple[_Job, str]]:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs)
            turn: list[tuple[_Job, str]] = []
            work, size = self._jobs[0].work, 0
            while self._jobs and self._jobs[0].work == work:
                job = self._jobs.popleft()
                turn.append((job, job.waiting.popleft()))
                if job.waiting:
                    self._jobs.append(job)
                size += len(turn[-1][1])
                if len(turn) == _POSTS_A_TURN or size >= _CHARACTERS_A_TURN:
                    break
            return turn

    def _answer(self, turn: list[tuple[_Job, str]]) -> None:
        failure = None
        try:
            results = turn[0][0].work([post for _, post in turn])
            for (job, _), result in zip(turn, results, strict=True):
                job.results.append(result)
        except Exception as error:  # The lane must outlive whatever one turn does.
            failure = error
        with self._changed:
            for job, _ in turn:
                if job.done.done() or (job.waiting and not failure):
                    continue
                self.open_jobs -= 1
                if failure:
                    self._jobs = collections.deque(each for each in self._jobs if each is not job)
                    job.done.set_exception(failure)
                else:
                    job.done.set_result(job.results)
