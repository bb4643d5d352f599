"""What `replay` and `demo` share: training if need be, streaming and serving."""

from __future__ import annotations

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stream_rtm.errors import StreamRtmError
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.config import Settings
    from stream_rtm.events import EventBatch
    from stream_rtm.learning.model import Model
    from stream_rtm.monitoring.feed import Feed
    from stream_rtm.runtime.replay import Listener

logger = logging.getLogger(__name__)


@contextmanager
def streaming(
    out: Path | None, port: int | None, host: str | None, token: str | None
) -> Iterator[Callable[..., dict[str, Any]]]:
    """Check the file and take the port before any long work, and yield `_stream` bound to them."""
    from stream_rtm.runtime.output import check_forecast_file

    if out:
        check_forecast_file(out)
    with ExitStack() as stack:
        feed = None
        if port is not None:
            from stream_rtm.monitoring.feed import Feed
            from stream_rtm.monitoring.live import serving_live
            from stream_rtm.monitoring.server import LOOPBACK

            feed = Feed()
            url = stack.enter_context(serving_live(feed, port, host or LOOPBACK, token))
            logger.info("The live page is at %s and metrics are at %s/metrics", url, url)
        yield partial(_stream, out, feed)


def _stream(
    out: Path | None, feed: Feed | None, log: EventBatch, model_or_settings: Model | Settings, *,
    learn: bool, speed: float | None = None, duration_s: float | None = None,
    listener: Listener | None = None, show_progress: bool = True, cut_us: int | None = None,
) -> dict[str, Any]:  # fmt: skip
    from stream_rtm.analysis.live import LiveSplit
    from stream_rtm.analysis.replayed import replay_error
    from stream_rtm.engine import Counts, Engine
    from stream_rtm.learning.model import Model
    from stream_rtm.learning.training import train
    from stream_rtm.runtime.output import forecast_file
    from stream_rtm.runtime.pacing import paced
    from stream_rtm.runtime.replay import replay

    split, first = LiveSplit.of(log), 0
    split = split if cut_us is None else replace(split, cut_us=cut_us)
    if isinstance(model_or_settings, Model):
        model = model_or_settings
    else:
        first = split.history_events
        if log[:first].frame["case"].n_unique() == first:
            raise StreamRtmError(
                f"The log is too short to split: no case has a second event among the "
                f"{counted(first, 'event')} before the cut. Use `train` on it, and `replay --model` on later "
                "events."
            )
        logger.info("Training on the first %s of %s events.", f"{first:,}", f"{len(log):,}")
        model = train(log[:first], model_or_settings)
    engine = Engine(model, learn=learn)
    engine.counts = Counts()  # a model saved from an engine brings that engine's
    listeners = [listener] if listener else []
    if feed:
        feed.on_batch(engine)
        listeners.append(partial(feed.follow, engine))
    with ExitStack() as stack:
        if out:
            listeners.append(stack.enter_context(forecast_file(out)))
        task = "Streaming" if show_progress else None
        chunks = paced(log[first:], task, speed, duration_s, model.until_us)
        remaining_s = replay(engine, chunks, listeners)
        if engine.counts.covered and not engine.counts.accepted:
            raise StreamRtmError(
                f"The model's history already covers all {counted(engine.counts.covered, 'event')} of this "
                "log, so there is nothing to forecast. Run `replay` without --model to train on the log's "
                "earlier part and stream the rest."
            )
    if feed:
        feed.catch_up(engine)
    counts = engine.counts
    return {
        "trained_on": first,
        "events": len(log) - first,
        "forecasts": counts.accepted,
        "covered": counts.covered,
        "duplicates": counts.duplicates,
        "model": engine.forecaster.version,
        "out": out and str(out),
        **replay_error(split, first, remaining_s, model.until_us),
    }


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        logger.info("The stream has ended. Still serving: press Ctrl-C to stop.")
        while True:
            time.sleep(3600)
