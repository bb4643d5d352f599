"""What a worker and an agent run within: the metrics server, and the signals that stop them."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from stream_rtm.hooks import Hooks
    from stream_rtm.runtime.config import Service


@contextmanager
def running(service: Service, *, has_page: bool = False) -> Iterator[tuple[Hooks, Event]]:
    """Serve the metrics if there is a port, and yield the hooks and an event that SIGTERM or Ctrl-C sets."""
    from stream_rtm.hooks import Hooks

    hooks, stop = Hooks(), Event()
    gc.set_threshold(100_000)  # or each batch's messages set off collections that have nothing to free
    sys.setswitchinterval(0.0002)  # a batch lets go of the GIL some hundred times, and must get it back soon

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once, which is safe too
        Thread(target=stop.set).start()  # here it could wait for a lock that the interrupted code holds

    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGINT):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
        if service.port is not None and has_page:
            from stream_rtm.monitoring.feed import Feed
            from stream_rtm.monitoring.live import serving_live

            hooks = feed = Feed()
            url = stack.enter_context(serving_live(feed, service.port, service.host, service.token))
            click.echo(f"Serving {url}/metrics and the live page at {url}", err=True)
        elif service.port is not None:
            from stream_rtm.monitoring import Monitor, serving

            hooks = monitor = Monitor()
            url = stack.enter_context(serving(monitor, service.port, service.host))
            click.echo(f"Serving {url}/metrics", err=True)
        yield hooks, stop
