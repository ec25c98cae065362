"""Runs a network's ONNX graph, on one post at a time.

An int8 product takes its scale from all that it is given, so in a batch a post's score would
depend on its neighbours. One post on each core is as fast as a batch, and needs no padding.
"""

import contextlib
import ctypes
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

import numpy as np

from offenselab_lite import pacing
from offenselab_lite.cores import thread_count
from offenselab_lite.errors import UserError

INPUT, OUTPUT = "input_ids", "logits"
BASE_OUTPUT = "base_logits"  # This second output holds the labels of a tuned model's base.
# A graph with exit heads has these inputs, with defaults. A post may leave early only if its odds
# of harm, divided by the allowance, have a logarithm below the limit.
EXIT_LIMIT, EXIT_ALLOWANCE = "exit_limit", "exit_allowance"
TABLE_FILE = "words.safetensors"  # A graph's frozen word table is kept in this file.

_MOST_THREADS_A_POST = 4  # A post's products are too small to keep more of them busy.
_FATAL_ONLY = 4

ALLOWANCE: ContextVar[float] = ContextVar("allowance", default=1)


@contextlib.contextmanager
def allowing(allowance: float) -> Iterator[None]:
    """Tells the graph that the caller divides odds by `allowance`, so posts may exit sooner."""
    token = ALLOWANCE.set(allowance)
    try:
        yield
    finally:
        ALLOWANCE.reset(token)


class OnnxEngine:
    """Turns sequences of ids into logits. It is safe with threads, pickles and forks."""

    def __init__(self, graph: bytes, table: bytes = b"", exits_early: bool = True) -> None:
        self.graph, self.table = graph, table
        self._threads = thread_count()
        self._threads_a_post = min(self._threads, _MOST_THREADS_A_POST)
        self._exits_early, self._has_run = exits_early, False
        self._sessions: dict[int, Any] = {}
        self._forget_threads()
        _ENGINES.add(self)

    def __reduce__(self) -> tuple[type["OnnxEngine"], tuple[bytes, bytes, bool]]:
        return OnnxEngine, (self.graph, self.table, self._exits_early)

    def replace_graph(self, graph: bytes) -> None:
        self.graph, self._sessions = graph, {}

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        """Opens the graph on another core meanwhile. If that fails, the first post reports it."""
        with ThreadPoolExecutor(1) as starter:
            with contextlib.suppress(RuntimeError):  # The main thread may have ended.
                starter.submit(self._session, 1)
            yield

    def __call__(self, sequences: Sequence[Sequence[int]]) -> np.ndarray:
        """Returns `[sequences, labels]`, in the order given. The labels of any base come last."""
        caller, options = threading.get_ident(), {EXIT_ALLOWANCE: ALLOWANCE.get()}
        if not self._exits_early:
            options[EXIT_LIMIT] = -np.inf
        self._callers.add(caller)
        try:
            if len(sequences) > 1:
                return self._side_by_side(sequences, options)
            # Several cores answer one post sooner, but use more CPU time. They also need a session
            # of their own, which the first post should not wait for.
            is_alone = self._has_run and len(self._callers) == 1 and not pacing.others_wait()
            return self._run(sequences[0], options, self._threads_a_post if is_alone else 1)
        finally:
            self._has_run = True
            self._callers.discard(caller)

    def _side_by_side(
        self, sequences: Sequence[Sequence[int]], options: dict[str, float]
    ) -> np.ndarray:
        """Runs the sequences on the caller's thread and on helpers, which each take the next one.

        A task for each sequence would wake the caller after each, and take the GIL from the others.
        """
        waiting, rows = enumerate(sequences), dict[int, np.ndarray]()

        def work() -> None:
            for place, ids in waiting:
                rows[place] = self._run(ids, options)

        helpers: list[Future[None]] = []
        try:
            # Once the main thread has ended, a pool takes no work, and the caller does it all.
            with contextlib.suppress(RuntimeError):
                helpers.extend(self._pool.submit(work) for _ in sequences[1 : self._threads])
            work()
        finally:
            list(waiting)  # After an error or Ctrl-C, this leaves the helpers nothing to begin.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return np.concatenate([rows[place] for place in range(len(sequences))])

    def _run(self, ids: Sequence[int], options: dict[str, float], threads: int = 1) -> np.ndarray:
        try:
            session, inputs = self._session(threads), {INPUT: np.array(ids, np.int64)}
            for name in options.keys() & (o.name for o in session.get_overridable_initializers()):
                inputs[name] = np.array(options[name], np.float32)
            return np.concatenate(session.run(None, inputs), axis=1)
        except Exception as error:  # ONNX Runtime's errors share no base.
            raise UserError(
                f"The model's graph cannot be run ({error}). Export it again, or upgrade "
                "onnxruntime."
            ) from error

    def _session(self, threads: int) -> Any:
        with self._starting:
            if threads not in self._sessions:
                self._sessions[threads] = _start(self.graph, self.table, threads)
            return self._sessions[threads]

    def _forget_threads(self) -> None:
        self._starting = threading.Lock()
        self._callers: set[int] = set()
        self._pool = ThreadPoolExecutor(max(1, self._threads - 1))

    def _after_fork(self) -> None:
        """Drops the sessions with threads. A fork copies no threads, so those would hang."""
        self._forget_threads()
        for threads in set(self._sessions) - {1}:
            # Even the session's destructor would hang, so it must never run.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._sessions.pop(threads)))


def _start(graph: bytes, table: bytes, threads: int) -> Any:
    import onnxruntime

    # ORT_DISABLE_TELEMETRY is set too late if the caller imported onnxruntime before this package.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # Otherwise memory is planned anew for each length.
    # Threads spin between a post's products, but leave the cores alone between posts.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if table:
        import safetensors.numpy

        arrays = safetensors.numpy.load(table)
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays.values()))
        options.add_external_initializers(list(arrays), values)  # The session copies them.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _after_fork() -> None:
    for engine in _ENGINES:
        engine._after_fork()


_ENGINES: weakref.WeakSet[OnnxEngine] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
