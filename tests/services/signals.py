"""Signals that end or steer a program, and a way to put them off."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)
SIGNALS = (*KEYBOARD_SIGNALS, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def heeded() -> list[signal.Signals]:
    """Those that are not ignored, as some are under nohup."""
    return [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def signals_put_off() -> Iterator[None]:
    """Handle signals after the block, so that none comes between a process's start and `Popen`'s return.

    A signal mask would not do, since the new process inherits it.
    """
    with ExitStack() as raising, ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # handlers interrupt no other
            for number in heeded():
                earlier = signal.signal(number, lambda got, _: raising.callback(signal.raise_signal, got))
                restoring.callback(signal.signal, number, earlier)
        yield
