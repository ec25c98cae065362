"""Spreads a stream of work on text over the cores, in flat memory.

A worker cannot import SciPy or scikit-learn. NLTK would do so needlessly, which takes a second.
"""

import collections
import functools
import itertools
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, TypeVar

import loky

from offenselab_lite.cores import available_cores
from offenselab_lite.errors import UserError

Result = TypeVar("Result")


def run(
    work: Callable[..., Result],
    jobs: Iterable[tuple],
    common: Any,
    fewest: int = 2,
    most_workers: int = sys.maxsize,
) -> Iterator[Result]:
    """Yields `work(*job, common)` for each job, in order. A worker builds `common` once.

    Workers take seconds to start, so they are used only for `fewest` jobs or more.
    """
    jobs = iter(jobs)
    cores = min(available_cores(), most_workers)
    first_jobs = list(itertools.islice(jobs, max(cores, fewest))) if cores > 1 else []
    jobs, workers = itertools.chain(first_jobs, jobs), min(cores, len(first_jobs))
    if len(first_jobs) < fewest:
        yield from (work(*job, common) for job in jobs)
        return

    with tempfile.TemporaryDirectory(prefix="offenselab-") as scratch:
        # A file carries it, since a worker that stops amid a large first message hangs the parent.
        (file := Path(scratch, "common")).write_bytes(pickle.dumps(common))
        yield from _in_workers(work, jobs, file, workers)


def _in_workers(
    work: Callable[..., Result], jobs: Iterable[tuple], common: Path, workers: int
) -> Iterator[Result]:
    # The forks of multiprocessing hang once TensorFlow has run, and what it spawns runs the
    # caller's script again. So the pool is loky's.
    start = functools.partial(_start_worker, os.getpid(), common.parent)
    pool = loky.ProcessPoolExecutor(workers, initializer=start)
    pending: collections.deque[Future[Result]] = collections.deque()
    try:
        for job in jobs:
            pending.append(pool.submit(_work_on, work, job, common))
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


def _start_worker(parent: int, scratch: Path) -> None:
    # Ctrl-C, `timeout` and a closing terminal signal the whole group. The parent answers for all,
    # and if it dies, the workers are still there to remove the scratch folder.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"}.intersection(signal.Signals.__members__):
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    absent: dict[str, Any] = dict.fromkeys(("scipy", "sklearn"))
    sys.modules.update(absent)
    threading.Thread(target=_exit_with, args=(parent, scratch), daemon=True).start()


def _exit_with(parent: int, scratch: Path) -> None:
    """Ends the worker with its parent. After `kill -9`, it would wait for its next job for ever."""
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _work_on(work: Callable[..., Result], job: tuple, common: Path) -> Result:
    return work(*job, _read_once(common))


@functools.cache
def _read_once(file: Path) -> Any:
    return pickle.loads(file.read_bytes())
