"""The engine's memory of what it has said: each case's last forecast, the audit, and drift."""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning import codec
from stream_rtm.learning.prospects import Prospects
from stream_rtm.outlook.audit import Audit, Outcomes
from stream_rtm.outlook.drift import Drift, overdue_shares, page_hinkley
from stream_rtm.outlook.scene import Scene
from stream_rtm.tables import Snapshot
from stream_rtm.tracking.layout import WINDOW_STEPS
from stream_rtm.tracking.tracked import Tracked
from stream_rtm.tracking.tracker import Tracker


class Watch:
    def __init__(self, tracker: Tracker, stored: Snapshot) -> None:
        self.tracker = tracker
        self.prospects = self._committed_prospects = codec.decode(stored.documents["prospects"], Prospects)
        self.drift = codec.decode(stored.documents["drift"], Drift)
        self.audit = Audit(stored.tables["audit"], self.drift.audit_rate)
        self.has_drift_changed = False
        page_hinkley()  # imports River now, so that it cannot hold up a stream

    def note(self, seen: Tracked, answers: NDArray, next_code: NDArray[np.float64]) -> None:
        """Remember the forecasts for a block that has just been tracked, so its rows count as changed."""
        state, next_code = self.tracker.state, np.fmax(next_code, 0)
        _remember(state.cases.rows, seen.case_row, seen.basics, answers, next_code)
        self.audit.add(seen, answers, next_code, self.prospects, state.names)

    def on_step(self) -> bool:
        """Whether a drift has begun."""
        tracker = self.tracker
        self.audit.thin(tracker.clock_us - WINDOW_STEPS * tracker.layout.step_us)
        self.drift.audit_rate, self.has_drift_changed = self.audit.rate, True
        waits = self.audit.waits(tracker.state.cases.rows, tracker.clock_us)
        return self.drift.observe(overdue_shares(*waits, tracker.state.names.activities), tracker.clock_us)

    def outcomes(self) -> Outcomes:
        return self.audit.outcomes(self.tracker.state.cases.rows, self.tracker.clock_us)

    def scene(self, ends: list[str]) -> Scene:
        return Scene(self.tracker, self.prospects, ends)

    def changes(self) -> Snapshot:
        changes = Snapshot({}, {"audit": self.audit.table.changes()})
        if self.prospects is not self._committed_prospects:
            changes.documents["prospects"] = codec.encode(self.prospects)
        if self.has_drift_changed:
            changes.documents["drift"] = codec.encode(self.drift)
        self._committed_prospects, self.has_drift_changed = self.prospects, False
        return changes

    def contents(self) -> Snapshot:
        documents = {"prospects": codec.encode(self.prospects), "drift": codec.encode(self.drift)}
        return Snapshot(documents, {"audit": self.audit.table.contents()})


@compiled
def _remember(
    cases: NDArray, case_row: NDArray, basics: NDArray, answers: NDArray, next_code: NDArray
) -> None:
    for row, answer in enumerate(answers):
        said = cases[case_row[row]].said
        said.seq, said.next, said.p_done = basics[row].seq, next_code[row], answer.p_done
        said.remaining_s, said.lower_s, said.upper_s = answer.remaining_s, answer.lower_s, answer.upper_s
