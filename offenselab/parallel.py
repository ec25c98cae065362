"""Spreads a stream of jobs over the cores, in flat memory."""

import collections
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

from offenselab_lite.cores import available_cores

Result = TypeVar("Result")

_common: Any = None  # In a worker: the argument that all its jobs share.


def run(work: Callable[..., Result], jobs: Iterable[tuple], common: Any) -> Iterator[Result]:
    """Yields `work(*job, common)` for each job, in order. `common` is sent to a worker once."""
    jobs = iter(jobs)
    first_jobs = list(itertools.islice(jobs, available_cores()))
    jobs = itertools.chain(first_jobs, jobs)
    if len(first_jobs) < 2:
        yield from (work(*job, common) for job in jobs)
        return

    # Spawned, because a process that is forked after TensorFlow has run hangs.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(len(first_jobs), context, _start_worker, (common,))
    pending: collections.deque[Future[Result]] = collections.deque()
    try:
        for job in jobs:
            pending.append(pool.submit(_work_on, work, job))
            if len(pending) > 2 * len(first_jobs):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(common: Any) -> None:
    global _common
    _common = common
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """After `kill -9` on the parent, a worker would wait for its next job for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_on(work: Callable[..., Result], job: tuple) -> Result:
    return work(*job, _common)
