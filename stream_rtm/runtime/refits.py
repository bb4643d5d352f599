"""Refits in a process of their own, at low priority, so that the stream neither waits nor shares the GIL."""

from __future__ import annotations

import logging
import multiprocessing
import os
import pickle
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from stream_rtm.engine import Engine
from stream_rtm.learning.homework import Homework, Update

logger = logging.getLogger(__name__)


class Refits:
    """The engine's delegate. It does one piece of homework at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._courier = engine, ThreadPoolExecutor(1, "refit")
        self._child: multiprocessing.process.BaseProcess | None = None
        self._result: Future[Update] | None = None
        self._is_wanted = False
        engine.delegate = self._start

    def finished(self) -> Update | None:
        """The result, once. A refit that failed is reported, and the model stays as it is."""
        if not self._result or not self._result.done():
            return None
        result, self._result, self._engine.is_delegate_busy = self._result, None, False
        if error := result.exception():
            logger.warning("A refit failed, so the model stays as it is until the next: %r", error)
            self._stop_child()
            return None
        return result.result() if self._is_wanted else None

    def disown(self) -> None:
        """Drop the result of the refit that is under way."""
        self._is_wanted = False

    def close(self) -> None:
        self._engine.delegate = None
        self._stop_child()
        self._courier.shutdown()

    def _start(self, homework: Homework) -> None:
        if not self._child:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._child = context.Process(target=_serve, args=(theirs,), name="refit", daemon=True)
            self._child.start()
            theirs.close()
        self._is_wanted = self._engine.is_delegate_busy = True
        self._result = self._courier.submit(self._exchange, homework)

    def _exchange(self, homework: Homework) -> Update:
        """The sample goes beside the pickle, since copying it into one would hold the GIL all the while."""
        arrays: list[pickle.PickleBuffer] = []
        self._pipe.send((pickle.dumps(homework, 5, buffer_callback=arrays.append), len(arrays)))
        for array in arrays:
            self._pipe.send_bytes(array.raw())
        return self._pipe.recv()

    def _stop_child(self) -> None:
        if self._child:
            self._child.kill()
            self._child.join()
            self._child = None


def _serve(pipe: Connection) -> None:
    """It ends when the worker's end of the pipe closes, however the worker ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    if sys.platform == "linux":  # leave a core free, or a batch waits for one at each of its steps
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[1:] or cores)
    with suppress(ConnectionError):
        while homework := _receive(pipe):
            pipe.send(homework.do())


def _receive(pipe: Connection) -> Homework | None:
    try:
        pickled, arrays = pipe.recv()
        return pickle.loads(pickled, buffers=[pipe.recv_bytes() for _ in range(arrays)])
    except (EOFError, OSError):  # the second, if the worker ended in the middle of a message
        return None
