"""Spreads a stream of jobs over the cores, in flat memory."""

import collections
import functools
import itertools
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar

import loky

from offenselab_lite.cores import available_cores
from offenselab_lite.errors import UserError

Result = TypeVar("Result")

_unpickled_once = functools.lru_cache(1)(pickle.loads)


def run(
    work: Callable[..., Result],
    jobs: Iterable[tuple],
    common: Any,
    fewest: int = 2,
    hidden_modules: Sequence[str] = (),
) -> Iterator[Result]:
    """Yields `work(*job, common)` for each job, in order. A worker builds `common` once.

    Workers take seconds to start, so they are used only for `fewest` jobs or more. They cannot
    import the `hidden_modules`.
    """
    jobs = iter(jobs)
    cores = available_cores()
    first_jobs = list(itertools.islice(jobs, max(cores, fewest))) if cores > 1 else []
    jobs, workers = itertools.chain(first_jobs, jobs), min(cores, len(first_jobs))
    if len(first_jobs) < fewest:
        yield from (work(*job, common) for job in jobs)
        return

    # Not multiprocessing: its forks hang once TensorFlow has run, and what it spawns runs the
    # caller's script again.
    start = functools.partial(_start_worker, os.getpid(), hidden_modules)
    pool = loky.ProcessPoolExecutor(workers, initializer=start)
    # It goes with the jobs: a worker that stops amid a large start-up message hangs the parent.
    pickled = pickle.dumps(common)
    pending: collections.deque[Future[Result]] = collections.deque()
    try:
        for job in jobs:
            pending.append(pool.submit(_work_on, work, job, pickled))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise UserError(
            "A worker process was stopped, usually for lack of memory. What was finished is kept."
        ) from error
    finally:
        for unwanted in pending:
            unwanted.cancel()
        pool.shutdown()


def _start_worker(parent: int, hidden_modules: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    absent: dict[str, Any] = dict.fromkeys(hidden_modules)
    sys.modules.update(absent)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """Ends the worker with its parent. After `kill -9`, it would wait for its next job for ever."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _work_on(work: Callable[..., Result], job: tuple, common: bytes) -> Result:
    return work(*job, _unpickled_once(common))
