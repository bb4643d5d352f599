"""What a worker says about a process as it goes. Nothing here holds a case's data."""

import logging
import time

from stream_rtm.engine import Engine
from stream_rtm.plurals import counted
from stream_rtm.runtime.config import Process
from stream_rtm.runtime.ledger import Ledger
from stream_rtm.tracking.layout import MAX_ACTIVITIES, MAX_VALUES

logger = logging.getLogger(__name__)

PROGRESS_S = 60
OVER_LIMIT = {
    "cases": "there are more cases than --max-cases, so those silent for longest are forgotten early",
    "activities": f"there are more than {MAX_ACTIVITIES:,} activities, so further ones are tracked as one",
    "values": f"an attribute has more than {MAX_VALUES:,} values, so further ones are tracked as one",
}


class Notices:
    def __init__(self, process: Process, engine: Engine, ledger: Ledger) -> None:
        self._process, self._engine, self._ledger = process, engine, ledger
        self._said = {f"rejected {reason}" for reason in ledger.rejected}
        self._covered_before, self._progress_s = engine.counts.covered, time.monotonic()
        self._say(
            f"reading {process.topic} with model {engine.forecaster.version} "
            f"and {counted(engine.tracker.open_cases, 'open case')}."
        )

    def committed(self) -> None:
        for limit, count in self._engine.tracker.over_limits.items():
            if count:
                self._warn_once(limit, f"{OVER_LIMIT[limit]}.")
        for reason in self._ledger.rejected:
            self._warn_once(
                f"rejected {reason}",
                f"a message was rejected as {reason}. `stream-rtm rejected list` shows it and any others.",
            )
        if self._engine.counts.accepted:
            self._say_covered()
        if time.monotonic() > self._progress_s + PROGRESS_S:
            self._progress_s = time.monotonic()
            self._say(self._totals())

    def caught_up(self) -> None:
        counts = self._engine.counts
        if counts.covered and not counts.accepted:
            self._warn_once(
                "all covered",
                f"the model's history already covered all {counted(counts.covered, 'event')} in the topic, "
                "so there is nothing to forecast until newer ones come. To see forecasts for a log's own "
                "later part, run `stream-rtm replay LOG` without --model.",
            )

    def stopped(self) -> None:
        self._say(f"stopped. {self._totals()}")

    def _say_covered(self) -> None:
        covered = self._engine.counts.covered
        if covered > self._covered_before:
            self._covered_before = covered
            self._say(f"skipped {counted(covered, 'event')} that the model's history already covered.")

    def _totals(self) -> str:
        counts, rejected = self._engine.counts, sum(self._ledger.rejected.values())
        return (
            f"So far {counted(counts.accepted, 'event')} accepted, {counts.covered:,} covered by the "
            f"history, {counted(counts.duplicates, 'duplicate')} and {rejected:,} rejected."
        )

    def _say(self, text: str) -> None:
        logger.info("%s: %s", self._process.name, text)

    def _warn_once(self, subject: str, text: str) -> None:
        if subject not in self._said:
            self._said.add(subject)
            logger.warning("%s: %s", self._process.name, text)
