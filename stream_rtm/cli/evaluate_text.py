"""The result of `stream-rtm evaluate` as tables of text."""

from typing import Any

from stream_rtm.cli.printing import Rows, in_sections
from stream_rtm.plurals import counted
from stream_rtm.spans import Unit

_MOST_GROUPS = 12
_BASELINES = {"median": "frozen median", "kaplan_meier": "refitted Kaplan-Meier median"}
_INPUTS = {
    "no_inter_case": "no inter-case features",
    "predicted_segments": "predicted segments",
    "true_segments_oracle": "true segments (oracle)",
}


def as_text(result: dict[str, Any], unit: Unit, warning: str | None) -> str:
    by_prefix, by_activity = result["by_prefix"], result["by_activity"]
    errors = _errors(result, unit)
    sections = {
        f"Mean absolute error in {unit.plural}, with 95% bootstrap intervals over cases": errors,
        "90% interval, for cases that go on": _intervals(result["interval"], unit),
        "Chance that an event is its case's last": _endings(result["p_done"]),
        "Error by prefix length" + _cut(by_prefix): _groups(by_prefix, "k", unit),
        "Error by activity" + _cut(by_activity): _groups(by_activity, "activity", unit),
        "Windows (UTC)": _windows(result, unit),
    }
    if "inputs" in result:
        title = "Error by input; the oracle knows each case's next activity"
        sections[title] = _inputs(result["inputs"], unit)
    if "grid" in result:
        sections["Error of the reference models by input"] = _grid(result["grid"]["models"], unit)
    part = " within the training part" if result["validation"] else ""
    headline = (
        f"{result['protocol']} protocol{part}: {unit.amount(result['mae_days'])} of error "
        f"over {counted(result['rows'], 'event')} of {counted(result['cases'], 'case')}"
    )
    return in_sections(f"{headline}\n{warning}" if warning else headline, sections)


def _estimate(value: dict[str, float], unit: Unit, sign: str = "") -> str:
    mean, low, high = (unit.figure(value[key], sign) for key in ("days", "low", "high"))
    return f"{mean} ({low} to {high})"


def _beside(name: str, other: dict[str, Any], unit: Unit) -> tuple[str, ...]:
    return name, _estimate(other["mae"], unit), _estimate(other["difference"], unit, "+")


def _errors(result: dict[str, Any], unit: Unit) -> Rows:
    return [
        ("forecast", "error", "difference from stream-rtm"),
        ("stream-rtm", _estimate(result["mae"], unit), ""),
        *(_beside(_BASELINES[name], other, unit) for name, other in result["baselines"].items()),
    ]


def _intervals(interval: dict[str, Any], unit: Unit) -> Rows:
    named = {"stream-rtm": interval}
    if constant := interval["constant"]:
        named[f"constant radius of {unit.amount(constant['radius_days'])}"] = constant
    return [
        ("interval", "coverage", f"width in {unit.plural}", "interval score"),
        *(
            (name, f"{i['coverage']:.1%}", unit.figure(i["width_days"]), unit.figure(i["score_days"]))
            for name, i in named.items()
        ),
    ]


def _endings(p_done: dict[str, Any]) -> Rows:
    return [
        ("Brier score", f"{p_done['brier']:.4f}", ""),
        ("of the rate per activity", f"{p_done['rate_brier']:.4f}", ""),
        *(
            (
                f"p_done near {part['p_done']:.0%}",
                f"{part['observed']:.0%} were last",
                counted(part["rows"], "event"),
            )
            for part in p_done["calibration"]
        ),
    ]


def _cut(groups: list[Any]) -> str:
    return f" ({_MOST_GROUPS} of {len(groups)}; --json has all)" if len(groups) > _MOST_GROUPS else ""


def _groups(groups: list[dict[str, Any]], key: str, unit: Unit) -> Rows:
    errors = ["mae_days", *(f"{name}_days" for name in _BASELINES)]
    return [
        (key, "events", "stream-rtm", "median", "Kaplan-Meier"),
        *(
            (str(group[key]), f"{group['rows']:,}", *(unit.figure(group[name]) for name in errors))
            for group in groups[:_MOST_GROUPS]
        ),
    ]


def _windows(result: dict[str, Any], unit: Unit) -> Rows:
    rows: Rows = [("part", "cases", "events", "first event", "last case start", "last event")]
    for name, window in result["windows"].items():
        dates = (unit.moment(window[moment]) for moment in ("first", "last_start", "last"))
        rows.append((name, f"{window['cases']:,}", f"{window['events']:,}", *dates))
    for reason, cases in result["left_out"].items():
        rows.append((f"left out: {reason.replace('_', ' ')}", f"{cases:,}", "", "", "", ""))
    return rows


def _inputs(inputs: dict[str, Any], unit: Unit) -> Rows:
    return [
        ("input", "error", "difference from predicted segments"),
        *(_beside(_INPUTS[name], other, unit) for name, other in inputs.items()),
    ]


def _grid(models: list[dict[str, Any]], unit: Unit) -> Rows:
    choices = ("bucketing", "encoding", "learner")
    rows: Rows = [(*choices, *_INPUTS.values())]
    for model in models:
        errors = (unit.figure(model[name]["mae"]["days"]) for name in _INPUTS)
        rows.append((*(model[choice] for choice in choices), *errors))
    return rows
