"""Outages of Kafka or Redis, and waiting them out."""

import logging
import time
from collections.abc import Callable
from threading import Event

from stream_rtm.errors import StreamRtmError
from stream_rtm.hooks import Hooks

logger = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 1.0, 15.0
RECOVERED_S = 60
"""An attempt that lasted this long was not part of the same outage as the one before."""


class OutageError(StreamRtmError):
    """Something that may pass by itself: a service waits and tries again."""


def outlast(part: str, attempt: Callable[[], object], stop: Event, hooks: Hooks) -> bool:
    """Repeat an attempt, at growing intervals, until it ends without an outage. False if stopped first."""
    wait_s = FIRST_WAIT_S
    while not stop.is_set():
        started_s = time.monotonic()
        try:
            attempt()
            return True
        except OutageError as outage:
            wait_s = FIRST_WAIT_S if time.monotonic() - started_s > RECOVERED_S else wait_s
            hooks.on_health(part, False)
            logger.warning("%s: %s Trying again in %g s.", part, outage, wait_s)
        stop.wait(wait_s)
        wait_s = min(2 * wait_s, LONGEST_WAIT_S)
    return False
