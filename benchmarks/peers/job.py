"""The job as one would write it for a per-event framework with a key-value store.

It keeps each case and each activity's segments, works out features, asks the worker's LightGBM models, and
fills in the forecast's fields. It does less than the worker: it routes by counts, takes a tie for a batch,
and has no simulated paths, belief network, duplicate check or metrics. Its features do not line up with
the models' columns, so its forecasts cost what real ones would and mean nothing.
"""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import lightgbm
import numpy as np

Json = dict[str, Any]
NEW_SEGMENT = {
    **dict.fromkeys(("exits", "last_wait_s", "batch_at", "batch_size", "cycle_s"), 0),
    **dict.fromkeys(("batch_min_wait_s", "batch_max_wait_s"), 0),
}


class Job:
    def __init__(self, forests: list[str]) -> None:
        self._models = [lightgbm.Booster(model_file=path) for path in forests]
        self._widths = [model.num_feature() for model in self._models]

    def forecast(self, event: Json, get: Callable[[str], Any], put: Callable[[str, Any], None]) -> Json:
        moment, activity = datetime.fromisoformat(event["timestamp"]), event["activity"]
        now_s, key = moment.timestamp(), f"case:{event['case']}"
        case = get(key) or {"start_s": now_s, "last_s": now_s, "at": None, "counts": {}, "numbers": {}}
        wait_s = now_s - case["last_s"]
        if case["at"]:
            source = get(f"activity:{case['at']}")
            source["queue"] -= 1
            _note_exit(source["segments"].setdefault(activity, dict(NEW_SEGMENT)), now_s, wait_s)
            put(f"activity:{case['at']}", source)
        case["at"], case["last_s"] = activity, now_s
        case["counts"][activity] = case["counts"].get(activity, 0) + 1
        case["numbers"] |= {name: value for name, value in event.items() if isinstance(value, float)}
        put(key, case)

        here = get(f"activity:{activity}") or {"queue": 0, "arrival_s": now_s, "segments": {}}
        interarrival_s, here["arrival_s"] = now_s - here["arrival_s"], now_s
        here["queue"] += 1
        put(f"activity:{activity}", here)
        segments = here["segments"].items()
        target, segment = max(segments, key=lambda pair: pair[1]["exits"], default=(None, NEW_SEGMENT))

        seq = sum(case["counts"].values())
        features = [seq, now_s - case["start_s"], wait_s, moment.hour, moment.weekday(), here["queue"]]
        scores = self._scores(
            [*features, *segment.values(), *case["numbers"].values(), *case["counts"].values()]
        )
        lower_s, remaining_s, upper_s = sorted(round(86_400 * math.exp(s), 3) for s in (scores * 3)[:3])
        p_done = round(1 / (1 + math.exp(-scores[0])), 6)
        return {
            **{name: event[name] for name in ("event_id", "case", "activity")},
            "process": "fines",
            "timestamp": _iso(now_s),
            "seq": seq,
            "remaining_s": remaining_s,
            "due": _iso(now_s + remaining_s),
            "lower_s": lower_s,
            "upper_s": upper_s,
            "p_done": p_done,
            "status": "likely_done" if p_done > 0.9 else "open",
            "next_activity": target,
            "wait_s": segment["last_wait_s"],
            "inter_case": _inter_case(segment, here["queue"], interarrival_s, now_s),
            "surprise": round(math.log2(here["queue"] + 1), 3),
            "model": "1",
        }

    def _scores(self, features: list[float]) -> list[float]:
        row = np.zeros((1, max(len(features), *self._widths)))
        row[0, : len(features)] = features
        return [
            float(model.predict(row[:, :width], raw_score=True, num_threads=1)[0])
            for model, width in zip(self._models, self._widths, strict=True)
        ]


def _note_exit(segment: Json, now_s: float, wait_s: float) -> None:
    if now_s > segment["batch_at"]:
        segment["cycle_s"] = now_s - (segment["batch_at"] or now_s)
        segment.update(batch_at=now_s, batch_size=0, batch_min_wait_s=wait_s, batch_max_wait_s=wait_s)
    segment["exits"] += 1
    segment["batch_size"] += 1
    segment["last_wait_s"] = wait_s
    segment["batch_min_wait_s"] = min(segment["batch_min_wait_s"], wait_s)
    segment["batch_max_wait_s"] = max(segment["batch_max_wait_s"], wait_s)


def _inter_case(segment: Json, queue: int, interarrival_s: float, now_s: float) -> Json:
    return {
        **{
            name: segment[name]
            for name in ("last_wait_s", "batch_size", "batch_min_wait_s", "batch_max_wait_s")
        },
        **dict.fromkeys(("pending", "starting", "queue"), queue),
        **dict.fromkeys(("ibct_mean_s", "ibct_std_s", "ibia_mean_s", "ibia_std_s"), 0.0),
        "ending": segment["exits"],
        "case_interarrival_s": interarrival_s,
        "last_batch_at": _iso(segment["batch_at"]),
        "since_last_batch_s": now_s - segment["batch_at"],
        "next_batch_at": _iso(segment["batch_at"] + segment["cycle_s"]),
    }


def _iso(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat()
