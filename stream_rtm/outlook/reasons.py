"""Why a case is due when it is: its remaining time as a sum of parts, each in days and plain words."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.events import DAY_S, SECOND_US
from stream_rtm.outlook.batches import Batch
from stream_rtm.outlook.scene import Scene, name_of
from stream_rtm.plurals import counted
from stream_rtm.spans import span

Kind = Literal["usual", "silence", "batch", "case", "queue", "ending"]
_DAY_DECIMALS = 8
"""About a millisecond."""


class Reason(msgspec.Struct):
    kind: Kind
    days: float | None
    """What it adds to the remaining time; null for a remark. The parts add up to `remaining_s`."""
    text: str


def reasons(scene: Scene, cases: NDArray) -> list[Reason]:
    """For the one case in `cases`. Each part is what one more source of knowledge changes."""
    case, now = cases[0], scene.look_ahead(cases)[0]
    activity = name_of(scene.names.activities, case["activity"])
    if now["p_done"] == 1:
        how = (
            "It was closed by a correction"
            if case["closed_seq"] == case["seq"]
            else f"“{activity}” ends a case"
        )
        return [Reason("ending", 0.0, f"{how}, so nothing remains.")]
    usual_s, silent_s, timed_s = (
        float(scene.look_ahead(cases, silence=step > 0, batches=step > 1, own=False)["remaining_s"][0])
        for step in range(3)
    )
    silence_s = max(scene.now_us - int(case["last_us"]), 0) / SECOND_US
    parts: list[tuple[Kind, float, str]] = [
        ("usual", usual_s, f"After “{activity}”, recent cases have taken about {span(usual_s)} to finish."),
        ("silence", silent_s - usual_s, _silence(silence_s, silent_s - usual_s)),
    ]
    batch = scene.batches.regular.get(int(case["activity"]), scene.batches.main)
    if timed_s != silent_s or batch.source == case["activity"]:
        parts.append(("batch", timed_s - silent_s, _batch(scene, case, batch)))
    if abs(own_s := float(now["remaining_s"]) - timed_s) > min(1, timed_s / 100):
        pace = "slower" if own_s > 0 else "quicker"
        text = f"Its history, its attributes and the queues at its last event point to a {pace} finish."
        parts.append(("case", own_s, text))
    found = [Reason(kind, round(part_s / DAY_S, _DAY_DECIMALS), text) for kind, part_s, text in parts]
    if case["queued"] and batch.source != case["activity"]:
        found.append(Reason("queue", None, f"It waits after “{activity}” {_ahead(scene, case)}."))
    if now["p_done"] >= 0.05:
        found.append(
            Reason("ending", None, f"There is a {now['p_done']:.0%} chance that it is already over.")
        )
    return found


def warm_up(scene: Scene) -> None:
    """Compile or load the loops that forecasts and reasons need, so that no request waits for that."""
    cases = scene.rows(0, 0)[1]
    scene.look_ahead(cases)
    _count_ahead(cases, 0, 0)
    scene.state.case_rows.get("")


def _silence(silence_s: float, change_s: float) -> str:
    if change_s > 0:
        lesson = "cases that waited this long went on to take longer than others"
    elif change_s > -silence_s / 2:
        lesson = "such a wait brings the end little nearer"
    else:
        lesson = "that much of the usual wait is behind it"
    return f"It has been silent for {span(silence_s)}, and {lesson}."


def _batch(scene: Scene, case: np.void, batch: Batch) -> str:
    source, target = (name_of(scene.names.activities, code) for code in (batch.source, batch.target))
    zone = ZoneInfo(scene.settings.zone)
    local = datetime.fromtimestamp(scene.now_us / SECOND_US + batch.next_in_s, zone)
    when = f"{local:%A} {local.day} {local:%B}" + f" {local.year}" * (batch.next_in_s > 60 * DAY_S)
    if batch.timetable.since_s + batch.next_in_s < DAY_S / 2:  # several a day, so the date says little
        when += f" at {local:%H:%M:%S}"
    text = f"The next “{target}” batch is expected on {when}"
    if case["activity"] == batch.source:
        return f"{text}, {_ahead(scene, case)}. The last one ran {span(batch.timetable.since_s)} ago."
    return f"{text}. This case must first get to “{source}”, and then takes the first batch that it can."


def _ahead(scene: Scene, case: np.void) -> str:
    count = _count_ahead(scene.state.cases.rows, int(case["activity"]), int(case["joined_us"]))
    return f"with {counted(count, 'case') if count else 'no cases'} ahead of it"


@compiled
def _count_ahead(cases: NDArray, activity: int, joined_us: int) -> int:
    count = 0
    for other in cases:
        count += other.activity == activity and other.joined_us < joined_us and other.queued > 0
    return count
