"""Alerts: one for each case and deadline that comes to be at risk, and one for each drift."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stream_rtm.events import iso
from stream_rtm.learning.survey import LIKELY_DONE
from stream_rtm.outlook.deadlines import NONE, deadlines_us
from stream_rtm.outlook.scene import Scene
from stream_rtm.outlook.watch import Watch

Alert = dict[str, Any]
CASES_AT_ONCE = 4_000
"""As many as a stream can look at between two batches without being held up."""
ALERTS_S = 0.2
"""A stream looks at the next cases this often."""


class Alerts:
    """What has been alerted is noted in the engine's state, so a restart does not send it again."""

    def __init__(self, watch: Watch, scene: Callable[[], Scene]) -> None:
        self._watch, self._scene, self._next_row = watch, scene, 0

    def take(self, most_cases: int | None = None) -> list[Alert]:
        """The alerts that are due now. With `most_cases`, each call looks at the next so many cases in turn.

        Call it only when no events are waiting, or it would warn of cases that have since finished.
        """
        size = self._watch.tracker.state.cases.size
        start = self._next_row if most_cases and self._next_row < size else 0
        self._next_row = min(start + (most_cases or size), size)
        return [*self._drifts(), *self._deadlines(start, self._next_row)]

    def _drifts(self) -> list[Alert]:
        alerts = []
        for shift in self._watch.drift.shifts:
            if not shift.is_announced:
                shift.is_announced = self._watch.has_drift_changed = True
                key = f"{shift.source}:{shift.target}:{iso(shift.since_us)}"
                alerts.append(self._heading("drift", key) | shift.described())
        return alerts

    def _deadlines(self, start: int, end: int) -> list[Alert]:
        table, settings = self._watch.tracker.state.cases, self._watch.tracker.settings
        part = table.rows[start:end]
        due_us = deadlines_us(part, settings)
        found = np.flatnonzero((part["seq"] > 0) & (due_us != NONE) & (due_us != part["alerted_us"]))
        if not len(found):
            return []
        scene, cases = self._scene(), part.take(found)
        now = scene.look_ahead(cases)
        at_risk = np.flatnonzero((now["risk"] >= settings.risk_threshold) & (now["p_done"] < LIKELY_DONE))
        rows, due_us = found[at_risk] + start, due_us[found[at_risk]]
        table.rows["alerted_us"][rows] = due_us
        table.touch(rows)
        described = scene.frame(rows, cases.take(at_risk), now[at_risk]).to_dicts()
        return [
            self._heading("deadline", f"{case['case']}:{iso(deadline_us)}") | case
            for case, deadline_us in zip(described, due_us.tolist(), strict=True)
        ]

    def _heading(self, kind: str, key: str) -> Alert:
        tracker = self._watch.tracker
        process = tracker.settings.process
        return {
            "alert_id": f"{process}:{kind}:{key}",
            "kind": kind,
            "process": process,
            "at": iso(tracker.clock_us),
        }
